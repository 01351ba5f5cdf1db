#include "verify/origins.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "isa/allocated_form.h"
#include "isa/instruction.h"
#include "isa/text/printer.h"
#include "isa/types.h"

namespace ptxemu::verify {
namespace {

// The line and the text that an allocation of this instruction would have in its comment.
std::pair<std::uint32_t, std::string> key_of(const isa::Module& module, InstructionRef ref) {
  const isa::Instruction& instruction = *ref.instruction;
  if (instruction.origin) return {instruction.origin->line, instruction.origin->text};
  return {instruction.span.line, isa::print(module, *ref.function, instruction)};
}

template <class Visitor>
void for_each_instruction(const isa::Module& module, Visitor visit) {
  for (const isa::Function& function : module.functions) {
    for (const isa::Instruction& instruction : function.body) visit(InstructionRef{&function, &instruction});
  }
}

// The role and the width of each register that the instruction mentions.
std::vector<std::pair<isa::Role, std::uint32_t>> shape_of(InstructionRef ref) {
  std::vector<std::pair<isa::Role, std::uint32_t>> shape;
  isa::for_each_register(*ref.instruction, [&](isa::RegisterId id, isa::Role role) {
    shape.emplace_back(role, isa::bits_of(ref.function->registers[id].type));
  });
  return shape;
}

}  // namespace

Origins match_origins(const isa::Module& original, const isa::Module& rewrite) {
  // The value is empty where two instructions have the same key.
  std::map<std::pair<std::uint32_t, std::string>, std::optional<InstructionRef>> by_key;
  for_each_instruction(original, [&](InstructionRef ref) {
    const auto [entry, added] = by_key.try_emplace(key_of(original, ref), ref);
    if (!added) entry->second.reset();
  });
  Origins origins;
  for_each_instruction(rewrite, [&](InstructionRef ref) {
    if (!ref.instruction->origin) return;
    const auto found = by_key.find(key_of(rewrite, ref));
    if (found == by_key.end() || !found->second) return;
    const InstructionRef origin = *found->second;
    if (origin.instruction->opcode == ref.instruction->opcode && shape_of(origin) == shape_of(ref)) {
      origins.emplace(ref.instruction, origin);
    }
  });
  return origins;
}

bool is_allocation_of(const isa::Module& original, const isa::Module& rewrite) {
  if (!isa::has_allocated_code(rewrite)) return false;
  const Origins origins = match_origins(original, rewrite);
  // Whatever writes memory that other threads see must be the original's, in the original's order.
  bool faithful = !origins.empty() && std::ranges::all_of(origins, [](const auto& entry) {
    const isa::Instruction& own = *entry.first;
    const bool rounds = own.effects.is_pure() && own.opcode != isa::Opcode::mov && !own.operands.empty() &&
                        isa::float_in(own.operands.front().type);
    return !rounds || own.mnemonic == entry.second.instruction->mnemonic;
  });
  InstructionRef previous;
  for_each_instruction(rewrite, [&](InstructionRef ref) {
    const isa::Space space = ref.instruction->memory.space;
    if (ref.instruction->form == nullptr || !ref.instruction->effects.writes_memory) return;
    if (space == isa::Space::local || space == isa::Space::param) return;
    if (isa::is_spill_code(rewrite, *ref.function, *ref.instruction)) return;
    const auto found = origins.find(ref.instruction);
    faithful &= found != origins.end() &&
                (found->second.function != previous.function || found->second.instruction > previous.instruction);
    if (found != origins.end()) previous = found->second;
  });
  return faithful;
}

}  // namespace ptxemu::verify
