#include "emulator/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <limits>

#include "emulator/admission.h"
#include "emulator/launch_setup.h"
#include "emulator/machine/constant_banks.h"
#include "emulator/machine/launch_context.h"
#include "emulator/machine/observer.h"
#include "emulator/replicas.h"
#include "emulator/scheduling/grid.h"
#include "isa/machine_code.h"
#include "support/host_memory.h"

namespace ptxemu::emulator {
namespace {

// Each host thread holds the registers and stacks of a cluster, so huge ones leave room for fewer threads.
std::uint32_t workers_for(const LaunchContext& context) {
  constexpr std::uint64_t usual_cluster_bytes = 64 << 20;
  const Program& program = context.program;
  const std::uint64_t rows = program.rows + program.routines.front().frame_size / 4;
  const std::uint64_t bytes = rows * sizeof(Row) * context.warps_per_block() * context.cluster().count();
  const std::uint32_t asked = context.options.threads;
  if (bytes < usual_cluster_bytes) return asked;
  support::require_host_memory(bytes, fmt::format("a block of {}", program.kernel().name));
  const std::uint64_t most = asked == 0 ? std::numeric_limits<std::uint32_t>::max() : asked;
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(support::available_host_memory() / bytes, 1, most));
}

OpcodeCounts count_opcodes(const Program& program, std::span<const std::uint64_t> tallies) {
  OpcodeCounts counts;
  for (const auto& [opcode, sites] : program.tallies_by_opcode) {
    std::uint64_t threads = 0;
    for (const std::uint32_t tally : sites) threads += tally < tallies.size() ? tallies[tally] : 0;
    if (threads != 0) counts.emplace_hint(counts.end(), opcode, threads);
  }
  return counts;
}

// The bytes of LDL and STL follow from their tallies, and the rest went through generic addresses.
void set_generic_accesses_apart(const Program& program, LaunchResult& result) {
  Traffic& local = result.counters.local;
  if (!program.is_machine_code() || result.fault || local.load_bytes + local.store_bytes == 0) return;
  Traffic direct;
  for (const DecodedInstruction& decoded : program.instructions) {
    const isa::MemoryFacts& memory = decoded.instruction->memory;
    if (memory.space != isa::Space::local) continue;
    (memory.kind == isa::MemoryFacts::Kind::load ? direct.load_bytes : direct.store_bytes) +=
        result.tallies[decoded.tally] * isa::bytes_moved_by(*decoded.instruction);
  }
  result.counters.generic_local = {local.load_bytes - direct.load_bytes, local.store_bytes - direct.store_bytes};
  local.load_bytes = direct.load_bytes;
  local.store_bytes = direct.store_bytes;
}

}  // namespace

LaunchResult run(LoadedModule& module, const Launch& launch, const LaunchOptions& options) {
  const Program& program = module.program(launch.kernel);
  const isa::Architecture& gpu =
      options.architecture != nullptr ? *options.architecture : isa::architecture_for(module.module().sm());
  const AdmittedLaunch admitted = admit(program, launch, gpu);
  Launch prepared = prepare_launch(program, admitted.launch, module.memory());
  LaunchContext context{.program = program,
                        .launch = prepared,
                        .options = options,
                        .architecture = gpu,
                        .memory = module.memory(),
                        .blocks_per_sm = options.blocks_per_sm.value_or(admitted.blocks_per_sm),
                        .grid_id = module.next_grid_id(),
                        .registers_at_entry = admitted.registers_at_entry};

  prepared.constant_banks = fill_constant_banks(context);
  const std::uint32_t workers = workers_for(context);
  for (Observer* observer : options.observers) {
    observer->on_launch({module.module(), prepared, gpu, module.memory(), context.blocks_per_sm, &context});
  }

  const auto start = std::chrono::steady_clock::now();
  LaunchResult result = options.observers.empty()
                            ? run_grid(context, workers)
                            : run_observed(context, workers, module.instructions_per_warp(launch.kernel));
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  result.blocks_per_sm = context.blocks_per_sm;
  set_generic_accesses_apart(program, result);
  result.opcodes = count_opcodes(program, result.tallies);
  return result;
}

}  // namespace ptxemu::emulator
