#include "emulator/replicas.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "emulator/machine/observer.h"
#include "emulator/scheduling/grid.h"
#include "isa/polling.h"
#include "support/host_memory.h"
#include "support/host_threads.h"

namespace ptxemu::emulator {
namespace {

// Observing makes a block about this many times slower, so further replicas would gain little.
constexpr std::uint64_t most_replicas = 16;
// Copying this many bytes takes a small part of the time that observing one warp instruction does.
constexpr double bytes_per_instruction = 32;
// The fixed cost of a replica, as the number of bytes that could be copied in that time.
constexpr std::uint64_t setup_bytes = 256 << 10;
// For a kernel with a loop that has not run yet, assume that each instruction runs this many times.
constexpr std::uint64_t guessed_iterations = 100;

double warps_in(const LaunchContext& context) {
  return static_cast<double>(context.launch.grid.count()) * context.warps_per_block();
}

std::uint64_t guess_instructions_per_warp(const Program& program) {
  const bool has_loop = std::ranges::any_of(program.segments, [](const Segment& segment) {
    return std::holds_alternative<exits::NextIteration>(segment.exit);
  });
  return program.instructions.size() * (has_loop ? guessed_iterations : 1);
}

// The count includes the replica that runs on the device's own memory.
std::uint64_t replicas_for(const LaunchContext& context, std::uint32_t workers, std::uint64_t instructions_per_warp) {
  const std::uint64_t wanted = std::min(usable_workers(context, workers), most_replicas);
  if (wanted == 1) return 1;
  if (instructions_per_warp == 0) instructions_per_warp = guess_instructions_per_warp(context.program);
  const memory::DeviceMemory& memory = context.memory;
  const std::uint64_t bytes = memory.writable_bytes() + setup_bytes;
  const double instructions = warps_in(context) * static_cast<double>(instructions_per_warp);
  if (static_cast<double>(bytes) > instructions * bytes_per_instruction || !memory.can_be_copied()) return 1;
  // The kernel may be waiting for a write by the host, which would never reach a copy of memory.
  if (memory.has_host_waiter() && isa::has_polling_loop(*context.program.module, context.launch.kernel)) return 1;
  return std::min(wanted, 1 + support::available_host_memory() / 2 / bytes);
}

// The state of an additional replica. The first replica uses the launch's own memory and observers.
struct Replica {
  std::vector<std::unique_ptr<Observer>> observers;
  std::unique_ptr<memory::DeviceMemory> memory;
};

// Returns no replicas unless all observers can be split.
std::vector<Replica> split_observers(const LaunchContext& context, std::uint64_t count) {
  std::vector<Replica> replicas(count);
  for (Replica& replica : replicas) {
    for (const Observer* observer : context.options.observers) {
      if (replica.observers.emplace_back(observer->split()) == nullptr) return {};
    }
  }
  return replicas;
}

// Drops the replicas for which the host has no memory after all.
void copy_memory(const memory::DeviceMemory& memory, std::vector<Replica>& replicas) {
  support::run_in_parallel(replicas.size(), [&](std::size_t index) { replicas[index].memory = memory.try_copy(); });
  std::erase_if(replicas, [](const Replica& replica) { return replica.memory == nullptr; });
}

void run_replica(const LaunchContext& first, const Replica& replica) {
  LaunchOptions options = first.options;
  options.progress = nullptr;
  options.observers.clear();
  for (const std::unique_ptr<Observer>& observer : replica.observers) options.observers.push_back(observer.get());
  LaunchContext context{.program = first.program,
                        .launch = first.launch,
                        .options = options,
                        .architecture = first.architecture,
                        .memory = *replica.memory,
                        .blocks_per_sm = first.blocks_per_sm,
                        .grid_id = first.grid_id,
                        .registers_at_entry = first.registers_at_entry,
                        .claimed_blocks = first.claimed_blocks};
  run_grid(context, 1);
}

LaunchResult run_replicas(LaunchContext& context, std::vector<Replica> replicas) {
  std::atomic<std::uint64_t> claimed_blocks = 0;
  std::atomic<bool> has_ended = false;
  context.claimed_blocks = &claimed_blocks;
  LaunchResult result;
  support::with_threads(static_cast<std::uint32_t>(1 + replicas.size()), [&] {
    copy_memory(context.memory, replicas);
    support::run_in_parallel(1 + replicas.size(), [&](std::size_t index) {
      if (index == 0) {
        result = run_grid(context, 1);
      } else if (!has_ended) {  // otherwise no block is left to claim
        run_replica(context, replicas[index - 1]);
      }
      has_ended = true;
    });
  });
  context.claimed_blocks = nullptr;
  for (const Replica& replica : replicas) {
    for (std::size_t i = 0; i < replica.observers.size(); ++i)
      context.options.observers[i]->merge(*replica.observers[i]);
  }
  return result;
}

}  // namespace

LaunchResult run_observed(LaunchContext& context, std::uint32_t workers, std::uint64_t& instructions_per_warp) {
  std::vector<Replica> others = split_observers(context, replicas_for(context, workers, instructions_per_warp) - 1);
  LaunchResult result = others.empty() ? run_grid(context, 1) : run_replicas(context, std::move(others));
  instructions_per_warp =
      static_cast<std::uint64_t>(static_cast<double>(result.counters.warp_instructions) / warps_in(context));
  return result;
}

}  // namespace ptxemu::emulator
