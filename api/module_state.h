// What a Module holds, and the work on it that a Device shares.
#pragma once

#include <vector>

#include "api/binding.h"
#include "isa/runnable_module.h"
#include "ptxemu/ptxemu.h"
#include "support/diagnostic.h"
#include "traces/register_file_model.h"
#include "workload/allocation.h"
#include "workload/gpu_choice.h"

namespace ptxemu::api {

struct ModuleState {
  isa::RunnableModule runnable;
  workload::GpuChoice choice;
  support::Warnings warnings;

  const traces::Gpu& gpu() const { return choice.for_target(runnable.module.sm()); }
};

// These throw support::Error.
workload::AllocationOptions job_options(const AllocateOptions& options);
RunResult run_on(workload::Device& device, const ModuleState& module, const Binding& binding,
                 const std::vector<Launch>& launches, const RunOptions& options);
Verdict judge(const ModuleState& original, const ModuleState& rewrite, const std::vector<Launch>& launches,
              const VerifyOptions& options, const KeptBuffers* kept);

}  // namespace ptxemu::api
