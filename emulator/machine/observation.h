// Tells a launch's observers what one block does.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "emulator/machine/observer.h"

namespace ptxemu::emulator {

class BlockState;
struct DecodedInstruction;
struct Frame;

class Observation {
 public:
  explicit Observation(BlockState& block) : block_(block) {}

  void start_block();
  // False if another replica of the launch has claimed the block. This replica's observers then get no events for it.
  bool is_watched() const { return !observers_.empty(); }
  void end_block() const;

  void issue(const DecodedInstruction& decoded, const LaneSet& lanes);
  // Reports that the instruction which these lanes issued last has its results.
  void complete(const LaneSet& lanes) const;
  // Defers that report until the lanes next run in this frame.
  void postpone(const LaneSet& lanes);
  void resume(const LaneSet& lanes);

  bool wants_strict_addresses() const { return strict_addresses_; }
  bool wants_accesses() const { return !access_observers_.empty(); }
  // Reports an access by the instruction that the warp issued last. The space may be generic.
  void access(std::uint32_t warp, const AccessEvent& event) const;
  void access(const Request& request, bool spill = false) const;
  void read_tensor_map(const Request& request) const;
  // Reports one thread's contiguous piece of a copy, of any size. `to.access` is atomic if the copy is a reduction.
  void copy(const Request& to, const Request& from) const;

  void run(const Op& op, const LaneSet& lanes) const;
  void leave(const Segment& segment, const LaneSet& lanes) const;
  void call(const Frame& callee, const LaneSet& lanes) const;
  void return_from(const Frame& callee, const LaneSet& lanes) const;
  void collective(const LaneSet& lanes, const Slot& members) const;
  void barrier(const LaneSet& lanes, BarrierEvent event) const;
  void mbarrier(ThreadId thread, MbarrierEvent event) const;
  void heap(std::uint32_t warp, HeapEvent event) const;

 private:
  struct Postponed {
    const Frame* frame = nullptr;
    WarpEvent event;
  };

  void report_to(std::span<Observer* const> observers);
  BlockEvent event_for(const LaneSet& lanes, const Frame& frame) const;

  BlockState& block_;
  std::span<Observer* const> observers_;
  std::vector<Observer*> instruction_observers_;
  std::vector<Observer*> result_observers_;
  std::vector<Observer*> access_observers_;
  std::vector<Observer*> mechanics_observers_;
  bool strict_addresses_ = false;
  // These two are indexed by warp.
  std::array<std::uint64_t, max_warps_per_block> steps_{};
  std::array<WarpEvent, max_warps_per_block> issued_;
  std::vector<Postponed> postponed_;
};

}  // namespace ptxemu::emulator
