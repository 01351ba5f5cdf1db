// Finds strong accesses that need an order and have none. They are no race, but timing decides their values.
#pragma once

#include <cstdint>

#include "sanitizer/core/reporter.h"
#include "sanitizer/races/access_roles.h"
#include "sanitizer/races/clashes.h"

namespace ptxemu::sanitizer {

class StrongOrder {
 public:
  StrongOrder(const AccessRoles& roles, Reporter& reporter) : roles_(roles), reporter_(reporter) {}

  void start_block(std::uint64_t block);
  void end_block(std::uint64_t block) { shared_.retire(block); }
  // `owner` is the block whose shared memory it is.
  void access(const Probe& probe, std::uint64_t owner, const Forgetting& forgetting);
  // For global memory that is freed.
  void forget(std::uint64_t line, ByteMask bytes);

 private:
  // Updates need no order among themselves, and are by far the commonest, so they are kept apart.
  struct Accesses {
    Histories updates;
    Histories others;
  };

  void check(const Probe& probe, AccessRole role, const History::AccessRecords& records, bool wrote);

  const AccessRoles& roles_;
  Reporter& reporter_;
  Accesses global_;
  Residents<Accesses> shared_;
};

}  // namespace ptxemu::sanitizer
