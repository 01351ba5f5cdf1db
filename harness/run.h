// The job `run`: run a workload's kernels, and check what it expects.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "harness/execution/allocation.h"
#include "harness/execution/buffer_files.h"
#include "harness/execution/device.h"
#include "harness/input/gpu_choice.h"
#include "harness/input/workload.h"
#include "harness/outcome.h"

namespace ptxemu::harness {

struct RunOptions {
  GpuChoice architecture;
  // Host threads; 0 for all cores.
  std::uint32_t threads = 0;
  // Of one launch, in warp instructions.
  std::optional<std::uint64_t> max_instructions;
  AllocationOptions allocation;
  // The directory that gets the buffers.
  std::optional<Path> save;
  // Also fault on races, and on uses of values that were never written.
  bool sanitize = false;

  // Every file that a job on this workload reads, which no output may replace.
  std::vector<Path> inputs(const Workload& workload) const;
  // Throws isa::Error.
  BufferFiles buffer_files(const Workload& workload) const { return {save, workload, inputs(workload)}; }
  emulator::LaunchOptions launch_options(const isa::Architecture& gpu) const {
    return {.architecture = &gpu, .threads = threads, .max_instructions = max_instructions, .sanitize = sanitize};
  }
};

struct RunResult {
  Execution execution;
  std::size_t expectations = 0;
  std::optional<Failure> failure;
};

// The workload's module, allocated if there is a cap. These throw isa::Error.
Code code_to_run(const Workload& workload, const RunOptions& options, Warnings& warnings);
RunResult run(const Workload& workload, const RunOptions& options, Warnings& warnings);
// The same for code that is ready, and launches that follow `plan`. A kernel that is interrupted counts as one that
// faulted, so that what it printed and what observers saw of it can be reported.
RunResult run(const Workload& workload, const Code& code, const Device::Plan& plan, const BufferFiles& files,
              Warnings& warnings);

}  // namespace ptxemu::harness
