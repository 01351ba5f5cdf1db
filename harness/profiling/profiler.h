// Profiling any number of launches, of kernels from any number of modules.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "emulator/observer.h"
#include "harness/execution/device.h"
#include "harness/files.h"
#include "harness/input/gpu_choice.h"
#include "traces/filter.h"
#include "traces/profile/profile.h"

namespace ptxemu::harness {

class Profiler {
 public:
  // Of the filter it heeds the blocks and warps.
  explicit Profiler(GpuChoice gpu = {}, traces::Filter filter = {});
  ~Profiler();

  // The observer for one launch of an allocated kernel. The code need not outlive that launch. Throws isa::Error.
  emulator::Observer& watch(const Code& code, isa::FunctionId kernel);
  // All that it has seen so far. It may go on watching afterwards.
  traces::Profile finish();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

// These throw isa::Error. The name picks the format: .html, .csv or .json.
void check_profile_name(const Path& output);
std::string format_profile(const traces::Profile& profile, const Path& output);
void write_profile(const traces::Profile& profile, const Path& output, std::span<const Path> inputs);

}  // namespace ptxemu::harness
