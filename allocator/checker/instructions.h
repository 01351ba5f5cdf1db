// The checker's queries about single instructions.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "isa/module.h"

namespace ptxemu::allocator::checker {

// Whether they differ in nothing but their registers' names and the labels that they branch to.
bool same_but_for_registers(const isa::Instruction& a, const isa::Instruction& b);

// Whether the instruction has this opcode, and no modifiers but `qualifier` (if not empty) followed by `types`.
bool is_exactly(const isa::Instruction& instruction, isa::Opcode opcode, std::initializer_list<isa::Type> types,
                std::string_view qualifier = {});

// The register that a term or a scalar operand names, with no negation, selector or offset.
std::optional<isa::RegisterId> plain_register(const isa::Term& term);
std::optional<isa::RegisterId> plain_register(const isa::Operand& operand);

// None for an indirect call.
std::optional<isa::FunctionId> callee_of(const isa::Module& module, const isa::Instruction& call);

// The instructions of a function that have no side effects, and give the same results whenever they run on the same
// operands.
class Repeatable {
 public:
  explicit Repeatable(const isa::Function& function);

  bool contains(const isa::Instruction& instruction) const;

 private:
  std::vector<bool> is_fixed_parameter_;  // by variable
};

// The array, if the instructions leave in their last result the address of its word number
// tid.x + ntid.x * (tid.y + ntid.y * tid.z).
std::optional<isa::Symbol> array_indexed_by_thread(const isa::Function& function,
                                                   std::span<const isa::Instruction> instructions);

}  // namespace ptxemu::allocator::checker
