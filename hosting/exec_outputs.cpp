#include "hosting/exec_outputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <span>
#include <system_error>

#include "isa/architecture.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "traces/profile/profiler.h"
#include "workload/gpu_choice.h"
#include "workload/modules.h"

namespace ptxemu::hosting {
namespace {

namespace fs = std::filesystem;

// The directory of --trace or --capture, and those in it that jobs write to.
std::vector<support::Path> output_folders_in(const support::Path& directory) {
  std::vector<support::Path> folders{directory};
  std::error_code unreadable;
  for (const support::Path& entry : fs::directory_iterator(directory, unreadable)) {
    const std::string name = entry.filename();
    if (name == "data") folders.push_back(entry);
    if (name.starts_with("process-")) folders.insert(folders.end(), {entry, entry / "data"});
  }
  return folders;
}

// The launches are not known in advance, so any file that is named like a launch's output counts as one.
void prepare_directory(const support::Path& directory, std::initializer_list<std::string_view> prefixes,
                       std::span<const support::Path> inputs, support::Warnings& warnings) {
  support::make_directory(directory);
  if (fs::is_empty(directory)) return;
  for (const support::Path& folder : output_folders_in(directory)) {
    std::error_code absent;
    for (const support::Path& file : fs::directory_iterator(folder, absent)) {
      const auto begins_it = [name = file.filename().string()](auto prefix) { return name.starts_with(prefix); };
      if (std::ranges::any_of(prefixes, begins_it)) support::refuse_to_overwrite(file, inputs);
    }
  }
  warnings.push_back({support::ErrorKind::usage, fmt::format("'{}' is not empty", directory.string()),
                      "this run replaces files of the same names, and leaves the others beside its own"});
}

}  // namespace

void prepare_outputs(ExecSettings& settings, std::vector<support::Path> inputs, support::Warnings& warnings) {
  for (std::optional<support::Path>* output : {&settings.trace, &settings.capture, &settings.profile}) {
    if (*output) *output = fs::absolute(**output);
  }
  if (settings.gpu.file()) {
    const std::uint32_t sm = settings.gpu.for_target(workload::default_hosted_sm).architecture.sm;
    settings.gpu = workload::GpuChoice(&isa::architecture_for(sm), fs::absolute(*settings.gpu.file()));
    inputs.push_back(*settings.gpu.file());
  }
  if (settings.profile) {
    traces::check_profile_name(*settings.profile);
    const support::OutputFile trial(*settings.profile, inputs, support::FileKind::profile);
  }
  if (settings.trace) prepare_directory(*settings.trace, {"registers-", "memory-"}, inputs, warnings);
  if (settings.capture) prepare_directory(*settings.capture, {"launch-"}, inputs, warnings);
}

void remove_drafts_of(const ProcessReport& process, const ExecSettings& settings) {
  for (const std::optional<support::Path>& directory : {settings.trace, settings.capture}) {
    if (!directory) continue;
    for (const support::Path& folder : output_folders_in(*directory))
      support::remove_drafts(folder, process.process_id);
  }
  if (std::error_code unknown; settings.profile) {
    support::remove_drafts(fs::weakly_canonical(*settings.profile, unknown).parent_path(), process.process_id);
  }
}

}  // namespace ptxemu::hosting
