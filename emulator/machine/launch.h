// The inputs, options and results of a launch.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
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
  // The cluster's shape in blocks. If it is absent, the kernel's .reqnctapercluster decides.
  std::optional<isa::Dim3> cluster;
  // Whether the grid may synchronise as a whole.
  bool cooperative = true;
  // Whether it is a dependent launch, which a GPU may start before the one before it has ended.
  bool overlaps_previous = false;
  // The emulator fills these in for machine code.
  std::vector<std::vector<std::byte>> constant_banks;
};

// Which of a block's ready warps run next. A kernel without races gives the same results under all of these.
enum class Schedule : std::uint8_t {
  // All warps that are at the earliest instruction run together.
  in_step,
  // One warp runs alone until it has to wait.
  lowest_warp_first,
  highest_warp_first,
};

// The progress of one launch, which any host thread may read while it runs. The scheduler keeps its own counts here, so
// watching costs nothing.
struct LaunchProgress {
  std::atomic<std::uint64_t> started_clusters = 0;
  std::atomic<std::uint64_t> finished_clusters = 0;
  std::atomic<std::uint64_t> blocks_per_cluster = 1;
  // This count lags a little.
  std::atomic<std::uint64_t> warp_instructions = 0;
};

struct LaunchOptions {
  // Null selects the architecture that the module targets.
  const isa::Architecture* architecture = nullptr;
  // The number of host threads, or 0 for all cores. With one thread, every kernel is deterministic.
  std::uint32_t threads = 0;
  Schedule schedule = Schedule::in_step;
  // If set, clusters start in reverse order. This many of the last clusters are skipped at first, and start at the end.
  std::optional<std::uint64_t> backwards_skipping;
  // Run only this many clusters, the first to start, and leave out the rest of the grid.
  std::optional<std::uint64_t> most_clusters;
  // Fault after this many warp instructions.
  std::optional<std::uint64_t> max_instructions;
  // Overrides the kernel's own occupancy, so that two versions of a kernel see the same %warpid.
  std::optional<std::uint32_t> blocks_per_sm;
  // Picks what registers, local and shared memory hold before they are written.
  std::uint64_t garbage_seed = 0;
  // Refill that storage for every block, instead of leaving the previous block's values there.
  bool fresh_garbage = false;
  std::vector<Observer*> observers;
  // Setting this flag soon ends the launch with the fault `interrupted`.
  const std::atomic<bool>* stop = nullptr;
  // Each launch needs a fresh LaunchProgress.
  LaunchProgress* progress = nullptr;
};

// Bytes accessed, summed over all threads. The load and store totals include the spills.
struct Traffic {
  std::uint64_t load_bytes = 0;
  std::uint64_t store_bytes = 0;
  std::uint64_t spill_load_bytes = 0;
  std::uint64_t spill_store_bytes = 0;

  Traffic& operator+=(const Traffic& other);
};

struct Counters {
  // An instruction counts for every lane that reaches it, even if its guard is false.
  std::uint64_t warp_instructions = 0;
  std::uint64_t thread_instructions = 0;
  Traffic local;
  Traffic shared;
  // Machine code's accesses to local memory through generic addresses. `local` then has only LDL and STL.
  Traffic generic_local;

  Counters& operator+=(const Counters& other);
};

// What one call of printf wrote.
struct PrintedText {
  std::uint64_t block = 0;   // linear index
  std::uint32_t thread = 0;  // linear index in the block
  std::string text;
};

// For each opcode, how many threads ran it with a true guard.
using OpcodeCounts = std::map<std::string, std::uint64_t, std::less<>>;

struct LaunchResult {
  Counters counters;
  OpcodeCounts opcodes;
  std::vector<std::uint64_t> tallies;  // see DecodedInstruction::tally
  double seconds = 0;                  // execution time only
  std::uint32_t blocks_per_sm = 0;
  // In block order, and within a block in the order printed.
  std::vector<PrintedText> output;
  // The first fault of the lowest block that had one. Its location refers to the text of the module that ran.
  std::optional<support::Diagnostic> fault;
  // The instruction that faulted, in that module.
  const isa::Instruction* faulting_instruction = nullptr;
};

}  // namespace ptxemu::emulator
