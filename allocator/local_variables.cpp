// What a module itself keeps in local memory, and why.
//
// Compilers pack a function's objects into one array, and reach each at an offset from a frame pointer. To judge them
// apart, a copy of the function gives each object an array of its own.
#include "allocator/local_variables.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "isa/allocated_form.h"
#include "isa/debug/source_map.h"

namespace ptxemu::allocator {
namespace {

using Use = LocalArray::Use;

struct FramePointer {
  std::uint32_t array = 0;  // into Function::variables
  bool generic = false;
};

// An instruction that reaches into a frame: "add %rd1, %SP, 16", or a load or store at [%SP+16].
struct FrameReference {
  std::uint32_t instruction = 0;
  std::size_t operand = 0;
  FramePointer pointer;
  std::uint64_t offset = 0;
  bool is_add = false;
};

struct FrameObject {
  std::uint32_t array = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const FrameObject&) const = default;
};

// The registers whose only write is "mov %SPL, array" or "cvta.local %SP, %SPL".
std::map<isa::RegisterId, FramePointer> frame_pointers_of(const isa::Function& function) {
  std::vector<std::uint32_t> writes(function.registers.size());
  for (const isa::Instruction& instruction : function.body) {
    isa::for_each_register(instruction,
                           [&](isa::RegisterId id, isa::Role role) { writes[id] += role != isa::Role::read; });
  }
  std::map<isa::RegisterId, FramePointer> pointers;
  for (const isa::Instruction& instruction : function.body) {
    const bool converts = instruction.opcode == isa::Opcode::cvta && instruction.memory.space == isa::Space::local &&
                          !instruction.mnemonic.has("to");
    if (instruction.form == nullptr || (!converts && instruction.opcode != isa::Opcode::mov)) continue;
    const auto* result = instruction.operands[0].terms.front().as<isa::RegisterRef>();
    const isa::Operand& source = instruction.operands[1];
    if (result == nullptr || writes[result->id] != 1 || source.offset != 0 || source.terms.size() != 1) continue;
    const auto* symbol = source.terms.front().as<isa::Symbol>();
    const auto* reg = source.terms.front().as<isa::RegisterRef>();
    if (symbol != nullptr && symbol->kind == isa::Symbol::Kind::function_variable &&
        function.variables[symbol->index].name.starts_with("__local_depot")) {
      pointers[result->id] = {symbol->index, converts};
    } else if (converts && reg != nullptr && pointers.contains(reg->id)) {
      pointers[result->id] = {pointers[reg->id].array, true};
    }
  }
  return pointers;
}

std::vector<FrameReference> references_in(const isa::Function& function) {
  const std::map<isa::RegisterId, FramePointer> pointers = frame_pointers_of(function);
  std::vector<FrameReference> references;
  for (std::uint32_t at = 0; at < function.body.size(); ++at) {
    const isa::Instruction& instruction = function.body[at];
    for (std::size_t i = 0; instruction.form != nullptr && i < instruction.operands.size(); ++i) {
      const isa::Operand& operand = instruction.operands[i];
      const auto* reg = operand.terms.size() == 1 ? operand.terms.front().as<isa::RegisterRef>() : nullptr;
      if (reg == nullptr || !pointers.contains(reg->id)) continue;
      const bool adds = instruction.opcode == isa::Opcode::add && i == 1;
      const auto* constant = adds ? instruction.operands[2].terms.front().as<isa::Immediate>() : nullptr;
      if (constant == nullptr && operand.shape != isa::Operand::Shape::address) continue;
      const FrameReference reference{at, i, pointers.at(reg->id), constant != nullptr ? constant->bits : operand.offset,
                                     adds};
      if (reference.offset < function.variables[reference.pointer.array].size()) references.push_back(reference);
    }
  }
  return references;
}

class FunctionSurvey {
 public:
  FunctionSurvey(const isa::Module& module, isa::FunctionId id, const isa::SourceMap& sources)
      : id_(id), function_(module.functions[id]), sources_(sources), references_(references_in(function_)) {}

  void append_to(std::vector<LocalVariable>& found) {
    const std::vector<LocalArray> wholes = local_arrays_of(function_);
    if (wholes.empty()) return;
    const std::vector<LocalArray> parts = local_arrays_of(divided());
    const auto part_for = [&](std::uint32_t variable) -> const LocalArray& {
      return *std::ranges::find(parts, variable, &LocalArray::variable);
    };
    for (const LocalArray& whole : wholes) {
      const isa::Variable& array = function_.variables[whole.variable];
      if (isa::is_spill_array(array)) continue;
      // A frame pointer that is used in some other way may reach any object.
      const LocalArray& rest = part_for(whole.variable);
      auto object = objects_.lower_bound({whole.variable, 0});
      const auto end = objects_.lower_bound({whole.variable + 1, 0});
      if (object == end || rest.use != Use::promotable || !rest.accesses.empty()) {
        found.push_back(describe({whole.variable, 0}, array.size(), whole));
        continue;
      }
      for (; object != end; ++object)
        found.push_back(describe(object->first, size_of(object), part_for(object->second)));
    }
  }

 private:
  using FrameObjects = std::map<FrameObject, std::uint32_t>;  // to its variable in the divided function

  std::uint64_t size_of(FrameObjects::const_iterator object) const {
    const auto [array, offset] = object->first;
    const auto next = std::next(object);
    const bool is_last = next == objects_.end() || next->first.array != array;
    return (is_last ? function_.variables[array].size() : next->first.offset) - offset;
  }

  void find_objects() {
    std::set<std::uint32_t> frames;
    for (const FrameReference& reference : references_) {
      frames.insert(reference.pointer.array);
      if (reference.is_add) objects_[{reference.pointer.array, reference.offset}];
    }
    for (const std::uint32_t array : frames) {
      objects_[{array, 0}];
      for (const auto& [offset, variable] : sources_.variables_in(id_, function_.variables[array])) {
        if (offset < function_.variables[array].size()) objects_[{array, offset}];
      }
    }
  }

  isa::Function divided() {
    find_objects();
    isa::Function copy = function_;
    for (auto object = objects_.begin(); object != objects_.end(); ++object) {
      object->second = static_cast<std::uint32_t>(copy.variables.size());
      copy.variables.push_back({.space = isa::Space::local,
                                .dimensions = {size_of(object)},
                                .declared_alignment = function_.variables[object->first.array].alignment()});
    }
    for (const FrameReference& reference : references_) {
      const auto& [object, variable] = *std::prev(objects_.upper_bound({reference.pointer.array, reference.offset}));
      isa::Instruction& instruction = copy.body[reference.instruction];
      isa::Operand& operand = instruction.operands[reference.operand];
      operand.terms.front().value = isa::Symbol{isa::Symbol::Kind::function_variable, variable};
      operand.offset = static_cast<std::int64_t>(reference.offset - object.offset);
      if (!reference.is_add) continue;
      instruction.mnemonic = isa::Mnemonic(reference.pointer.generic ? "cvta.local.u64" : "mov.u64");
      instruction.opcode = reference.pointer.generic ? isa::Opcode::cvta : isa::Opcode::mov;
      instruction.memory.space = instruction.mnemonic.space();
      instruction.operands.pop_back();
    }
    return copy;
  }

  LocalVariable describe(FrameObject object, std::uint64_t bytes, const LocalArray& verdict) const {
    const isa::Variable& array = function_.variables[object.array];
    std::optional<std::uint32_t> first_use = verdict.cause;
    if (!verdict.accesses.empty()) {
      first_use = std::min(first_use.value_or(UINT32_MAX), verdict.accesses.front().instruction);
    }
    LocalVariable result{.function = function_.name,
                         .array = array.name,
                         .offset = object.offset,
                         .bytes = bytes,
                         .line = array.span.line,
                         .source = sources_.line_of(id_, first_use),
                         .use = verdict.use,
                         .cause_source = sources_.line_of(id_, verdict.cause)};
    if (verdict.cause) result.cause_line = function_.body[*verdict.cause].span.line;
    for (const auto& [offset, variable] : sources_.variables_in(id_, array)) {
      if (offset - object.offset >= bytes) continue;
      if (!result.variable) result.source = sources_.line_of(*variable);
      result.variable = result.variable ? *result.variable + ", " + variable->name : variable->name;
    }
    return result;
  }

  isa::FunctionId id_;
  const isa::Function& function_;
  const isa::SourceMap& sources_;
  std::vector<FrameReference> references_;
  FrameObjects objects_;
};

}  // namespace

std::vector<LocalVariable> local_variables_of(const isa::Module& module) {
  const isa::SourceMap sources(module);
  std::vector<LocalVariable> found;
  for (isa::FunctionId id = 0; id < module.functions.size(); ++id) FunctionSurvey(module, id, sources).append_to(found);
  return found;
}

std::string_view cause_of(const LocalVariable& variable) {
  return std::array{"needless", "irregular", "indexed", "escapes"}[static_cast<std::size_t>(variable.use)];
}

}  // namespace ptxemu::allocator
