// A launch: what goes in, and what comes out.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/architecture.h"
#include "isa/module.h"
#include "support/diagnostic.h"

namespace ptxemu::emulator {

class Observer;

struct Launch {
  isa::FunctionId kernel = 0;
  isa::Dim3 grid;
  isa::Dim3 block;
  std::uint64_t dynamic_shared = 0;
  // The bytes of each parameter.
  std::vector<std::vector<std::byte>> arguments;
  // In blocks. Without it, the kernel's .reqnctapercluster decides.
  std::optional<isa::Dim3> cluster;
};

// Which of a block's ready warps run next. A kernel without races gives the same results under all of these.
enum class Schedule : std::uint8_t {
  // All that wait at the earliest instruction.
  in_step,
  // One alone, until it has to wait.
  lowest_warp_first,
  highest_warp_first,
};

// How far one launch has got. Any thread may read it meanwhile. The scheduler keeps its own counts here, so watching
// costs nothing.
struct LaunchProgress {
  std::atomic<std::uint64_t> started_clusters = 0;
  std::atomic<std::uint64_t> finished_clusters = 0;
  std::atomic<std::uint64_t> blocks_per_cluster = 1;
  // It lags behind a little.
  std::atomic<std::uint64_t> warp_instructions = 0;
};

struct LaunchOptions {
  // Null for the one that the module targets.
  const isa::Architecture* architecture = nullptr;
  // Host threads; 0 for all cores. On one, every kernel is repeatable.
  std::uint32_t threads = 0;
  Schedule schedule = Schedule::in_step;
  // Start clusters from the last to the first. So many of the last are skipped, and come at the end.
  std::optional<std::uint64_t> backwards_skipping;
  // Fault after this many warp instructions.
  std::optional<std::uint64_t> max_instructions;
  // In place of the kernel's own occupancy, so that two versions of it see the same %warpid.
  std::optional<std::uint32_t> blocks_per_sm;
  // Picks what registers, local and shared memory hold before they are written.
  std::uint64_t garbage_seed = 0;
  // Refill them for every block, instead of leaving an earlier block's values there.
  bool fresh_garbage = false;
  std::vector<Observer*> observers;
  // Once it is set, the launch soon ends with the fault `interrupted`.
  const std::atomic<bool>* stop = nullptr;
  // A fresh one for each launch.
  LaunchProgress* progress = nullptr;
};

// Summed over the threads that executed the accesses. The first two include the last two.
struct Traffic {
  std::uint64_t load_bytes = 0;
  std::uint64_t store_bytes = 0;
  std::uint64_t spill_load_bytes = 0;
  std::uint64_t spill_store_bytes = 0;

  Traffic& operator+=(const Traffic& other);
};

struct Counters {
  // A lane counts where it reaches an instruction, whatever its guard.
  std::uint64_t warp_instructions = 0;
  std::uint64_t thread_instructions = 0;
  Traffic local;
  Traffic shared;

  Counters& operator+=(const Counters& other);
};

// What one call of printf wrote.
struct PrintedText {
  std::uint64_t block = 0;   // linear index
  std::uint32_t thread = 0;  // linear index in the block
  std::string text;
};

struct LaunchResult {
  Counters counters;
  double seconds = 0;  // of executing alone
  std::uint32_t blocks_per_sm = 0;
  // In block order, and within a block in the order printed.
  std::vector<PrintedText> output;
  // The first fault of the lowest block that had one. Its place is in the text of the module that ran.
  std::optional<support::Diagnostic> fault;
  // The instruction that faulted, in that module.
  const isa::Instruction* faulting_instruction = nullptr;
};

}  // namespace ptxemu::emulator
