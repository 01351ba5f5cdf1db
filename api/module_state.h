// What a Module holds.
#pragma once

#include <vector>

#include "harness/execution/allocation.h"
#include "harness/execution/device.h"
#include "harness/input/gpu_choice.h"
#include "harness/outcome.h"
#include "ptxemu/ptxemu.h"

namespace ptxemu::api {

struct ModuleState {
  harness::Code code;
  harness::GpuChoice choice;
  harness::Warnings warnings;

  const traces::Gpu& gpu() const { return choice.for_target(code.module.sm()); }
};

harness::AllocationOptions to_harness(const AllocateOptions& options);

}  // namespace ptxemu::api
