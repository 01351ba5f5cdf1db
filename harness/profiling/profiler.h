// Profiling any number of launches, of kernels from any number of modules.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "emulator/observer.h"
#include "harness/execution/device.h"
#include "harness/files.h"
#include "traces/profile/profile.h"

namespace ptxemu::harness {

class Profiler {
 public:
  Profiler();
  ~Profiler();

  // The observer for one launch of an allocated kernel. The code need not outlive that launch. Throws isa::Error.
  emulator::Observer& watch(const Code& code, isa::FunctionId kernel);
  // All that it has seen so far.
  traces::Profile finish() const;

 private:
  struct Kernel;

  std::vector<std::unique_ptr<Kernel>> kernels_;
};

// These throw isa::Error. The name picks the format: .html, .csv or .json.
void check_profile_name(const Path& output);
void write_profile(const traces::Profile& profile, const Path& output, std::span<const Path> inputs);

}  // namespace ptxemu::harness
