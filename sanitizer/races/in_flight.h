// Tracks asynchronous accesses. Each has a ticket, which later records when it completed, and for whom.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "emulator/machine/commit_groups.h"
#include "emulator/machine/lanes.h"
#include "isa/facts.h"
#include "sanitizer/races/clock.h"

namespace ptxemu::sanitizer {

using Ticket = std::uint32_t;

struct Completion {
  // When the issuing thread waited for the access. It then counts as an access by that thread at this time.
  Time awaited = never;
  // When the access was attached to an mbarrier. It then counts as an access by the mbarrier's agent at this time.
  Time attached = never;
  Agent mbarrier = 0;
};

// The incomplete tickets of one block's threads. A ticket is an index into the launch's completions.
class InFlight {
 public:
  // The destination of accesses that any mbarrier may complete.
  static constexpr std::uint64_t anywhere = ~std::uint64_t{0};

  void clear() { queues_.clear(); }

  // `destination` is the block whose mbarrier will complete the access. A multicast has several.
  Ticket ticket_for(emulator::ThreadId thread, isa::Channel channel, std::uint64_t destination,
                    std::vector<Completion>& completions);
  void commit(emulator::ThreadId thread, isa::Channel channel) { queue_of(thread, channel).groups.commit(); }
  void wait(emulator::ThreadId thread, isa::Channel channel, std::uint64_t groups_left, Time now,
            std::vector<Completion>& completions);
  void attach(emulator::ThreadId thread, isa::Channel channel, std::uint64_t owner, const Completion& how,
              std::vector<Completion>& completions);

 private:
  struct Entry {
    Ticket ticket = 0;
    std::uint64_t group = 0;
    std::uint64_t destination = anywhere;
  };
  struct Queue {
    std::vector<Entry> entries;  // oldest first
    emulator::CommitGroups groups;
  };

  Queue& queue_of(emulator::ThreadId thread, isa::Channel channel) {
    return queues_[thread.linear() * 8 + static_cast<std::uint32_t>(channel)];
  }

  std::unordered_map<std::uint32_t, Queue> queues_;
};

}  // namespace ptxemu::sanitizer
