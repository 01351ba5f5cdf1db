// Rematerialization: which values can be recomputed instead of being kept or spilled.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Marks as movable the loads that always give the same value and cannot fault: those that name a constant, or a
// parameter that the function only ever loads.
void mark_invariant_loads(const isa::Module& module, ir::Function& function);

// The function must be in SSA form.
class Rematerialization {
 public:
  // The most instructions that may be run to avoid one reload.
  static constexpr std::uint32_t longest = 16;

  explicit Rematerialization(const ir::Function& function);

  // The cheap operation that computes a value, if there is one.
  const Op* of(Value value) const {
    return value < indexes_.size() && indexes_[value] ? &ops_[*indexes_[value]] : nullptr;
  }
  // How many instructions compute the value without reading any live register; none if that takes more than `longest`.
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
