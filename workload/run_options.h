// The options for running a workload.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "emulator/machine/launch.h"
#include "isa/architecture.h"
#include "isa/runnable_module.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "workload/allocation.h"
#include "workload/buffer_files.h"
#include "workload/gpu_choice.h"
#include "workload/workload.h"

namespace ptxemu::workload {

struct RunOptions {
  GpuChoice architecture;
  // Host threads; 0 for all cores.
  std::uint32_t threads = 0;
  // The limit on one launch, in warp instructions.
  std::optional<std::uint64_t> max_instructions;
  AllocationOptions allocation;
  // The directory that the buffers are saved to.
  std::optional<support::Path> save;
  // Also fault on races, and on uses of values that were never written.
  bool sanitize = false;

  // Every file that a job on this workload reads, which no output may replace.
  std::vector<support::Path> inputs(const Workload& workload) const;
  // Throws support::Error.
  BufferFiles buffer_files(const Workload& workload) const { return {save, workload, inputs(workload)}; }
  emulator::LaunchOptions launch_options(const isa::Architecture& gpu) const {
    return {.architecture = &gpu, .threads = threads, .max_instructions = max_instructions};
  }
};

// The workload's module. Of machine code, only the kernels that it launches are disassembled. Throws support::Error.
isa::Module read_launched(const Workload& workload, const GpuChoice& gpu, support::Warnings& warnings);
// The same, allocated if that is asked for. Throws support::Error.
isa::RunnableModule module_to_run(const Workload& workload, const RunOptions& options, support::Warnings& warnings);

}  // namespace ptxemu::workload
