#include "verify/sides.h"

#include <utility>

#include "verify/closeness.h"

namespace ptxemu::verify {
namespace {

// No two numbers are this close. PTX leaves a NaN's bits open, and they change as ptxas moves signs and swaps operands.
constexpr memory::Tolerance only_nans{.absolute = -1};

}  // namespace

Sides::Sides(Runner& runner, Options options)
    : runner_(runner), options_(std::move(options)), reference_(runner.original({})) {}

const Run& Sides::run_reference(const Watchers& watchers) {
  emulator::LaunchOptions launch = repeatable_launch(options_.architecture, options_.max_instructions);
  launch.observers = watchers.observers;
  reference_->execute([&](std::size_t) { return launch; }, watchers.sanitizing);
  return *reference_;
}

void Sides::fuse_original(Fusion fusion) {
  fusion_ = fusion;
  fused_ = run_original({});
}

std::unique_ptr<Run> Sides::run_original(Conditions conditions, const Watchers& watchers) {
  if (conditions.arithmetic.fusion == Fusion::none) conditions.arithmetic.fusion = fusion_;
  std::unique_ptr<Run> run = runner_.original(conditions);
  execute(*run, conditions, watchers, true);
  return run;
}

std::unique_ptr<Run> Sides::run_rewrite(const RunMode& mode, const Conditions& conditions, const Watchers& watchers) {
  std::unique_ptr<Run> run = runner_.rewrite(mode, conditions);
  execute_rewrite(*run, conditions, watchers);
  return run;
}

void Sides::execute_rewrite(Run& run, const Conditions& conditions, const Watchers& watchers) const {
  execute(run, conditions, watchers, runner_.are_launched_alike());
}

void Sides::execute(Run& run, const Conditions& conditions, const Watchers& watchers, bool is_launched_alike) const {
  const auto plan = [&](std::size_t index) {
    emulator::LaunchOptions launch =
        launch_held_to(options_.architecture, reference_->execution(), index, is_launched_alike);
    launch.schedule = conditions.schedule;
    launch.garbage_seed = conditions.garbage_seed;
    launch.backwards_skipping = conditions.backwards_skipping;
    launch.observers = watchers.observers;
    return launch;
  };
  run.execute(plan, watchers.sanitizing);
}

const workload::Execution& Sides::sanitized_original() {
  if (!sanitized_)
    sanitized_ = run_original({}, {.sanitizing = {{.faults = false, .strong_accesses = true}}})->execution();
  return *sanitized_;
}

workload::Differences Sides::differences(const Run& original, const Run& other) {
  using Printing = workload::Differences::Printing;
  workload::Differences result(original.arrays(), original.execution(), runner_.counterparts(original, other),
                               other.execution(),
                               runner_.are_launched_alike() ? Printing::by_thread : Printing::as_a_whole);
  if (result.arrays().empty()) return result;
  const bool is_compiled = original.runnable().module.is_machine_code != other.runnable().module.is_machine_code;
  if (!is_compiled && !options_.tolerances.any()) return result;
  if (!stored_) run_original({}, {.observers = {&stored_.emplace()}});
  if (options_.tolerances.any()) excuse_within(options_.tolerances, *stored_, result);
  if (is_compiled) excuse_within({.floats = only_nans}, *stored_, result);
  return result;
}

}  // namespace ptxemu::verify
