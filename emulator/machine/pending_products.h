// The results of the wgmma products that a block's warps have in flight.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "emulator/machine/commit_groups.h"
#include "emulator/machine/lanes.h"
#include "emulator/machine/register_file.h"

namespace ptxemu::emulator {

// Results reach their registers at the wait, as late as PTX allows, so that a missing wait gives a wrong result.
class PendingProducts {
 public:
  // The in-flight copy of an accumulator, which a newly issued product reads and updates.
  Row& accumulator(RegisterFile& file, std::uint32_t warp, Slot slot) {
    Queue& queue = queues_[warp];
    Sum& sum = queue.sums.try_emplace(slot.row, file.row(warp, slot)).first->second;
    sum.group = queue.groups.open();
    return sum.value;
  }

  // Copies the in-flight sum, if there is one, to its register.
  void reveal(RegisterFile& file, std::uint32_t warp, Slot slot) {
    const auto& sums = queues_[warp].sums;
    if (const auto found = sums.find(slot.row); found != sums.end()) file.row(warp, slot) = found->second.value;
  }

  void commit(std::uint32_t warp) { queues_[warp].groups.commit(); }

  // Completes all committed groups except the newest `pending`. A register that a later group adds to stays in flight.
  void wait(RegisterFile& file, std::uint32_t warp, std::uint64_t pending) {
    Queue& queue = queues_[warp];
    const std::uint64_t first_left = queue.groups.first_left_by(pending);
    std::erase_if(queue.sums, [&](const auto& entry) {
      const auto& [row, sum] = entry;
      if (sum.group < first_left) file.row(warp, row) = sum.value;
      return sum.group < first_left;
    });
  }

 private:
  struct Sum {
    explicit Sum(const Row& start) : value(start) {}

    Row value;
    std::uint64_t group = 0;
  };

  struct Queue {
    std::unordered_map<std::uint32_t, Sum> sums;  // by the register's row
    CommitGroups groups;
  };

  std::array<Queue, max_warps_per_block> queues_;
};

}  // namespace ptxemu::emulator
