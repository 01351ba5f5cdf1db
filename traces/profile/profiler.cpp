// Gives each kernel a recorder, and turns their profiles into a file.
#include "traces/profile/profiler.h"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <map>
#include <utility>

#include "isa/mangled_names.h"
#include "support/input_files.h"
#include "traces/profile/formats.h"
#include "traces/profile/lister.h"
#include "traces/profile/recorder.h"

namespace ptxemu::traces {
namespace {

using Format = std::string (*)(const Profile&);

Format format_of(const support::Path& output) {
  if (boost::iends_with(output.string(), ".html")) return to_page;
  if (boost::iends_with(output.string(), ".csv")) return to_csv;
  if (boost::iends_with(output.string(), ".json")) return to_json;
  throw support::Error(support::ErrorKind::usage,
                       fmt::format("cannot tell the profile's format from '{}'", output.string()),
                       "the name must end in .html, .csv or .json");
}

}  // namespace

struct Profiler::State {
  struct Kernel {
    std::string module;
    std::unique_ptr<ProfileRecorder> recorder;
  };

  Filter filter;
  Lister lister;
  std::vector<Kernel> kernels;
  // The key owns the module's text, so that no later module can get the same address.
  std::map<std::pair<std::shared_ptr<const support::Source>, isa::FunctionId>, ProfileRecorder*> recorders;
};

Profiler::Profiler(Filter filter) : state_(std::make_unique<State>(State{.filter = std::move(filter)})) {}

Profiler::~Profiler() = default;

emulator::Observer& Profiler::watch(const isa::RunnableModule& code, isa::FunctionId kernel, const Gpu& gpu) {
  ProfileRecorder*& recorder = state_->recorders[{code.module.source, kernel}];
  if (recorder == nullptr) {
    state_->kernels.push_back({(code.input() ? code.input() : code.module.source)->file,
                               std::make_unique<ProfileRecorder>(code.module, state_->lister.list(code, kernel),
                                                                 gpu.register_file, state_->filter)});
    recorder = state_->kernels.back().recorder.get();
  }
  return *recorder;
}

Profile Profiler::finish() {
  Profile profile;
  for (const auto& [module, recorder] : state_->kernels) {
    if (!recorder->has_launches()) continue;
    KernelProfile& kernel = profile.kernels.emplace_back(recorder->profile());
    kernel.name = isa::plain_name(kernel.kernel);
    kernel.module = module;
    quote_source(kernel.source_lines,
                 support::is_stream(module) ? support::Path() : support::Path(module).parent_path());
  }
  return profile;
}

void check_profile_name(const support::Path& output) { format_of(output); }

std::string format_profile(const Profile& profile, const support::Path& output) { return format_of(output)(profile); }

void write_profile(const Profile& profile, const support::Path& output, std::span<const support::Path> inputs) {
  support::OutputFile file(output, inputs, support::FileKind::profile);
  file.write(format_profile(profile, output));
  file.commit();
}

}  // namespace ptxemu::traces
