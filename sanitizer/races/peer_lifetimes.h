// Checks that a block's shared memory exists when another block of its cluster accesses it: the access must come after
// the owner has started, and before it has exited, in every schedule.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "sanitizer/core/reporter.h"
#include "sanitizer/races/history.h"
#include "sanitizer/races/ordering.h"

namespace ptxemu::sanitizer {

class PeerLifetimes {
 public:
  PeerLifetimes(const emulator::LaunchContext& context, Ordering& ordering, Reporter& reporter)
      : context_(context), ordering_(ordering), reporter_(reporter) {}

  void start_block(std::uint64_t block);
  // Call it while the ordering still knows the block.
  void end_block(std::uint64_t block);
  void issue(const emulator::BlockEvent& event, const emulator::DecodedInstruction& decoded);
  // Call it for every access to shared memory. `line` is as in LaneRun.
  void access(const AccessRecord& record, bool writes, std::uint64_t owner, std::uint64_t line);

 private:
  // A thread's use of the cluster barrier, which shows that peers are alive even if it is relaxed.
  struct Thread {
    std::uint32_t arrivals = 0;
    Time first_wait = never;
  };
  // The latest access of one thread of a peer by one instruction.
  struct Visit {
    AccessRecord record;
    bool writes = false;
    std::uint32_t arrivals_before = 0;
    std::uint64_t line = 0;
  };
  struct Block {
    std::vector<Thread> threads;
    std::uint32_t phases_awaited = 0;
    // By the visitor's block, thread and instruction.
    std::map<std::tuple<std::uint32_t, std::uint32_t, InstructionIndex>, Visit> visits;
  };

  bool knows_started(std::uint64_t block, std::uint32_t thread, std::uint64_t owner);
  bool is_known(const Visit& visit, std::uint32_t thread, const Clock& known) const;
  void report(const AccessRecord& record, bool writes, std::uint32_t thread, std::uint64_t owner, bool too_early);

  const emulator::LaunchContext& context_;
  Ordering& ordering_;
  Reporter& reporter_;
  Residents<Block> blocks_;
};

}  // namespace ptxemu::sanitizer
