// A block's sixteen named barriers, and one for each of its warpgroups.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "emulator/scheduling/paths.h"

namespace ptxemu::emulator {

class Observation;

// A thread first waits for the rest of its warp. The warp then counts as 32 threads, however many it has left.
class Barriers {
 public:
  // `live` is the block's threads that have not exited.
  Barriers(Paths& paths, RegisterFile& registers, const LaneSet& live, const Observation* observation)
      : paths_(paths), registers_(registers), live_(live), observation_(observation) {}

  // Returns true if the lanes pass at once. Otherwise they are parked until they may continue. Throws Fault.
  bool arrive(const Path& path, const exits::Barrier& exit);
  // Exited threads are no longer waited for.
  void after_exit();
  // Drops the arrivals that the previous block left behind.
  void reset();

  // Describes what a parked thread waits for, for the deadlock message.
  std::string awaited_by(ThreadId thread) const;

 private:
  static constexpr std::uint32_t named = 16;

  struct State {
    LaneSet gathering;  // waiting for their warps
    LaneSet waiting;    // waiting for the other warps
    std::uint32_t arrived_warps = 0;
    std::uint32_t expected_threads = 0;  // 0 for all
  };

  std::uint32_t id_of(const State& state) const { return static_cast<std::uint32_t>(&state - states_.data()); }
  std::uint32_t expected_warps(const State& state) const;
  bool passes_at_once(const Path& path, const exits::Barrier& exit) const;
  bool has_whole_warpgroups(const LaneSet& lanes) const;
  void gather_at_named(std::uint32_t warp, LaneMask lanes, const exits::Barrier& exit);
  void count_if_gathered(State& state, std::uint32_t warp);
  void release_if_complete(State& state);
  void reduce(const LaneSet& lanes);

  Paths& paths_;
  RegisterFile& registers_;
  const LaneSet& live_;
  const Observation* observation_;  // null without observers
  std::array<State, named + max_warps_per_block / warps_per_group> states_;
  bool touched_ = false;
};

}  // namespace ptxemu::emulator
