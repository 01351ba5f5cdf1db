// What the decoders of several kinds of arithmetic share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "emulator/decode/lowering.h"
#include "emulator/semantics/bitwise.h"
#include "emulator/semantics/comparison.h"
#include "emulator/semantics/float/format.h"

namespace ptxemu::emulator {

// For an opcode such as add: which of its three decoders an instruction belongs to.
bool on_floats(const isa::Instruction& instruction);
bool on_integers(const isa::Instruction& instruction);
bool sets_carry(const isa::Instruction& instruction);

std::optional<Rounding> take_rounding(Lowering& lowering);
Comparison take_comparison(Lowering& lowering);
bitwise::Excess take_excess(Lowering& lowering);

// An operand's value, if it is a constant.
std::optional<std::uint64_t> immediate(const Lowering& lowering, std::size_t index);

// Emits an op into a temporary of this many words, and returns that.
Slot compute(Lowering& lowering, const Operation& operation, const Slots& sources, std::uint8_t words = 1,
             Settings settings = {});

// Between the fields of a word and words of their own.
Slot field_of(Lowering& lowering, Slot word, std::uint32_t index, std::uint32_t width);
void emit_fields(Lowering& lowering, Slot result, const Slots& lowest_first, std::uint32_t width);

// Logic on two predicates.
enum class Connective : std::uint8_t { conjunction, disjunction, exclusive };

std::optional<Connective> take_connective(Lowering& lowering);
void emit_connective(Lowering& lowering, Connective connective, Slot result, Slot a, Slot b);

inline Slot negation_of(Slot predicate) {
  predicate.negated = !predicate.negated;
  return predicate;
}

}  // namespace ptxemu::emulator
