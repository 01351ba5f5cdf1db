// Brings a warp's lanes together for shfl.sync, mma and the other collective instructions.
#pragma once

#include <string>

#include "emulator/machine/block_state.h"
#include "emulator/scheduling/paths.h"

namespace ptxemu::emulator {

class Rendezvous {
 public:
  // `live` is the block's threads that have not exited.
  Rendezvous(Paths& paths, BlockState& state, const LaneSet& live) : paths_(paths), state_(state), live_(live) {}

  // Runs the op for the warps that have all their members here, and leaves only those in `path`. The other lanes are
  // parked until their members reach an instruction of the same kind.
  void arrive(Path& path, const exits::Collective& exit);
  // Completes the collectives that became possible when these lanes arrived or exited.
  void complete_collectives(const LaneSet& changed);

  // Describes what a parked thread waits for, for the deadlock message.
  std::string awaited_by(ThreadId thread, const exits::Collective& exit) const;

 private:
  bool has_all_members(const exits::Collective& exit, std::uint32_t warp, LaneMask here) const;
  LaneMask partners_of(ThreadId thread, const exits::Collective& exit) const;
  LaneMask missing_for(ThreadId thread, const exits::Collective& exit) const;
  bool complete_one_collective(std::uint32_t warp);
  void complete(const exits::Collective& exit, std::uint32_t warp, LaneMask members);

  Paths& paths_;
  BlockState& state_;
  const LaneSet& live_;
};

}  // namespace ptxemu::emulator
