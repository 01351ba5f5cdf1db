// What a Module holds.
#pragma once

#include <vector>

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

workload::AllocationOptions job_options(const AllocateOptions& options);

}  // namespace ptxemu::api
