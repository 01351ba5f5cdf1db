// A value is named after the PTX line of the instruction that made it, followed through moves and through the stack.
// The code is read in the order of its text, as if it had no branches.
#include "isa/sass/spilled_values.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "isa/machine_code.h"

namespace ptxemu::isa::sass {
namespace {

using Lines = std::vector<std::uint32_t>;

bool is(const Instruction& instruction, Origin::Kind kind) {
  return instruction.origin && instruction.origin->kind == kind;
}

const Operand* address_in(const Instruction& access) {
  const auto found = std::ranges::find(access.operands, Operand::Shape::address, &Operand::shape);
  return found == access.operands.end() ? nullptr : &*found;
}

// The general registers of an instruction's data, or of its results.
std::vector<std::uint32_t> registers_of(const Function& function, const Instruction& instruction, Role role) {
  std::vector<std::uint32_t> numbers;
  for (const Operand& operand : instruction.operands) {
    for (const Term& term : operand.terms) {
      const auto* reference = term.as<RegisterRef>();
      if (reference == nullptr || operand.role != role || operand.shape == Operand::Shape::address) continue;
      const PhysicalRegister place = *function.registers[reference->id].physical;
      if (place.register_class == RegisterClass::general) numbers.push_back(place.number);
    }
  }
  return numbers;
}

// For each instruction of spill code, the line that made each word of it.
std::map<const Instruction*, Lines> lines_of_spills(const Function& function) {
  std::map<const Instruction*, Lines> spills;
  std::map<std::uint32_t, std::uint32_t> in_register;
  std::map<std::int64_t, std::uint32_t> in_slot;
  for (const Instruction& instruction : function.body) {
    const std::uint32_t own_line = instruction.input_line();
    const auto line_in = [&](const auto& places, auto place) {
      return places.contains(place) ? places.at(place) : own_line;
    };
    const std::vector<std::uint32_t> sources = registers_of(function, instruction, Role::read);
    const std::vector<std::uint32_t> results = registers_of(function, instruction, Role::write);
    const Operand* address = address_in(instruction);
    const bool is_copy = as_ptx(instruction).opcode == Opcode::mov && instruction.machine->steps.size() == 1 &&
                         sources.size() == results.size();

    for (std::uint32_t i = 0;
         address != nullptr && is(instruction, Origin::Kind::spill) && i < bytes_moved_by(instruction) / 4; ++i)
      spills[&instruction].push_back(in_slot[address->offset + 4 * i] =
                                         i < sources.size() ? line_in(in_register, sources[i]) : own_line);
    for (std::uint32_t i = 0; i < results.size(); ++i) {
      const bool reloads = address != nullptr && is(instruction, Origin::Kind::reload);
      const std::uint32_t line = reloads   ? line_in(in_slot, address->offset + 4 * i)
                                 : is_copy ? line_in(in_register, sources[i])
                                           : own_line;
      in_register[results[i]] = line;
      if (reloads) spills[&instruction].push_back(line);
    }
  }
  return spills;
}

class Definitions {
 public:
  explicit Definitions(const Module& ptx) {
    for (FunctionId id = 0; id < ptx.functions.size(); ++id) {
      const Function& function = ptx.functions[id];
      for (std::uint32_t index = 0; index < function.body.size(); ++index) {
        SpilledValue value{.line = function.body[index].span.line, .definition = {{id, index}}};
        for_each_register(function.body[index], [&](RegisterId reg, Role role) {
          if (role != Role::read && value.name.empty()) value.name = function.registers[reg].name;
        });
        by_line_.emplace(value.line, std::move(value));
      }
    }
  }

  // A line that writes no register may still compute one in machine code, such as its address.
  SpilledValue at(std::uint32_t line) const {
    SpilledValue value = by_line_.contains(line) ? by_line_.at(line) : SpilledValue{.line = line};
    if (value.name.empty()) value.name = fmt::format("line_{}", line);
    return value;
  }

 private:
  std::map<std::uint32_t, SpilledValue> by_line_;
};

}  // namespace

void name_spilled_values(Module& machine_code, const Module& ptx) {
  std::optional<Definitions> definitions;
  for (Function& function : machine_code.functions) {
    if (std::ranges::none_of(function.body, [](const Instruction& each) { return is(each, Origin::Kind::spill); }))
      continue;
    if (!definitions) definitions.emplace(ptx);
    for (const auto& [instruction, lines] : lines_of_spills(function)) {
      Origin origin = *instruction->origin;
      for (const std::uint32_t line : lines) origin.terms.push_back(definitions->at(line).name);
      function.body[instruction - function.body.data()].origin = std::make_shared<const Origin>(std::move(origin));
    }
  }
}

std::vector<SpilledValue> spilled_values_of(const Function& function, const Module& ptx) {
  std::set<std::uint32_t> spilled;
  for (const auto& [instruction, lines] : lines_of_spills(function)) {
    if (is(*instruction, Origin::Kind::spill)) spilled.insert(lines.begin(), lines.end());
  }
  if (spilled.empty()) return {};
  const Definitions definitions(ptx);
  std::vector<SpilledValue> values;
  for (const std::uint32_t line : spilled) values.push_back(definitions.at(line));
  return values;
}

}  // namespace ptxemu::isa::sass
