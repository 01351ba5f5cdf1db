// What each access of a program is for, as far as the use of its value shows. Locks, flags and counters are meant to be
// accessed at any time, and data is not.
#pragma once

#include <cstdint>
#include <vector>

#include "emulator/machine/program.h"
#include "sanitizer/core/reporter.h"

namespace ptxemu::sanitizer {

enum class AccessRole : std::uint8_t {
  other,
  // A load, even a weak one, that gives the expected value to a compare-and-swap of the same place.
  seed,
  // The rest are strong. These read:
  poll,  // in a loop that its value ends
  test,  // its value decides branches, and nothing else
  read,  // its value is data
  // These write without regard to the old value:
  flag,  // a constant
  overwrite,
  // These are atomic:
  update,    // the result is not used
  ticket,    // it is
  exchange,  // it is, and is replaced
};

class AccessRoles {
 public:
  explicit AccessRoles(const emulator::Program& program);

  AccessRole operator[](InstructionIndex site) const { return roles_.empty() ? AccessRole::other : roles_[site]; }
  bool any_is_strong() const { return !roles_.empty(); }

 private:
  std::vector<AccessRole> roles_;
};

}  // namespace ptxemu::sanitizer
