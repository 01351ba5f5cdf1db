#include "verify/module_pair.h"

#include <algorithm>

#include "emulator/machine/launch.h"
#include "isa/allocated_form.h"
#include "memory/generic_addresses.h"

namespace ptxemu::verify {

using emulator::Schedule;

memory::AddressWidth ModulePair::width() const {
  return std::min(memory::address_width_of(original.module), memory::address_width_of(rewrite.module));
}

std::vector<RunMode> ModulePair::modes() const {
  const std::string when = is_ours() ? "after allocation" : "in " + rewrite.module.source->file;
  if (!isa::has_allocated_code(rewrite.module)) return {{when}};
  return modes_of_allocated_code(when);
}

// Allocation cannot change synchronisation, but another rewrite can lose a barrier. Running warps in step would hide
// that, and so would running the lowest warp first if it writes what the others read.
std::vector<Schedule> ModulePair::schedules() const {
  if (is_ours()) return {Schedule::in_step};
  return {all_schedules.begin(), all_schedules.end()};
}

}  // namespace ptxemu::verify
