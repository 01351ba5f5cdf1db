// A vector clock over all of a launch's threads, which copies in constant time.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstdint>

#include "emulator/machine/lanes.h"

namespace ptxemu::sanitizer {

// One counter serves the whole launch, since an observed launch runs on one host thread.
using Time = std::uint32_t;
inline constexpr Time never = ~Time{0};

// Something that has an entry in a vector clock: a thread, or the copies that complete on an mbarrier.
using Agent = std::uint64_t;
constexpr Agent agent_of_thread(std::uint64_t block, std::uint32_t thread) { return block << 11 | thread; }
constexpr Agent agent_of_mbarrier(std::uint64_t block, std::uint32_t number) {
  return block << 11 | 1024 | number % 1024;
}

// The set of agents that a clock entry covers. The value is the number of low bits of an Agent that it ignores.
enum class AgentGroup : std::uint8_t { thread = 0, warp = 5, block = 10 };

struct ClockNode;
void intrusive_ptr_add_ref(ClockNode* node);
void intrusive_ptr_release(ClockNode* node);

// Maps each agent to the time before which all of its accesses are ordered before the clock's holder. It is a tree: one
// entry can cover a warp or a block, and clocks share the subtrees that they agree on.
class Clock {
 public:
  bool empty() const { return !root_; }
  // Compares identity. Clocks with the same tree are equal, but equal clocks may have different trees.
  bool operator==(const Clock&) const = default;

  // The time that holds for every agent in the group.
  Time of(Agent agent, AgentGroup group = AgentGroup::thread) const;
  void raise(Agent agent, AgentGroup group, Time time);
  void join(const Clock& other);

 private:
  boost::intrusive_ptr<ClockNode> root_;
};

}  // namespace ptxemu::sanitizer
