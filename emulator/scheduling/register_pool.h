// The registers that a block's warps hand to one another with setmaxnreg.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "emulator/machine/block_state.h"
#include "emulator/scheduling/paths.h"

namespace ptxemu::emulator {

// All counts are in registers per thread of one warp.
class RegisterPool {
 public:
  RegisterPool(Paths& paths, BlockState& state) : paths_(paths), state_(state) {}

  void reset();
  // Parks the lanes, and wakes them once their warps have the requested number of registers.
  void request(const Path& path, const exits::RegisterCount& exit);

  // Describes what a parked thread waits for, for the deadlock message.
  std::string awaited_by(ThreadId thread, const exits::RegisterCount& exit) const;

 private:
  std::int32_t shortfall(std::uint32_t warp, std::uint32_t count) const;
  void spoil_registers(const LaneSet& lanes, std::uint32_t first);
  bool grant_some();

  Paths& paths_;
  BlockState& state_;
  // The registers that each warp has gained since entry, and those that no warp holds.
  std::array<std::int32_t, max_warps_per_block> gained_{};
  std::int32_t free_ = 0;
  bool touched_ = false;
};

}  // namespace ptxemu::emulator
