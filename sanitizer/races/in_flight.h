// Asynchronous accesses: each has a ticket, which says later when it came to be complete, and for whom.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "emulator/machine/commit_groups.h"
#include "sanitizer/core/lanes.h"
#include "sanitizer/races/clock.h"
#include "sanitizer/races/memory_model.h"

namespace ptxemu::sanitizer {

using Ticket = std::uint32_t;

struct Completion {
  // From then on it is as an access that the thread which issued it made at that time.
  Time awaited = never;
  // And from then on, as one that the mbarrier's agent made.
  Time attached = never;
  Agent mbarrier = 0;
};

// The tickets of one block's threads that are not complete yet. They index the launch's completions.
class InFlight {
 public:
  // For accesses that any mbarrier may complete.
  static constexpr std::uint64_t anywhere = ~std::uint64_t{0};

  void clear() { queues_.clear(); }

  // `destination` is the block whose mbarrier is to complete the access, as a multicast has several.
  Ticket ticket_for(ThreadId thread, Channel channel, std::uint64_t destination, std::vector<Completion>& completions);
  void commit(ThreadId thread, Channel channel) { queue_of(thread, channel).groups.commit(); }
  void wait(ThreadId thread, Channel channel, std::uint64_t groups_left, Time now,
            std::vector<Completion>& completions);
  void attach(ThreadId thread, Channel channel, std::uint64_t owner, const Completion& how,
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

  Queue& queue_of(ThreadId thread, Channel channel) {
    return queues_[thread.linear() * 8 + static_cast<std::uint32_t>(channel)];
  }

  std::unordered_map<std::uint32_t, Queue> queues_;
};

}  // namespace ptxemu::sanitizer
