// Gives each kernel a recorder, and turns their profiles into a file.
#include "harness/profiling/profiler.h"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <map>
#include <utility>

#include "harness/input/input_files.h"
#include "harness/input/modules.h"
#include "harness/profiling/listings.h"
#include "traces/profile/formats.h"
#include "traces/profile/recorder.h"

namespace ptxemu::harness {
namespace {

using Format = std::string (*)(const traces::Profile&);

Format format_of(const Path& output) {
  if (boost::iends_with(output.string(), ".html")) return traces::to_page;
  if (boost::iends_with(output.string(), ".csv")) return traces::to_csv;
  if (boost::iends_with(output.string(), ".json")) return traces::to_json;
  throw isa::Error(isa::ErrorKind::usage, fmt::format("cannot tell the profile's format from '{}'", output.string()),
                   "the name must end in .html, .csv or .json");
}

}  // namespace

struct Profiler::State {
  struct Kernel {
    std::string module;
    std::unique_ptr<traces::ProfileRecorder> recorder;
  };

  GpuChoice gpu;
  traces::Filter filter;
  Lister lister;
  std::vector<Kernel> kernels;
  // Holding a module's text keeps its address from passing to another.
  std::map<std::pair<std::shared_ptr<const isa::Source>, isa::FunctionId>, traces::ProfileRecorder*> recorders;
};

Profiler::Profiler(GpuChoice gpu, traces::Filter filter)
    : state_(std::make_unique<State>(State{.gpu = std::move(gpu), .filter = std::move(filter)})) {}

Profiler::~Profiler() = default;

emulator::Observer& Profiler::watch(const Code& code, isa::FunctionId kernel) {
  traces::ProfileRecorder*& recorder = state_->recorders[{code.module.source, kernel}];
  if (recorder == nullptr) {
    const traces::RegisterFileModel& model = state_->gpu.for_target(code.module.sm()).register_file;
    state_->kernels.push_back({(code.allocated_from ? code.allocated_from : code.module.source)->file,
                               std::make_unique<traces::ProfileRecorder>(code.module, state_->lister.list(code, kernel),
                                                                         model, state_->filter)});
    recorder = state_->kernels.back().recorder.get();
  }
  return *recorder;
}

traces::Profile Profiler::finish() {
  traces::Profile profile;
  for (const auto& [module, recorder] : state_->kernels) {
    if (!recorder->has_launches()) continue;
    traces::KernelProfile& kernel = profile.kernels.emplace_back(recorder->profile());
    kernel.name = plain_name(kernel.kernel);
    kernel.module = module;
    quote_source(kernel.source_lines, is_stream(module) ? Path() : Path(module).parent_path());
  }
  return profile;
}

void check_profile_name(const Path& output) { format_of(output); }

std::string format_profile(const traces::Profile& profile, const Path& output) { return format_of(output)(profile); }

void write_profile(const traces::Profile& profile, const Path& output, std::span<const Path> inputs) {
  OutputFile file(output, inputs);
  file.write(format_profile(profile, output));
  file.commit();
}

}  // namespace ptxemu::harness
