// What a kernel's addresses and branches depend on, as far as its text shows.
#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "isa/instruction.h"
#include "isa/module.h"

namespace ptxemu::verify {

// How the data in memory decides what an access touches.
enum class DataDependence : std::uint8_t {
  none,
  control,  // whether it happens
  address,
};

struct Dependences {
  DataDependence of(const isa::Instruction& access) const {
    const auto found = accesses.find(&access);
    return found != accesses.end() ? found->second : DataDependence::address;
  }

  // The kernel's own accesses. Nothing is known of a callee's.
  std::unordered_map<const isa::Instruction*, DataDependence> accesses;
  // The most that any access which may be to global memory has.
  DataDependence most = DataDependence::none;
  // The instructions whose results go into an address or a branch.
  std::unordered_set<const isa::Instruction*> steering;
  // The parameters, with the offsets in them, that are compared with a thread's index or a loop's counter. Most are
  // sizes.
  std::set<std::pair<const isa::Variable*, std::uint64_t>> bounds;
};

Dependences dependences_of(const isa::Module& module, const isa::Function& kernel);

}  // namespace ptxemu::verify
