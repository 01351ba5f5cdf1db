// Profiling any number of launches, of kernels from any number of modules.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "emulator/machine/observer.h"
#include "isa/runnable_module.h"
#include "support/files.h"
#include "traces/filter.h"
#include "traces/profile/profile.h"
#include "traces/register_file_model.h"

namespace ptxemu::traces {

class Profiler {
 public:
  // It uses only the filter's blocks and warps.
  explicit Profiler(Filter filter = {});
  ~Profiler();

  // The observer for one launch of an allocated kernel. The code need not outlive that launch. Throws support::Error.
  emulator::Observer& watch(const isa::RunnableModule& code, isa::FunctionId kernel, const Gpu& gpu);
  // The profile of all launches so far. It may go on watching afterwards.
  Profile finish();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

// These throw support::Error. The name picks the format: .html, .csv or .json.
void check_profile_name(const support::Path& output);
std::string format_profile(const Profile& profile, const support::Path& output);
void write_profile(const Profile& profile, const support::Path& output, std::span<const support::Path> inputs);

}  // namespace ptxemu::traces
