// Making the instructions that the allocator adds, and turning instructions into operations.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

isa::Operand register_operand(isa::RegisterId id);
isa::Operand pair_operand(isa::RegisterId low, isa::RegisterId high);
isa::Operand integer_operand(std::uint64_t value);
isa::Operand special_operand(isa::SpecialRegister special);
isa::Operand symbol_operand(isa::Symbol symbol);
// [base+offset], where `base` is a register or a symbol.
isa::Operand address_operand(isa::Operand base, std::int64_t offset = 0);

isa::Instruction make_instruction(std::string mnemonic, std::initializer_list<isa::Operand> operands);
// "xor" and b32 give "xor.b32".
std::string typed(std::string_view mnemonic, isa::Type type);
isa::Instruction make_copy(isa::Type type, isa::Operand to, isa::Operand from);
// Between a predicate and a 32-bit register that holds 1 or 0.
isa::Instruction make_predicate_save(isa::RegisterId word, isa::RegisterId predicate);
isa::Instruction make_predicate_restore(isa::RegisterId predicate, isa::RegisterId word);

// Calls `visit` on each of an instruction's terms that is a T.
template <class T, class Visitor>
void for_each_term(const isa::Instruction& instruction, Visitor visit) {
  for (const isa::Operand& operand : instruction.operands) {
    for (const isa::Term& term : operand.terms) {
      if (const T* found = term.as<T>()) visit(*found);
    }
  }
}

// The operation that runs an instruction of the pool on the registers that it names.
// An instruction with no form is taken to read and write them all.
Op op_for(const ir::Function& function, std::uint32_t instruction);

bool names_pinned_value(const ir::Function& function, const Op& op);
// Removes pinned values from an operation's uses and defs. An operation that names one can no longer be moved.
void hide_pinned_values(const ir::Function& function, Op& op);

// Appends new instructions to a list of operations, as if they stood at an instruction of the pool.
class OpWriter {
 public:
  OpWriter(const isa::Module& module, ir::Function& function, std::vector<Op>& ops)
      : module_(module), function_(function), ops_(ops) {}

  // The next instructions take the line of `anchor`, and their origin says that they spill, reload or copy `value`.
  OpWriter& for_value(std::optional<std::uint32_t> anchor, isa::Origin::Kind kind, Value value);
  // The next instructions take the origin of `anchor`.
  OpWriter& replacing(std::uint32_t anchor);
  Op& add(isa::Instruction instruction);

 private:
  void anchor_at(std::optional<std::uint32_t> anchor);

  const isa::Module& module_;
  ir::Function& function_;
  std::vector<Op>& ops_;
  std::uint32_t line_ = 0;
  std::shared_ptr<const isa::Origin> origin_;
  support::Span span_;
  std::optional<std::uint32_t> location_;
};

}  // namespace ptxemu::allocator
