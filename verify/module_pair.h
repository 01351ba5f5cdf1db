// A module and a rewrite of it, and the terms on which both run.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "memory/comparison.h"
#include "verify/runner.h"
#include "workload/device.h"

namespace ptxemu::verify {

struct ModulePair {
  const isa::RunnableModule& original;
  const isa::RunnableModule& rewrite;
  const isa::Architecture& architecture;
  std::optional<memory::Tolerance> tolerance;

  // Whether the rewrite is our allocation, and not someone else's file.
  bool is_ours() const { return rewrite.allocated_from != nullptr; }
  // Addresses that suit both modules.
  memory::AddressWidth width() const;
  std::vector<RunMode> modes() const;
  // Those that the sides are compared under. The first is in step.
  std::vector<emulator::Schedule> schedules() const;
};

inline constexpr std::array all_schedules = {emulator::Schedule::in_step, emulator::Schedule::lowest_warp_first,
                                             emulator::Schedule::highest_warp_first};

}  // namespace ptxemu::verify
