#include "verify/inputs/trial_outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

#include "emulator/machine/launch.h"
#include "verify/comparison.h"
#include "verify/inputs/exploration.h"
#include "verify/inputs/generated_memory.h"
#include "verify/inputs/promises.h"
#include "verify/inputs/strays.h"
#include "verify/inputs/undefined_arithmetic.h"
#include "verify/runner.h"
#include "workload/device.h"
#include "workload/differences.h"

namespace ptxemu::verify {
namespace {

// The rewrite may touch twice as many pages as the original, plus this many.
constexpr std::size_t spare_pages = 2048;
// How many times faster instructions run without an observer.
constexpr std::uint64_t unwatched_speedup = 4;
// A comparison costs about this many explorations, and this many more if the sides differ.
constexpr std::uint64_t cost_of_a_comparison = 2;
constexpr std::uint64_t cost_of_a_closer_look = 4;
// Past this many terms, the order of a sum may change it by more than a usual tolerance.
constexpr std::uint64_t longest_short_sum = 600;

// Whether both runs left the same variables, pinned buffers and printed output.
bool are_alike(const workload::Device& original, const workload::Device& rewrite) {
  const std::vector<workload::NamedArray> theirs = rewrite.arrays();
  const auto correspond = [](const workload::NamedArray& a, const workload::NamedArray& b) {
    return a.name == b.name && a.contents.bytes.size() == b.contents.bytes.size();
  };
  return std::ranges::equal(original.arrays(), theirs, correspond) &&
         workload::Differences(original.arrays(), original.execution(), theirs, rewrite.execution()).empty();
}

std::uint64_t longest_sum_in(const Trial& trial, const TrialMaker& maker) {
  std::uint64_t longest = trial.last_clusters ? 0 : trial.grid.count() * trial.block.count() / 8;
  for (std::size_t field = 0; field < trial.fields.size(); ++field) {
    if (maker.slots()[field].is_bound && trial.fields[field] < 1 << 24)
      longest = std::max(longest, trial.fields[field]);
  }
  return longest;
}

Tolerances::Slack slack_for(const Trial& trial, const TrialMaker& maker) {
  const std::uint64_t terms = longest_sum_in(trial, maker);
  return {.ulps = terms > longest_short_sum ? terms / 4 : 0,
          .is_gross = trial.profile.scale == DataProfile::Scale::large};
}

}  // namespace

Trial TrialRunner::fitted(Trial trial) const {
  if (!pair_.criteria.tolerances.any())
    return pair_.criteria.assumes(Promise::finite) ? keeping(Promise::finite, std::move(trial), maker_, {}) : trial;
  using Scale = DataProfile::Scale;
  if (trial.profile.scale == Scale::any)
    trial.profile.scale = longest_sum_in(trial, maker_) > longest_short_sum ? Scale::exact : Scale::near_one;
  trial.profile.finite = true;
  for (std::size_t field = 0; field < trial.fields.size(); ++field) {
    const InferredUse& use = maker_.slots()[field].use();
    Rng rng(trial.profile.seed, field);
    const Scale scale = trial.profile.scale == Scale::large && rng.one_in(3) ? Scale::large : Scale::near_one;
    if (use.kind == InferredUse::Kind::real) trial.fields[field] = make_real_scalar(use, {.scale = scale}, rng);
  }
  return trial;
}

bool TrialRunner::observe(const Trial& trial, emulator::Observer& observer) const {
  const workload::Workload workload = maker_.workload_of(trial);
  FirstContents first(trial.profile, maker_.addresses());
  emulator::LaunchOptions options = repeatable_launch(pair_.architecture, most_work_);
  options.observers = {&observer};
  Exploration original(workload, pair_.original, pair_.width(), maker_.uses(), first);
  original.run(options);
  return !original.device().execution().fault;
}

std::optional<Footprints> TrialRunner::explore(const Trial& trial) const {
  Footprints footprints;
  FootprintWatch watch(maker_.addresses(), maker_.dependences(), footprints);
  return observe(fitted(trial), watch) ? std::optional(std::move(footprints)) : std::nullopt;
}

TrialOutcome TrialRunner::run(const EdgeTrial& edge, bool explains) const {
  if (edge.control) {
    TrialOutcome control = run_as_it_is(fitted(*edge.control), edge, false);
    if (!control.passed()) return {.dropped = support::Diagnostic{}, .work = control.work};
  }
  Trial trial = fitted(edge.trial);
  TrialOutcome outcome = run_as_it_is(trial, edge, explains);
  if (!outcome.verdict || pair_.is_ours()) return outcome;

  // Where the sides agree without a promise, that is the better evidence, so the promises are kept only now.
  Trial kept = trial;
  for (const Promise promise : pair_.criteria.promises)
    kept = keeping(promise, std::move(kept), maker_, outcome.footprints);
  if (kept != trial) {
    const std::uint64_t work = outcome.work;
    outcome = run_as_it_is(kept, edge, explains);
    outcome.work += work;
  }
  // Small arguments may still multiply to a large offset.
  const bool is_far = outcome.verdict && reach_far(outcome.footprints, maker_.addresses());
  if (is_far && pair_.criteria.assumes(Promise::small))
    return {.dropped = outcome.verdict->failure.diagnostic, .work = outcome.work};
  if (!explains || !outcome.blames_rewrite()) return outcome;

  std::string& message = outcome.verdict->failure.diagnostic.message;
  if (!edge.circumstance.empty()) message += fmt::format("; the trial has {}", edge.circumstance);
  std::optional<Promise> needed = is_far ? Promise::small : edge.breaks;
  for (const Promise promise : {Promise::small, Promise::finite, Promise::zeroed_outputs}) {
    const Trial tamed = keeping(promise, kept, maker_, outcome.footprints);
    if (!needed && tamed != kept && run_as_it_is(tamed, edge, false).passed()) needed = promise;
  }
  if (needed) message += accepted_by(*needed);
  return outcome;
}

TrialOutcome TrialRunner::run_as_it_is(const Trial& trial, const EdgeTrial& edge, bool explains) const {
  WorkloadPair workloads{maker_.workload_of(trial)};
  workloads.rewrite = maker_.workload_of_rewrite(workloads.original);
  FirstContents first(trial.profile, maker_.addresses());
  TrialOutcome result;

  FootprintWatch watch_before(maker_.addresses(), maker_.dependences(), result.footprints);
  emulator::LaunchOptions options = repeatable_launch(pair_.architecture, most_work_);
  if (!pair_.is_ours()) options.observers = {&watch_before};
  Exploration original(workloads.original, pair_.original, pair_.width(), maker_.uses(), first);
  original.run(options);
  const workload::Execution& reference = original.device().execution();
  result.work = original.work();
  if ((result.dropped = reference.fault)) return result;
  result.before = original.coverage();
  result.wrote_global_memory = original.wrote_global_memory();

  // These runs find the memory that the rewrite touches. For our own allocation, they settle nearly all trials.
  const std::size_t most_pages = 2 * original.memory().page_count() + spare_pages;
  Footprints after;
  FootprintWatch watch_after(maker_.addresses(), maker_.dependences(), after);
  bool alike = true;
  for (const RunMode& mode : pair_.modes()) {
    workload::Device rewrite(workloads.rewrite, pair_.rewrite, pair_.width(),
                             {.ignore_allocation = mode.as_ordinary_ptx});
    const GeneratedMemory memory(first, rewrite.memory(), most_pages);
    rewrite.run([&](std::size_t index) {
      emulator::LaunchOptions held =
          launch_held_to(pair_.architecture, reference, index, workloads.are_launched_alike());
      if (!mode.as_ordinary_ptx)
        held.observers = {pair_.is_ours() ? static_cast<emulator::Observer*>(&result.after) : &watch_after};
      return held;
    });
    result.work += rewrite.execution().launches.front().counters.warp_instructions / unwatched_speedup;
    alike = !rewrite.execution().fault && memory.holds_the_same_as(original.memory()) &&
            are_alike(original.device(), rewrite);
    if (!alike) break;
  }
  if (alike && pair_.is_ours()) return result;
  if (!alike && !pair_.is_allocation) {
    const bool is_large =
        edge.breaks == Promise::small || trial.last_clusters || reach_far(result.footprints, maker_.addresses());
    UndefinedArithmetic undefined(maker_.dependences(), is_large);
    observe(trial, undefined);
    if (const isa::Instruction* first_undefined = undefined.first()) {
      result.dropped = pair_.original.module.source->diagnose(support::ErrorKind::undefined, first_undefined->span,
                                                              "this divides by zero, or overflows");
      return result;
    }
  }

  for (workload::Buffer& buffer : first.as_buffers(maker_.pointer_names())) {
    workloads.original.buffers.push_back(buffer);
    workloads.rewrite.buffers.push_back(std::move(buffer));
  }
  // In another order, either side may go where it has not been.
  const auto more_memory = [&](memory::DeviceMemory& device) {
    return std::make_shared<GeneratedMemory>(first, device, most_pages);
  };
  support::Warnings none;
  Comparison comparison =
      compare(workloads, pair_,
              {.max_instructions = most_work_,
               .nondeterminism = pair_.is_allocation ? Nondeterminism::none : Nondeterminism::misuse,
               .slack = slack_for(trial, maker_),
               .explains = explains,
               .extra_memory = more_memory},
              none);
  result.work += original.work() *
                 ((pair_.is_ours() ? 0 : cost_of_a_comparison) + (comparison.verdict ? cost_of_a_closer_look : 0));
  if ((result.dropped = comparison.before.execution.fault)) return result;
  result.after.add(comparison.after.coverage);
  result.is_sound = comparison.before.execution.findings.empty();
  result.verdict = std::move(comparison.verdict);
  result.fusion = comparison.fusion;

  const bool has_usual_buffers =
      !trial.negative_counts && trial.second_fields.empty() && !trial.last_clusters && !edge.breaks;
  if (!result.blames_rewrite() && result.is_sound && result.wrote_global_memory && has_usual_buffers &&
      pair_.needs(Check::sanitizer)) {
    const auto explore_other = [this](const Trial& other) { return explore(other); };
    keep_worse(result.verdict, judge_strays({maker_, trial, result.footprints, after, original.memory(), explore_other},
                                            pair_.rewrite));
  }
  if (result.verdict) result.arguments = maker_.describe_arguments(workloads.original);
  return result;
}

}  // namespace ptxemu::verify
