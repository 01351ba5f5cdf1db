// The cp.async copies that a block's threads have in flight.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "emulator/machine/commit_groups.h"
#include "emulator/machine/lanes.h"

namespace ptxemu::emulator {

// The data arrives at the wait, as late as PTX allows, so that a missing wait gives a wrong result.
class AsyncCopies {
 public:
  struct Copy {
    std::byte* destination = nullptr;
    std::uint32_t size = 0;
    std::array<std::byte, 16> data{};
    std::uint64_t group = 0;
  };

  bool ever_used() const { return !queues_.empty(); }

  void issue(ThreadId thread, Copy copy) {
    Queue& queue = queue_of(thread);
    copy.group = queue.groups.open();
    queue.copies.push_back(copy);
  }
  void commit(ThreadId thread) { queue_of(thread).groups.commit(); }
  // Completes all committed groups except the newest `pending`.
  void wait(ThreadId thread, std::uint64_t pending) {
    Queue& queue = queue_of(thread);
    complete(queue, queue.groups.first_left_by(pending));
  }
  // Completes every copy, committed or not.
  void flush(ThreadId thread) { complete(queue_of(thread), ~std::uint64_t{0}); }

 private:
  struct Queue {
    std::vector<Copy> copies;
    CommitGroups groups;
  };

  Queue& queue_of(ThreadId thread) {
    if (queues_.size() <= thread.linear()) queues_.resize(thread.linear() + 1);
    return queues_[thread.linear()];
  }

  static void complete(Queue& queue, std::uint64_t first_left) {
    auto copy = queue.copies.begin();
    for (; copy != queue.copies.end() && copy->group < first_left; ++copy) {
      std::memcpy(copy->destination, copy->data.data(), copy->size);
    }
    queue.copies.erase(queue.copies.begin(), copy);
  }

  std::vector<Queue> queues_;
};

}  // namespace ptxemu::emulator
