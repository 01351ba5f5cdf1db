#include "verify/runner.h"

#include "emulator/machine/launch.h"
#include "isa/architecture.h"

namespace ptxemu::verify {

std::vector<RunMode> modes_of_allocated_code(const std::string& when) {
  return {{when}, {when + ", when it runs as ordinary PTX", true}};
}

emulator::LaunchOptions repeatable_launch(const isa::Architecture& gpu, std::optional<std::uint64_t> max_instructions) {
  return {.architecture = &gpu, .threads = 1, .max_instructions = max_instructions, .fresh_garbage = true};
}

emulator::LaunchOptions launch_held_to(const isa::Architecture& gpu, const workload::Execution& reference,
                                       std::size_t index, bool is_launched_alike) {
  if (is_launched_alike) {
    const workload::LaunchReport& launch = reference.launches[index];
    emulator::LaunchOptions options = repeatable_launch(gpu, allowance_for(launch.counters.warp_instructions));
    options.blocks_per_sm = launch.blocks_per_sm;
    return options;
  }
  std::uint64_t instructions = 0;
  for (const workload::LaunchReport& launch : reference.launches) instructions += launch.counters.warp_instructions;
  return repeatable_launch(gpu, allowance_for(instructions));
}

}  // namespace ptxemu::verify
