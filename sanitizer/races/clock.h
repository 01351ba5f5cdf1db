// A vector clock over all of a launch's threads, which copies in constant time.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstdint>

#include "emulator/machine/lanes.h"

namespace ptxemu::sanitizer {

// One counter serves the whole launch, since an observed launch runs on one host thread.
using Time = std::uint32_t;
inline constexpr Time never = ~Time{0};

// Whatever has a past that others can learn of: a thread, or the copies that complete on an mbarrier.
using Agent = std::uint64_t;
constexpr Agent agent_of_thread(std::uint64_t block, std::uint32_t thread) { return block << 11 | thread; }
constexpr Agent agent_of_mbarrier(std::uint64_t block, std::uint32_t number) {
  return block << 11 | 1024 | number % 1024;
}

// How many of an agent's low bits a group ignores.
enum class Group : std::uint8_t { thread = 0, warp = 5, block = 10 };

struct ClockNode;
void intrusive_ptr_add_ref(ClockNode* node);
void intrusive_ptr_release(ClockNode* node);

// For each agent, the time before which all that it did is known. It is a tree, in which one entry can speak for a
// warp or a block, and clocks share the subtrees that they agree on.
class Clock {
 public:
  bool empty() const { return !root_; }
  // Whether they are one tree, which is enough for them to be equal.
  bool operator==(const Clock&) const = default;

  // What holds for all of the agent's group.
  Time of(Agent agent, Group group = Group::thread) const;
  void raise(Agent agent, Group group, Time time);
  void join(const Clock& other);

 private:
  boost::intrusive_ptr<ClockNode> root_;
};

}  // namespace ptxemu::sanitizer
