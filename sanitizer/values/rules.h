// Which bits of one lane's result depend on bits that were never written.
#pragma once

#include <array>
#include <cstdint>

#include "isa/instruction.h"

namespace ptxemu::sanitizer {

// An instruction's first sources. A predicate is one bit.
struct Sources {
  static constexpr std::size_t most = 4;

  std::array<std::uint64_t, most> value{};
  std::array<std::uint64_t, most> unknown{};
};

struct Rule {
  // Null if any unknown bit spoils all of the result.
  std::uint64_t (*apply)(const Rule& rule, const Sources& sources) = nullptr;
  std::uint32_t width = 0;  // in bits
  bool is_signed = false;
  std::uint32_t setting = 0;
};

// For an instruction that only computes.
Rule rule_for(const isa::Instruction& instruction);

}  // namespace ptxemu::sanitizer
