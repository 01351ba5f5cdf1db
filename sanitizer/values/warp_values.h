// The taint of one warp's registers, as one op sees it.
#pragma once

#include <cstdint>
#include <vector>

#include "emulator/machine/register_file.h"
#include "sanitizer/values/taint_rules.h"

namespace ptxemu::sanitizer {

struct WarpValues {
  WordShadow& shadow;
  std::uint32_t warp = 0;
  const TaintRule& rule;

  emulator::LaneMask tainted(const std::vector<ShadowRegister>& registers) const {
    emulator::LaneMask lanes = 0;
    for (const ShadowRegister reg : registers) lanes |= shadow.tainted(reg, warp);
    return lanes;
  }
  void clean_results(emulator::LaneMask lanes) const {
    for (const ShadowRegister reg : rule.writes) shadow.clean(reg, warp, lanes);
  }
  // The origin of an unwritten value that this op is the first to read.
  FirstRead first_read(std::uint32_t lane, isa::Space space, std::uint64_t where) const {
    return {.site = rule.site,
            .thread = static_cast<std::uint16_t>(emulator::ThreadId{warp, lane}.linear()),
            .space = space,
            .where = where};
  }
  FirstRead first_read(const ShadowOperand& operand, std::uint32_t word, std::uint32_t lane) const;

  // Reads at most 64 bits.
  Taint read(const ShadowOperand& operand, std::uint32_t lane) const;
  void write(const ShadowOperand& operand, std::uint32_t lane, const Taint& taint) const;
  Taint read_byte(const ShadowOperand& operand, std::uint32_t index, std::uint32_t lane) const;
  // The sign bit of a narrow signed operand taints the rest of its word.
  void write_byte(const ShadowOperand& operand, std::uint32_t index, std::uint32_t lane, const Taint& taint) const;
  std::uint64_t value_of(const ShadowOperand& operand, std::uint32_t lane, emulator::RegisterFile& registers) const;

  // These apply the rule to one lane.
  void copy(std::uint32_t lane) const;
  void compute(std::uint32_t lane, emulator::RegisterFile& registers) const;
};

}  // namespace ptxemu::sanitizer
