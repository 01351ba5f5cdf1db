#include "jobs/init.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <set>

#include "emulator/machine/launch.h"
#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/runnable_module.h"
#include "isa/types.h"
#include "jobs/json.h"
#include "memory/element.h"
#include "memory/generic_addresses.h"
#include "support/diagnostic.h"
#include "support/host_threads.h"
#include "support/input_files.h"
#include "support/progress.h"
#include "verify/coverage.h"
#include "verify/inputs/exploration.h"
#include "verify/inputs/generated_memory.h"
#include "verify/inputs/launch_template.h"
#include "verify/inputs/trial.h"
#include "workload/device.h"
#include "workload/differences.h"
#include "workload/launch_file.h"
#include "workload/modules.h"
#include "workload/workload.h"

namespace ptxemu::jobs {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t candidates = 64;
constexpr std::uint64_t most_work = 300'000;
constexpr std::uint64_t most_buffer_bytes = 64 << 20;

// Any more different results make a launch no better.
constexpr std::size_t enough_results = 200;

// Higher is better, and earlier members count for more.
struct Merit {
  bool runs = false;
  // It changes memory, and not mostly to NaNs or infinities, which hide what went into them.
  bool has_results = false;
  // It is halved for a race, garbage or a negative size.
  double coverage = 0;
  // A few results may be finite by luck.
  bool has_many_results = false;
  bool has_both_signs = false;
  std::size_t different_results = 0;
  bool has_several_warps = false;
  bool has_several_blocks = false;

  auto operator<=>(const Merit&) const = default;
};

struct Candidate {
  verify::LaunchTemplate launch_template;
  InitLaunch launch;
  Merit merit;
};

struct Changes {
  std::uint64_t elements = 0;
  std::uint64_t not_finite = 0;
  std::set<std::uint64_t> values;  // no more than enough
};

Changes changes_between(const workload::Device& untouched, const workload::Device& device) {
  Changes changes;
  const workload::Differences differences(device.arrays(), {}, untouched.arrays(), {});
  for (const auto& [position, array] : differences.arrays()) {
    const memory::ArrayView& contents = array.reference.contents;
    for (std::size_t at = array.differing.find_first(); at < array.differing.size();
         at = array.differing.find_next(at)) {
      ++changes.elements;
      if (changes.values.size() < enough_results) changes.values.insert(contents[at]);
      changes.not_finite += std::isfinite(memory::decode(contents.type, contents[at])) ? 0 : 1;
    }
  }
  return changes;
}

class LaunchFinder {
 public:
  LaunchFinder(const isa::RunnableModule& runnable, isa::FunctionId kernel, const verify::Pins& pins,
               verify::TemplateNames naming)
      : runnable_(runnable),
        kernel_(kernel),
        width_(memory::address_width_of(runnable.module)),
        maker_({{&runnable.module, kernel}}, isa::architecture_for(runnable.module.sm()), width_, pins, 0),
        naming_(std::move(naming)) {}

  Candidate best() const {
    std::vector<Candidate> all(candidates);
    support::Activity trying("trying " + isa::plain_name(runnable_.module.functions[kernel_].name), "launches",
                             candidates);
    support::run_parts(candidates, [&](std::size_t number) {
      all[number] = candidate(number);
      trying.advance();
    });
    return *std::ranges::max_element(all, {}, &Candidate::merit);
  }

 private:
  Candidate candidate(std::uint32_t number) const {
    const verify::Trial trial = maker_.make(std::array{number});
    verify::FirstContents touched(trial.profile, maker_.addresses());
    Candidate result{.launch = {.kernel = runnable_.module.functions[kernel_].name}};
    std::optional<support::Diagnostic>& problem = result.launch.problem;
    try {
      const workload::Workload workload = maker_.workload_of(trial);
      verify::Exploration exploration(workload, runnable_, width_, maker_.uses(), touched);
      exploration.run({.threads = 1, .max_instructions = most_work});
      problem = exploration.device().execution().fault;
    } catch (const support::Error& error) {
      problem = error.diagnostic();
    }
    result.launch_template = verify::template_of(maker_, trial, touched, naming_, number);
    if (!problem && result.launch_template.buffer_bytes > most_buffer_bytes) {
      problem = {.kind = support::ErrorKind::invalid_launch, .message = "its buffers would be very large"};
    }
    if (!problem) rate(result, trial, number);
    return result;
  }

  // Rates a candidate by running the exact text that would be written.
  void rate(Candidate& candidate, const verify::Trial& trial, std::uint32_t number) const {
    std::optional<support::Diagnostic>& problem = candidate.launch.problem;
    try {
      const workload::Workload workload =
          workload::parse_launch_file({.text = verify::launch_file_text("module.ptx", {candidate.launch_template})});
      const auto fault_of = [&](workload::Device& device, emulator::LaunchOptions options, bool sanitize) {
        options.threads = 1;
        options.max_instructions = most_work;
        device.run([&](std::size_t) { return options; }, workload::sanitizing_if(sanitize));
        return device.execution().fault;
      };
      workload::Device device(workload, runnable_, width_);
      workload::Device again(workload, runnable_, width_);
      verify::Coverage coverage;
      if ((problem = fault_of(device, {.observers = {&coverage}}, false))) return;
      candidate.launch.coverage = coverage.report(runnable_, std::array{kernel_}).share();
      const Changes changes = changes_between(again, device);
      const bool usual = !fault_of(again, {}, true) && !trial.negative_counts;
      candidate.merit = {
          .runs = true,
          .has_results = 4 * changes.not_finite < changes.elements || !device.execution().output().empty(),
          .coverage = candidate.launch.coverage * (usual ? 1 : 0.5),
          .has_many_results = changes.elements >= isa::warp_size,
          .has_both_signs = verify::has_both_signs(number),
          .different_results = changes.values.size(),
          .has_several_warps = trial.block.count() > isa::warp_size,
          .has_several_blocks = trial.grid.count() > 1};
    } catch (const support::Error& error) {
      problem = error.diagnostic();
    }
  }

  const isa::RunnableModule& runnable_;
  isa::FunctionId kernel_;
  memory::AddressWidth width_;
  verify::TrialMaker maker_;
  verify::TemplateNames naming_;
};

support::Path output_for(const support::Path& module, const InitOptions& options) {
  support::Path output = options.output.value_or(module.filename().replace_extension(".json"));
  if (!workload::is_launch_file(output)) {
    throw support::Error(support::ErrorKind::usage, fmt::format("'{}' cannot name a launch file", output.string()),
                         "the commands know one by its ending .json");
  }
  if (std::error_code absent; !options.replace && fs::exists(fs::symlink_status(output, absent))) {
    throw support::Error(support::ErrorKind::usage, fmt::format("'{}' exists already", output.string()),
                         "choose another name with -o, or replace it with --force");
  }
  return output;
}

Json launch_json(const InitLaunch& launch) {
  return {{"kernel", launch.kernel}, {"runs", !launch.problem}, {"coverage", launch.coverage}};
}

}  // namespace

InitResult init(const support::Path& module, const InitOptions& options, support::Warnings& warnings) {
  InitResult result{.file = output_for(module, options)};
  const isa::RunnableModule runnable{.module = workload::read_module(module, warnings)};
  workload::require_ptx(runnable.module, "launches are generated from PTX");
  const std::vector<isa::FunctionId> kernels = verify::kernels_chosen(runnable.module, options.pins);
  if (kernels.empty())
    throw support::Error(support::ErrorKind::invalid_launch, module.string() + " has no kernel to launch");
  support::OutputFile file(result.file, std::array{module}, support::FileKind::launch_file);

  support::Activity choosing("drafting", "kernels", kernels.size());
  std::vector<verify::LaunchTemplate> templates;
  for (const isa::FunctionId kernel : kernels) {
    const verify::TemplateNames naming{kernels.size() > 1 ? fmt::format("k{}_", templates.size()) : "",
                                       templates.size()};
    Candidate best = LaunchFinder(runnable, kernel, options.pins, naming).best();
    if (auto problem = best.launch.problem) {
      problem->message = fmt::format("no launch of {} that was tried runs; the one that is written gives: {}",
                                     isa::plain_name(best.launch.kernel), problem->message);
      warnings.push_back(*std::move(problem));
    }
    templates.push_back(std::move(best.launch_template));
    result.launches.push_back(std::move(best.launch));
    choosing.advance();
  }
  const support::Path folder = fs::absolute(result.file).parent_path();
  file.write(verify::launch_file_text(
      support::is_stream(module) ? support::standard_input : fs::proximate(module, folder), templates));
  if (support::is_stream(module)) {
    warnings.push_back({.kind = support::ErrorKind::usage,
                        .message = "the module has no file, so the launch file reads it from standard input",
                        .hint = "pipe it in again, or give --module FILE.ptx"});
  }
  file.commit();
  return result;
}

Json json_of(const InitResult& result) {
  return {{"file", result.file.string()}, {"kernels", list_of(result.launches, launch_json)}};
}

}  // namespace ptxemu::jobs
