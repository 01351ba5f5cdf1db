// What a Module holds.
#pragma once

#include <vector>

#include "ptxemu/ptxemu.h"
#include "workload/allocation.h"
#include "workload/device.h"
#include "workload/gpu_choice.h"
#include "workload/outcome.h"

namespace ptxemu::api {

struct ModuleState {
  isa::RunnableModule code;
  workload::GpuChoice choice;
  support::Warnings warnings;

  const traces::Gpu& gpu() const { return choice.for_target(code.module.sm()); }
};

workload::AllocationOptions job_options(const AllocateOptions& options);

}  // namespace ptxemu::api
