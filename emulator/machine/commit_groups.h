// Numbers the groups that commit_group closes and wait_group waits for, from 0 on.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ptxemu::emulator {

class CommitGroups {
 public:
  // The group that an operation joins if it is issued now.
  std::uint64_t open() const { return committed_; }
  void commit() { ++committed_; }
  // Returns the oldest group that stays in flight after a wait that allows `pending` committed groups to remain.
  std::uint64_t first_left_by(std::uint64_t pending) const { return committed_ - std::min(committed_, pending); }

 private:
  std::uint64_t committed_ = 0;
};

}  // namespace ptxemu::emulator
