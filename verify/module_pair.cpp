#include "verify/module_pair.h"

#include <algorithm>

#include "isa/allocated_form.h"
#include "workload/modules.h"

namespace ptxemu::verify {

using emulator::Schedule;

memory::AddressWidth ModulePair::width() const {
  return std::min(memory::address_width_of(original.module), memory::address_width_of(rewrite.module));
}

std::vector<ModulePair::RunMode> ModulePair::modes() const {
  const std::string when = is_ours() ? "after allocation" : "in " + rewrite.module.source->file;
  if (!isa::has_allocated_code(rewrite.module)) return {{when}};
  return {{when}, {when + ", when it runs as ordinary PTX", {.ignore_allocation = true}}};
}

// Allocation cannot change a schedule, but another rewrite can lose a barrier, which warps in step would hide. So
// would the lowest warp first, if it is the one that writes what the others read.
std::vector<Schedule> ModulePair::schedules() const {
  if (is_ours()) return {Schedule::in_step};
  return {all_schedules.begin(), all_schedules.end()};
}

emulator::LaunchOptions ModulePair::repeatable(Schedule schedule, std::optional<std::uint64_t> max_instructions) const {
  return {.architecture = &architecture,
          .threads = 1,
          .schedule = schedule,
          .max_instructions = max_instructions,
          .fresh_garbage = true};
}

emulator::LaunchOptions ModulePair::like(const workload::LaunchReport& reference, Schedule schedule) const {
  emulator::LaunchOptions options = repeatable(schedule, allowance_for(reference.counters.warp_instructions));
  options.blocks_per_sm = reference.blocks_per_sm;
  return options;
}

}  // namespace ptxemu::verify
