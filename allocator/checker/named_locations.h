// The locations that an allocated function names: its registers and its spill slots.
#pragma once

#include <optional>
#include <vector>

#include "allocator/checker/checker.h"
#include "allocator/checker/locations.h"
#include "allocator/ir/assignment_record.h"

namespace ptxemu::allocator::checker {

// Throws CheckerError at a register or a slot that is misaligned or out of bounds.
class NamedLocations {
 public:
  NamedLocations(const AssignmentRecord& record, const CheckedLimits& limits, LocationTable& locations);

  // For a .reg parameter or result, which has no location, the register that it was before assignment.
  std::optional<isa::RegisterId> signature_register(isa::RegisterId reg) const { return signature_[reg]; }
  bool is_in_signature(isa::RegisterId before) const { return in_signature_[before]; }
  // `at` is the instruction to blame.
  LocationId register_location(std::uint32_t at, std::optional<isa::RegisterId> reg) const;
  LocationId slot_location(std::uint32_t at, isa::Space space, const isa::Symbol* array, std::int64_t offset,
                           isa::Type type);
  std::vector<LocationId> registers_in(const PhysicalSet& set) const;

 private:
  void pair_up(const std::vector<isa::Parameter>& before, const std::vector<isa::Parameter>& allocated);
  ByteRange range_of(const isa::Register& reg) const;

  const AssignmentRecord& record_;
  CheckedLimits limits_;
  LocationTable& locations_;
  std::vector<bool> in_signature_;  // by register of the code before assignment
  // By register of the allocated function.
  std::vector<std::optional<isa::RegisterId>> signature_;
  std::vector<std::optional<LocationId>> registers_;
};

}  // namespace ptxemu::allocator::checker
