// Taint rules: the shadow rules of a program's ops, bound to their operands.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "emulator/machine/program.h"
#include "sanitizer/values/shadow_layout.h"
#include "sanitizer/values/shadow_rules.h"

namespace ptxemu::sanitizer {

// A source or a result of an op.
struct ShadowOperand {
  emulator::Slot slot;
  ShadowRegister reg = 0;
  std::uint8_t size = 0;  // the number of bytes that the op uses
  bool is_signed = false;
  bool is_kept = false;           // see ShadowRule::Role::kept
  bool is_never_defined = false;  // by any op

  std::uint32_t words() const { return (size + 3) / 4; }
  // A mask of the value's bits, up to the first 64.
  std::uint64_t bits() const { return slot.is_predicate() ? 1 : bit_range(0, 8 * std::min<std::uint32_t>(size, 8)); }
};

// An operand that must have been written.
struct RequiredOperand {
  ShadowOperand operand;
  std::string_view use;  // for the message, such as "an address"
  bool may_be_padding = false;
};

struct TaintRule {
  // `reads` has the registers of `data` and `required` that can be tainted, and `writes` those of `results`.
  std::vector<ShadowRegister> reads;
  std::vector<ShadowRegister> writes;
  ShadowRule shadow;
  InstructionIndex site = 0;
  // Null for a guard, and for an exit other than a collective.
  const emulator::Op* op = nullptr;
  bool only_moves = false;

  std::vector<RequiredOperand> required;
  std::vector<ShadowOperand> data;
  std::vector<ShadowOperand> results;
};

// Each list is parallel to one of the Program's lists.
struct TaintRules {
  // Throws support::Error if an op has no shadow rule.
  TaintRules(const emulator::Program& program, const ShadowLayout& layout);

  // For Program::instructions: the guard, and the operands that no op reads.
  std::vector<TaintRule> guards;
  std::vector<TaintRule> ignored;
  std::vector<TaintRule> ops;
  // For Program::segments.
  std::vector<TaintRule> exits;
};

}  // namespace ptxemu::sanitizer
