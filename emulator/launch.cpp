#include "emulator/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <memory>

#include "emulator/admission.h"
#include "emulator/driver.h"
#include "emulator/machine/launch_context.h"
#include "emulator/observer.h"
#include "emulator/sanitizer/sanitizer.h"
#include "emulator/scheduling/grid.h"
#include "memory/host_memory.h"

namespace ptxemu::emulator {
namespace {

// Each host thread holds the registers and stacks of a cluster, so huge ones leave room for fewer threads.
std::uint32_t workers_for(const LaunchContext& context) {
  constexpr std::uint64_t usual_cluster_bytes = 64 << 20;
  const Program& program = context.program;
  const std::uint64_t rows = program.rows + program.routines.front().frame_size / 4;
  const std::uint64_t bytes = rows * sizeof(Row) * context.warps_per_block() * context.cluster().count();
  const std::uint32_t asked = context.options.observers.empty() ? context.options.threads : 1;
  if (bytes < usual_cluster_bytes) return asked;
  memory::require_host_memory(bytes, fmt::format("a block of {}", program.kernel().name));
  const std::uint64_t most = asked == 0 ? std::numeric_limits<std::uint32_t>::max() : asked;
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(memory::available_host_memory() / bytes, 1, most));
}

// Enough for other findings to come to light, and about a second.
constexpr std::uint64_t instructions_after_finding = 1 << 21;

LaunchResult run_sanitized(LoadedModule& module, const Launch& launch, LaunchOptions options) {
  std::shared_ptr<Sanitizer>& sanitizer = module.sanitizer();
  if (!sanitizer) sanitizer = std::make_shared<Sanitizer>(instructions_after_finding);
  options.sanitize = false;
  options.observers.push_back(sanitizer.get());
  LaunchResult result = run(module, launch, options);
  result.findings = sanitizer->take_findings();
  if (result.findings.empty()) return result;
  // Any other fault came later, and may be the finding's doing.
  result.fault = result.findings.front().diagnostic;
  result.faulting_instruction = nullptr;
  sanitizer.reset();  // so that the same launch would fault again
  return result;
}

}  // namespace

Traffic& Traffic::operator+=(const Traffic& other) {
  load_bytes += other.load_bytes;
  store_bytes += other.store_bytes;
  spill_load_bytes += other.spill_load_bytes;
  spill_store_bytes += other.spill_store_bytes;
  return *this;
}

Counters& Counters::operator+=(const Counters& other) {
  warp_instructions += other.warp_instructions;
  thread_instructions += other.thread_instructions;
  local += other.local;
  shared += other.shared;
  return *this;
}

LaunchResult run(LoadedModule& module, const Launch& launch, const LaunchOptions& options) {
  if (options.sanitize) return run_sanitized(module, launch, options);
  const Program& program = module.program(launch.kernel);
  const isa::Architecture& gpu =
      options.architecture != nullptr ? *options.architecture : isa::architecture_for(module.module().sm());
  const AdmittedLaunch admitted = admit(program, launch, gpu);
  const Launch prepared = prepare_launch(program, admitted.launch, module.memory());
  LaunchContext context{.program = program,
                        .launch = prepared,
                        .options = options,
                        .architecture = gpu,
                        .memory = module.memory(),
                        .blocks_per_sm = options.blocks_per_sm.value_or(admitted.blocks_per_sm),
                        .grid_id = module.next_grid_id(),
                        .registers_at_entry = admitted.registers_at_entry};

  const std::uint32_t workers = workers_for(context);
  for (Observer* observer : options.observers) {
    observer->on_launch({module.module(), prepared, gpu, module.memory(), context.blocks_per_sm, &context});
  }

  const auto start = std::chrono::steady_clock::now();
  LaunchResult result = run_grid(context, workers);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  result.blocks_per_sm = context.blocks_per_sm;
  return result;
}

}  // namespace ptxemu::emulator
