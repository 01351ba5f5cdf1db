// Fitting aligned values into a register file.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Which of the first `limit` registers are taken.
class UsedRegisters {
 public:
  explicit UsedRegisters(std::uint32_t limit, const RegisterMask& taken = {}) : taken_(taken), limit_(limit) {}

  std::uint32_t limit() const { return limit_; }
  std::uint32_t taken_in(RegisterNumber reg, std::uint32_t width) const;
  bool is_free(RegisterNumber reg, std::uint32_t width) const {
    return reg + width <= limit_ && taken_in(reg, width) == 0;
  }
  void take(RegisterNumber reg, std::uint32_t width) { mark(reg, width, true); }
  void release(RegisterNumber reg, std::uint32_t width) { mark(reg, width, false); }

  std::optional<RegisterNumber> lowest_free(std::uint32_t width, RegisterNumber floor = 0) const;
  std::optional<RegisterNumber> highest_free(std::uint32_t width) const;

 private:
  void mark(RegisterNumber reg, std::uint32_t width, bool taken);

  RegisterMask taken_;
  std::uint32_t limit_;
};

// Assigns registers from scratch to an operation's operands of one file, and to `through`, the values that outlive it
// (including any such source). This never fails if their widths add up to no more than `initial` has free, both before
// and after the operation. `through` gets the highest registers, above those that a callee clobbers.
void pack_operation(const ir::Function& function, File file, const UsedRegisters& initial, Op& op,
                    std::vector<ValueRef>& through);

// The registers that an operation needs for its own operands.
std::uint32_t operand_width(const ir::Function& function, const Op& op, File file);

}  // namespace ptxemu::allocator
