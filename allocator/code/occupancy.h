// Fitting aligned values into a register file.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "allocator/code/code.h"

namespace ptxemu::allocator {

// Which of the first `limit` registers are taken.
class Occupancy {
 public:
  explicit Occupancy(std::uint32_t limit, const RegisterMask& taken = {}) : taken_(taken), limit_(limit) {}

  std::uint32_t limit() const { return limit_; }
  std::uint32_t taken_in(Place place, std::uint32_t width) const;
  bool is_free(Place place, std::uint32_t width) const {
    return place + width <= limit_ && taken_in(place, width) == 0;
  }
  void take(Place place, std::uint32_t width) { mark(place, width, true); }
  void release(Place place, std::uint32_t width) { mark(place, width, false); }

  std::optional<Place> lowest_free(std::uint32_t width, Place floor = 0) const;
  std::optional<Place> highest_free(std::uint32_t width) const;

 private:
  void mark(Place place, std::uint32_t width, bool taken);

  RegisterMask taken_;
  std::uint32_t limit_;
};

// Places an operation's operands of one file, and the values that outlive it, with no regard to where they were.
// This never fails if they add up to no more than `room` has free, both before and after it. `through` ends up highest,
// above what a callee clobbers, and includes any source that lives on.
void pack_operation(const Code& code, File file, const Occupancy& room, Op& op, std::vector<Access>& through);

// The registers that an operation needs for its own operands.
std::uint32_t operand_width(const Code& code, const Op& op, File file);

}  // namespace ptxemu::allocator
