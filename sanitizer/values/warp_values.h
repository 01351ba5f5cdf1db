// The taint of one warp's registers, as one instruction sees it.
#pragma once

#include <cstdint>

#include "emulator/machine/register_file.h"
#include "sanitizer/values/flow.h"

namespace ptxemu::sanitizer {

struct WarpValues {
  WordShadow& shadow;
  std::uint32_t warp = 0;
  InstructionIndex site = 0;
  const TaintRule& flow;

  LaneMask tainted(const std::vector<ShadowRegister>& cells) const {
    LaneMask lanes = 0;
    for (const ShadowRegister cell : cells) lanes |= shadow.tainted(cell, warp);
    return lanes;
  }
  void clean_results(LaneMask lanes) const {
    for (const ShadowRegister cell : flow.writes) shadow.clean(cell, warp, lanes);
  }
  // What this instruction's reading it first would make of something.
  FirstRead first_read(std::uint32_t lane, isa::Space space, std::uint64_t where) const {
    return {site, static_cast<std::uint16_t>(ThreadId{warp, lane}.linear()), space, where};
  }

  // Up to 64 bits. Only registers can be read and written whole.
  Taint read(const Field& field, std::uint32_t lane) const;
  void write(const Field& field, std::uint32_t lane, const Taint& taint) const;
  Taint read_byte(const Field& field, std::uint32_t index, std::uint32_t lane) const;
  // A signed field's last byte fills the rest of its register.
  void write_byte(const Field& field, std::uint32_t index, std::uint32_t lane, const Taint& taint) const;
  std::uint64_t value_of(const Field& field, std::uint32_t lane, emulator::RegisterFile& registers) const;

  // Each gives one lane's results.
  void move(std::uint32_t lane) const;
  void compute(std::uint32_t lane, emulator::RegisterFile& registers) const;
};

}  // namespace ptxemu::sanitizer
