#include "harness/verify/contest.h"

#include <algorithm>

#include "harness/input/modules.h"

namespace ptxemu::harness {

using emulator::Schedule;

memory::AddressWidth Contest::width() const {
  return std::min(memory::address_width_of(original.module), memory::address_width_of(rewrite.module));
}

std::vector<Contest::Way> Contest::ways() const {
  const std::string when = is_ours() ? "after allocation" : "in " + rewrite.module.source->file;
  if (!has_allocated_code(rewrite.module)) return {{when}};
  return {{when}, {when + ", when it runs as ordinary PTX", {.ignore_allocation = true}}};
}

// Allocation cannot change a schedule, but another rewrite can lose a barrier, which warps in step would hide. So
// would the lowest warp first, if it is the one that writes what the others read.
std::vector<Schedule> Contest::schedules() const {
  if (is_ours()) return {Schedule::in_step};
  return {all_schedules.begin(), all_schedules.end()};
}

emulator::LaunchOptions Contest::repeatable(Schedule schedule, std::optional<std::uint64_t> max_instructions) const {
  return {.architecture = &architecture,
          .threads = 1,
          .schedule = schedule,
          .max_instructions = max_instructions,
          .fresh_garbage = true};
}

emulator::LaunchOptions Contest::like(const LaunchReport& reference, Schedule schedule) const {
  emulator::LaunchOptions options = repeatable(schedule, allowance_for(reference.counters.warp_instructions));
  options.blocks_per_sm = reference.blocks_per_sm;
  return options;
}

}  // namespace ptxemu::harness
