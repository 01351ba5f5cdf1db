// A module and a rewrite of it, with the architecture and the tolerance that they are compared under.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emulator/machine/launch.h"
#include "isa/architecture.h"
#include "isa/runnable_module.h"
#include "memory/comparison.h"
#include "memory/generic_addresses.h"
#include "verify/runner.h"

namespace ptxemu::verify {

struct ModulePair {
  const isa::RunnableModule& original;
  const isa::RunnableModule& rewrite;
  const isa::Architecture& architecture;
  std::optional<memory::Tolerance> tolerance;

  // Whether the rewrite is our allocation, and not someone else's file.
  bool is_ours() const { return rewrite.allocated_from != nullptr; }
  // The address width that suits both modules.
  memory::AddressWidth width() const;
  std::vector<RunMode> modes() const;
  // The schedules that the sides are compared under. The first is Schedule::in_step.
  std::vector<emulator::Schedule> schedules() const;
};

inline constexpr std::array all_schedules = {emulator::Schedule::in_step, emulator::Schedule::lowest_warp_first,
                                             emulator::Schedule::highest_warp_first};

}  // namespace ptxemu::verify
