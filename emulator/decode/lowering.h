// The interface for an instruction's decoder, which takes the modifiers, looks up the operands and emits ops.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "emulator/machine/host_target.h"
#include "emulator/machine/lanewise.h"
#include "emulator/machine/op.h"
#include "emulator/machine/program.h"
#include "isa/module.h"

namespace ptxemu::emulator {

class ProgramBuilder;
struct VariableLocation;

// base + offset, which wraps at the width of the base.
struct Address {
  isa::Space space = isa::Space::generic;
  Slot base;
  std::int64_t offset = 0;

  Address plus(std::uint64_t bytes) const { return {space, base, offset + static_cast<std::int64_t>(bytes)}; }
};

// The instruction has been validated, so a decoder need not check what the instruction table guarantees. It must take
// every modifier that it implements: any left over makes the instruction unsupported.
class Lowering {
 public:
  // `owner` is the instruction itself, or the machine instruction that it is a step of.
  Lowering(ProgramBuilder& builder, const isa::Instruction& instruction, const isa::Instruction& owner);

  const isa::Module& module() const;
  const isa::Instruction& instruction() const { return instruction_; }
  const isa::Instruction& owner() const { return owner_; }
  const isa::Operand& operand(std::size_t index) const { return instruction_.operands[index]; }
  std::size_t operand_count() const { return instruction_.operands.size(); }
  ProgramBuilder& builder() const { return builder_; }
  [[noreturn]] void unsupported(std::string_view why = {}) const { refuse(module(), owner_, why); }
  [[noreturn]] static void refuse(const isa::Module& module, const isa::Instruction& instruction, std::string_view why);

  // Modifiers.
  bool take(std::string_view modifier);
  // Takes any of these modifiers. This is for those that make no difference to the emulator, such as cache hints.
  void take_any(std::initializer_list<std::string_view> modifiers);
  // Takes whichever of these modifiers is written first, and returns its value.
  template <class T>
  std::optional<T> take_choice(std::initializer_list<std::pair<std::string_view, T>> choices) {
    for (const std::string_view word : untaken_) {
      for (const auto& [name, value] : choices) {
        if (word == name && take(name)) return value;
      }
    }
    return std::nullopt;
  }
  // Takes the first remaining type.
  isa::Type take_type();
  // Takes the first remaining state space. Returns generic if there is none.
  isa::Space take_space();
  std::uint32_t take_vector_size();
  const isa::Mnemonic::Words& untaken() const { return untaken_; }

  // Operands. An immediate, a special register or a variable's address is a source like any other, in the width of the
  // operand's type. A register's slot has the register's width, which for ld, st and cvt may be more than the type's.
  Slot source(std::size_t index, std::size_t element = 0);
  Slot result(std::size_t index, std::size_t element = 0);
  // Every element of a vector operand.
  Slots sources(std::size_t index);
  Slots results(std::size_t index);
  // The variable that a term names, or null.
  const isa::Variable* variable_of(const isa::Term& term) const;
  const VariableLocation& location_of(const isa::Variable& variable) const;
  Slot source(const isa::Term& term, isa::Type type, std::int64_t offset = 0);
  Slot result(const isa::Term& term, isa::Type type);
  // The slot of the "|p" result, or a temporary if the instruction has none.
  Slot predicate_result();
  // An address operand, for an instruction that names `space`.
  Address address_in(isa::Space space, std::size_t index);
  // The operand's 64-bit address, offset included, in `space` or by default in the instruction's space.
  Slot address(std::size_t index, isa::Space space);
  Slot address(std::size_t index) { return address(index, instruction_.mnemonic.space()); }
  Slot flatten(const Address& parts);

  // The registers of the operands that the decoder never asked for, such as a cache policy.
  std::vector<IgnoredOperand> ignored_operands() const;

  Slot constant(std::uint64_t bits, std::uint8_t words = 1);
  Slot constant_predicate(bool value);
  // A temporary lives until the instruction ends. Results may overlap sources, so write a result early only if no later
  // op reads a source.
  Slot temporary(std::uint8_t words = 1);
  Slot temporary_predicate() { return temporary(0); }
  // The thread's carry flag, as a predicate.
  Slot carry();

  // Ops.
  HostTarget host() const;
  void emit(const Operation& operation, Slots results, Slots sources, Settings settings = {});
  // These lift a function of one lane's values to an operation. See lanewise.h.
  template <auto Function>
  Operation vectorized(Primitive primitive) const {
    return for_host(host(), [=]<HostTarget Host>() { return lanewise<Function, Vectorize::yes, Host>(primitive); });
  }
  template <auto Function>
  static Operation scalar(Primitive primitive) {
    return lanewise<Function, Vectorize::no>(primitive);
  }
  // Emits an op of the usual shape: the first operand is the result, and the others are the sources.
  void emit(const Operation& operation, Settings settings = {});
  // Gives the last emitted op a fast path, unless `fast_path` is null.
  void add_fast_path(FastPath fast_path);
  // Copies a value, or a predicate, in the width of `to`.
  void emit_copy(Slot to, Slot from);
  // Emits a parallel copy of single words.
  void emit_copies(const Slots& to, const Slots& from);
  // Sign- or zero-extends a value of `type` in the low part of a register into the register's remaining words.
  void emit_extension(Slot written, isa::Type type);
  // Emits a collective, which must be the instruction's last op. Its lanes wait for the other lanes in `members`, and
  // then all run it together.
  void emit_collective(const Operation& operation, Slot members, Slots results, Slots sources, Settings settings = {});

 private:
  Slot address_of(const isa::Variable& variable, std::int64_t offset, std::uint8_t words);
  void emit_sum(Slot sum, Slot a, std::int64_t b);
  Slot read_clock(isa::Special clock);

  ProgramBuilder& builder_;
  const isa::Instruction& instruction_;
  const isa::Instruction& owner_;
  isa::Mnemonic::Words untaken_;
  std::uint32_t operands_read_ = 0;  // a bit for each operand
  std::uint32_t temporaries_ = 0;
  std::map<const isa::Term*, Slot> sinks_;
};

}  // namespace ptxemu::emulator
