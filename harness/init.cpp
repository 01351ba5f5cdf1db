#include "harness/init.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <tuple>

#include "harness/input/input_files.h"
#include "harness/input/launch_file.h"
#include "harness/input/modules.h"
#include "harness/parallel.h"
#include "harness/progress.h"
#include "harness/verify/trials/draft.h"
#include "harness/verify/trials/exploration.h"

namespace ptxemu::harness {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t candidates = 64;
constexpr std::uint64_t most_work = 300'000;
constexpr std::uint64_t most_buffer_bytes = 64 << 20;

struct Candidate {
  Draft draft;
  DraftedLaunch launch;
  // Higher is better: whether it runs; its coverage, halved for a race or garbage; whether it has several warps.
  std::tuple<bool, double, bool> merit;
};

class LaunchFinder {
 public:
  LaunchFinder(const Code& code, isa::FunctionId kernel, const Pins& pins, DraftPlace place)
      : code_(code),
        kernel_(kernel),
        width_(memory::address_width_of(code.module)),
        maker_({{&code.module, kernel}}, isa::architecture_for(code.module.sm()), width_, pins, 0),
        place_(std::move(place)) {}

  Candidate best() const {
    std::vector<Candidate> all(candidates);
    Activity trying("trying " + plain_name(code_.module.functions[kernel_].name), "launches", candidates);
    run_parts(candidates, [&](std::size_t number) {
      all[number] = candidate(number);
      trying.advance();
    });
    return *std::ranges::max_element(all, {}, &Candidate::merit);
  }

 private:
  Candidate candidate(std::uint32_t number) const {
    const Trial trial = maker_.make({number});
    FirstContents touched(trial.flavour, maker_.addresses());
    Candidate result{.launch = {.kernel = code_.module.functions[kernel_].name}};
    std::optional<isa::Diagnostic>& problem = result.launch.problem;
    try {
      const Workload workload = maker_.workload_of(trial);
      Exploration exploration(workload, code_, width_, maker_.uses(), touched);
      exploration.run({.threads = 1, .max_instructions = most_work});
      problem = exploration.device().execution().fault;
    } catch (const isa::Error& error) {
      problem = error.diagnostic();
    }
    result.draft = draft_of(maker_, trial, touched, place_, number);
    if (!problem && result.draft.buffer_bytes > most_buffer_bytes) {
      problem = {.kind = isa::ErrorKind::invalid_launch, .message = "its buffers would be very large"};
    }
    if (!problem) rate(result, trial);
    return result;
  }

  // It runs the very text that would be written.
  void rate(Candidate& candidate, const Trial& trial) const {
    std::optional<isa::Diagnostic>& problem = candidate.launch.problem;
    try {
      const Workload workload = parse_launch_file({.text = launch_file_text("module.ptx", {candidate.draft})});
      const auto fault_of = [&](emulator::LaunchOptions options) {
        Device device(workload, code_, width_);
        options.threads = 1;
        options.max_instructions = most_work;
        device.run([&](std::size_t) { return options; });
        return device.execution().fault;
      };
      Coverage coverage;
      if ((problem = fault_of({.observers = {&coverage}}))) return;
      candidate.launch.coverage = coverage.report(code_, std::array{kernel_}).share();
      const bool clean = !fault_of({.sanitize = true});
      const bool usual = clean && !trial.negative_counts;
      candidate.merit = {true, candidate.launch.coverage * (usual ? 1 : 0.5), trial.block.count() > isa::warp_size};
    } catch (const isa::Error& error) {
      problem = error.diagnostic();
    }
  }

  const Code& code_;
  isa::FunctionId kernel_;
  memory::AddressWidth width_;
  TrialMaker maker_;
  DraftPlace place_;
};

Path output_for(const Path& module, const InitOptions& options) {
  Path output = options.output.value_or(module.filename().replace_extension(".json"));
  if (!boost::iends_with(output.string(), ".json")) {
    throw isa::Error(isa::ErrorKind::usage, fmt::format("'{}' cannot name a launch file", output.string()),
                     "the commands know one by its ending .json");
  }
  if (std::error_code absent; !options.replace && fs::exists(fs::symlink_status(output, absent))) {
    throw isa::Error(isa::ErrorKind::usage, fmt::format("'{}' exists already", output.string()),
                     "choose another name with -o, or replace it with --force");
  }
  return output;
}

}  // namespace

InitResult init(const Path& module, const InitOptions& options, Warnings& warnings) {
  InitResult result{.file = output_for(module, options)};
  const Code code{.module = read_module(module, warnings)};
  const std::vector<isa::FunctionId> kernels = kernels_chosen(code.module, options.pins);
  if (kernels.empty()) throw isa::Error(isa::ErrorKind::invalid_launch, module.string() + " has no kernel to launch");
  OutputFile file(result.file, std::array{module});

  Activity drafting("drafting", "kernels", kernels.size());
  std::vector<Draft> drafts;
  for (const isa::FunctionId kernel : kernels) {
    const DraftPlace place{kernels.size() > 1 ? fmt::format("k{}_", drafts.size()) : "", drafts.size()};
    Candidate best = LaunchFinder(code, kernel, options.pins, place).best();
    if (auto problem = best.launch.problem) {
      problem->message = fmt::format("no launch of {} that was tried runs; the one that is written gives: {}",
                                     plain_name(best.launch.kernel), problem->message);
      warnings.push_back(*std::move(problem));
    }
    drafts.push_back(std::move(best.draft));
    result.launches.push_back(std::move(best.launch));
    drafting.advance();
  }
  const Path folder = fs::absolute(result.file).parent_path();
  file.write(launch_file_text(is_stream(module) ? standard_input : fs::proximate(module, folder), drafts));
  if (is_stream(module)) {
    warnings.push_back({.kind = isa::ErrorKind::usage,
                        .message = "the module has no file, so the launch file reads it from standard input",
                        .hint = "pipe it in again, or give --module FILE.ptx"});
  }
  file.commit();
  return result;
}

}  // namespace ptxemu::harness
