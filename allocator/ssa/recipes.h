// Which values can be computed again instead of being kept.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "allocator/code/code.h"

namespace ptxemu::allocator {

// Marks as movable the loads that always give the same value and cannot fault: those that name a constant, or a
// parameter that the function only ever loads.
void mark_invariant_loads(const isa::Module& module, Code& code);

// The code is in SSA form.
class Recipes {
 public:
  // The most instructions that are run to spare one reload.
  static constexpr std::uint32_t longest = 16;

  explicit Recipes(const Code& code);

  // The cheap operation that computes a value, if there is one.
  const Op* of(Value value) const {
    return value < indexes_.size() && indexes_[value] ? &ops_[*indexes_[value]] : nullptr;
  }
  // How many instructions compute it from no registers at all, if `longest` are enough.
  std::optional<std::uint32_t> length_from_nothing(Value value) const {
    return value < lengths_.size() ? lengths_[value] : std::nullopt;
  }

 private:
  std::optional<std::uint32_t> measure(Value value) const;

  std::vector<Op> ops_;
  std::vector<std::optional<std::uint32_t>> indexes_;
  std::vector<std::optional<std::uint32_t>> lengths_;
};

}  // namespace ptxemu::allocator
