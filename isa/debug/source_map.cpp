// From PTX back to the source program: its lines and its variables.
#include "isa/debug/source_map.h"

#include <algorithm>

namespace ptxemu::isa {
namespace {

// Null unless the operand is one register.
const std::string* register_name(const Function& function, const Operand& operand) {
  const auto* reg = operand.shape == Operand::Shape::scalar ? operand.terms.front().as<RegisterRef>() : nullptr;
  return reg != nullptr ? &function.registers[reg->id].name : nullptr;
}

}  // namespace

SourceMap::SourceMap(const Module& module)
    : module_(module), variables_(debug_variables(module.sections)), homes_(module.functions.size()) {
  if (variables_.empty()) return;
  std::map<std::string_view, FunctionId> owners;  // by label
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    for (const Label& label : module.functions[id].labels) owners[label.name] = id;
  }
  for (std::size_t index = 0; index < variables_.size(); ++index) {
    const DebugVariable& variable = variables_[index];
    const auto owner = owners.find(variable.function_label);
    if (owner == owners.end()) continue;
    Homes& homes = homes_[owner->second];
    for (const std::string& reg : variable.registers) homes.by_register.try_emplace(reg, index);
    if (variable.address) homes.by_symbol[variable.address->symbol].try_emplace(variable.address->offset, index);
  }
  for (FunctionId id = 0; id < module.functions.size(); ++id) name_sources_of_copies(module.functions[id], homes_[id]);
}

// Unoptimised code computes into a temporary, and copies that to the variable's register.
void SourceMap::name_sources_of_copies(const Function& function, Homes& homes) const {
  std::map<std::string, std::size_t>& names = homes.by_register;
  for (auto instruction = function.body.rbegin(); instruction != function.body.rend(); ++instruction) {
    if (instruction->operands.size() != 2) continue;
    const std::string* to = register_name(function, instruction->operands[0]);
    if (to == nullptr) continue;
    const Operand& source = instruction->operands[1];
    const Opcode opcode = instruction->opcode;
    if (const std::string* from = register_name(function, source);
        from && opcode == Opcode::mov && names.contains(*to)) {
      names.try_emplace(*from, names[*to]);
    } else if (opcode == Opcode::ld && instruction->memory.space == Space::param) {
      const auto* symbol = source.terms.front().as<Symbol>();
      const Variable* parameter = symbol != nullptr ? module_.variable(function, *symbol) : nullptr;
      if (parameter == nullptr || !homes.by_symbol.contains(parameter->name)) continue;
      names.try_emplace(*to, homes.by_symbol[parameter->name].begin()->second);
    }
  }
}

std::optional<SourceLine> SourceMap::line_at(std::uint32_t file, std::uint32_t line) const {
  const auto found = std::ranges::find(module_.files, file, &SourceFile::index);
  if (line == 0 || found == module_.files.end()) return std::nullopt;
  return SourceLine{found->path, line};
}

// For code inlined from another file, usually a library's header, the call site is the more useful line.
std::optional<SourceLine> SourceMap::line_of(FunctionId function, std::optional<std::uint32_t> instruction) const {
  const Function& owner = module_.functions[function];
  if (!instruction || *instruction >= owner.body.size() || !owner.body[*instruction].location) return std::nullopt;
  const SourceLocation& location = owner.locations[*owner.body[*instruction].location];
  const std::uint32_t own_file = owner.locations.front().position.file;
  const bool is_foreign = location.position.file != own_file && location.inlined_at;
  const SourceLocation::Position& position =
      is_foreign && location.inlined_at->file == own_file ? *location.inlined_at : location.position;
  return line_at(position.file, position.line);
}

std::optional<std::string> SourceMap::variable_in(FunctionId function, const std::string& reg) const {
  const auto& by_register = homes_[function].by_register;
  const auto found = by_register.find(reg);
  return found != by_register.end() ? std::optional(variables_[found->second].name) : std::nullopt;
}

std::map<std::uint64_t, const DebugVariable*> SourceMap::variables_in(FunctionId function,
                                                                      const Variable& storage) const {
  std::map<std::uint64_t, const DebugVariable*> found;
  const auto& by_symbol = homes_[function].by_symbol;
  if (!by_symbol.contains(storage.name)) return found;
  for (const auto& [offset, index] : by_symbol.at(storage.name)) found[offset] = &variables_[index];
  return found;
}

}  // namespace ptxemu::isa
