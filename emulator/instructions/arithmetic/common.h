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

// An opcode such as add has three decoders. These select the one for an instruction.
bool on_floats(const isa::Instruction& instruction);
bool on_integers(const isa::Instruction& instruction);
bool sets_carry(const isa::Instruction& instruction);

std::optional<Rounding> take_rounding(Lowering& lowering);
Comparison take_comparison(Lowering& lowering);
bitwise::Excess take_excess(Lowering& lowering);

// An operand's value, if it is a constant.
std::optional<std::uint64_t> immediate(const Lowering& lowering, std::size_t index);

// Emits an op whose result is a temporary of this many words, and returns the temporary.
Slot compute(Lowering& lowering, const Operation& operation, const Slots& sources, std::uint8_t words = 1,
             Settings settings = {});

// These move a field of a word to a word of its own, and pack such words back into fields.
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
