// A module and a rewrite of it, and the terms on which both run.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "memory/comparison.h"
#include "workload/device.h"

namespace ptxemu::verify {

struct ModulePair {
  // One way of running the rewrite.
  struct RunMode {
    std::string when;  // "after allocation"
    emulator::LoadOptions options;
  };

  const isa::RunnableModule& original;
  const isa::RunnableModule& rewrite;
  const isa::Architecture& architecture;
  std::optional<memory::Tolerance> tolerance;

  // Whether the rewrite is our allocation, and not someone else's file.
  bool is_ours() const { return rewrite.allocated_from != nullptr; }
  // Addresses that suit both modules.
  memory::AddressWidth width() const;
  // Allocated code has two: on the physical file, and as ordinary PTX.
  std::vector<RunMode> modes() const;
  // Those that the sides are compared under. The first is in step.
  std::vector<emulator::Schedule> schedules() const;

  emulator::LaunchOptions repeatable(emulator::Schedule schedule, std::optional<std::uint64_t> max_instructions) const;
  // For a run that is to be held to this one of the original.
  emulator::LaunchOptions like(const workload::LaunchReport& reference, emulator::Schedule schedule) const;
};

// A rewrite that takes more than this, where the original took that much, is taken to be endless.
constexpr std::uint64_t allowance_for(std::uint64_t original) { return 100 * original + 1'000'000; }

inline constexpr std::array all_schedules = {emulator::Schedule::in_step, emulator::Schedule::lowest_warp_first,
                                             emulator::Schedule::highest_warp_first};

// Where the sides differ, the original runs again on other garbage. An element that hangs on one bit of it stays the
// same in half of the reruns. So once any element has changed, those that are left must last for many more.
constexpr std::uint64_t reruns_if_steady = 8;
constexpr std::uint64_t reruns_if_changing = 40;

}  // namespace ptxemu::verify
