#include "verify/runner.h"

#include "emulator/machine/launch.h"
#include "isa/architecture.h"

namespace ptxemu::verify {

std::vector<RunMode> modes_of_allocated_code(const std::string& when) {
  return {{when}, {when + ", when it runs as ordinary PTX", true}};
}

emulator::LaunchOptions repeatable_launch(const isa::Architecture& gpu, emulator::Schedule schedule,
                                          std::optional<std::uint64_t> max_instructions) {
  return {.architecture = &gpu,
          .threads = 1,
          .schedule = schedule,
          .max_instructions = max_instructions,
          .fresh_garbage = true};
}

emulator::LaunchOptions launch_held_to(const isa::Architecture& gpu, const workload::LaunchReport& reference,
                                       emulator::Schedule schedule) {
  emulator::LaunchOptions options =
      repeatable_launch(gpu, schedule, allowance_for(reference.counters.warp_instructions));
  options.blocks_per_sm = reference.blocks_per_sm;
  return options;
}

}  // namespace ptxemu::verify
