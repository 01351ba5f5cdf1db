// The places that an allocated function names: its registers and its spill slots.
#pragma once

#include <optional>
#include <vector>

#include "allocator/assignment_record.h"
#include "allocator/checker/checker.h"
#include "allocator/checker/places.h"

namespace ptxemu::allocator::checker {

// Throws Flaw at a register or a slot that is misaligned or out of bounds.
class Storage {
 public:
  Storage(const AssignmentRecord& record, const CheckedLimits& limits, Places& places);

  // For a .reg parameter or result, which has no place, the register that it was before assignment.
  std::optional<isa::RegisterId> signature_register(isa::RegisterId reg) const { return signature_[reg]; }
  bool is_in_signature(isa::RegisterId before) const { return in_signature_[before]; }
  // `at` is the instruction to blame.
  Place register_place(std::uint32_t at, std::optional<isa::RegisterId> reg) const;
  Place slot_place(std::uint32_t at, isa::Space space, const isa::Symbol* array, std::int64_t offset, isa::Type type);
  std::vector<Place> registers_in(const Footprint& footprint) const;

 private:
  void pair_up(const std::vector<isa::Parameter>& before, const std::vector<isa::Parameter>& allocated);
  Extent extent_of(const isa::Register& reg) const;

  const AssignmentRecord& record_;
  CheckedLimits limits_;
  Places& places_;
  std::vector<bool> in_signature_;  // by register of the code before assignment
  // By register of the allocated function.
  std::vector<std::optional<isa::RegisterId>> signature_;
  std::vector<std::optional<Place>> registers_;
};

}  // namespace ptxemu::allocator::checker
