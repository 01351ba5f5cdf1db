#include "verify/judge.h"

#include <fmt/core.h>

#include <bit>
#include <string>
#include <string_view>
#include <utility>

#include "emulator/machine/access.h"
#include "emulator/machine/lanes.h"
#include "emulator/machine/launch.h"
#include "emulator/machine/observer.h"
#include "support/diagnostic.h"
#include "support/host_threads.h"
#include "verify/module_pair.h"
#include "workload/device.h"
#include "workload/outcome.h"

namespace ptxemu::verify {

namespace {

using workload::Differences;
using workload::Failure;
using workload::Status;

// Where the sides differ, the original is rerun with other garbage seeds. An element that depends on one bit of garbage
// stays the same in half of the reruns, so once any element has changed, the rest must stay the same for many more.
constexpr std::uint64_t reruns_if_steady = 8;
constexpr std::uint64_t reruns_if_changing = 40;

// No schedule changes the order of one warp's atomics, though a correct rewrite may.
class AtomicsWatch : public emulator::Observer {
 public:
  emulator::Interests interests() const override { return {.instructions = false, .accesses = true}; }

  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override {
    if (access.access != emulator::Access::atomic || event.instruction->memory.uses_mbarrier()) return;
    warps_ |= emulator::lane_bit[event.warp_in_block];
    lanes_ |= access.mask;
  }

  bool is_one_warps_alone() const { return std::popcount(warps_) == 1 && std::popcount(lanes_) > 1; }

 private:
  std::uint32_t warps_ = 0;
  emulator::LaneMask lanes_ = 0;
};

ExplainedFailure inconclusive(const Failure& difference, std::string_view why, std::string hint) {
  return {{Status::inconclusive,
           {.kind = support::ErrorKind::inconclusive,
            .message = fmt::format("{}: {}", why, difference.diagnostic.message),
            .hint = std::move(hint)},
           difference.element}};
}

}  // namespace

Judge::Judge(Runner& runner, const JudgeOptions& options)
    : runner_(runner), options_(options), original_(runner.original()) {
  for (const RunMode& mode : runner.modes()) rewrites_.push_back({mode, runner.rewrite(mode)});
}

const Run& Judge::run_original(emulator::Observer* observer) {
  emulator::LaunchOptions launch =
      repeatable_launch(options_.architecture, options_.schedule, options_.max_instructions);
  if (observer != nullptr) launch.observers = {observer};
  original_->execute([&](std::size_t) { return launch; }, options_.sanitize);
  if (options_.runs != nullptr) options_.runs->advance();
  return *original_;
}

std::optional<ExplainedFailure> Judge::judge_rewrite(emulator::Observer* observer) {
  const auto execute = [&](std::size_t index) {
    rewrites_[index].run->execute(plan_for({options_.schedule}, index == 0 ? observer : nullptr), options_.sanitize);
    if (options_.runs != nullptr) options_.runs->advance();
  };
  if (runner_.is_concurrent()) support::run_parts(rewrites_.size(), execute);

  // A mismatch takes precedence over an inconclusive result.
  const support::Activity judging("comparing the results");
  std::optional<ExplainedFailure> unsure;
  for (std::size_t index = 0; index < rewrites_.size(); ++index) {
    if (!runner_.is_concurrent()) execute(index);
    const Rewrite& rewrite = rewrites_[index];
    std::optional<ExplainedFailure> verdict =
        rewrite.run->execution().fault ? judge_fault(rewrite) : judge_results(rewrite);
    if (verdict && verdict->failure.status == Status::mismatch) return verdict;
    if (!unsure) unsure = std::move(verdict);
  }
  if (std::optional<ExplainedFailure> unexpected = check_expectations()) return unexpected;
  return unsure;
}

workload::Device::Plan Judge::plan_for(const Variation& variation, emulator::Observer* observer) const {
  return [=, this](std::size_t index) {
    emulator::LaunchOptions launch =
        launch_held_to(options_.architecture, original_->execution().launches[index], variation.schedule);
    launch.garbage_seed = variation.garbage_seed;
    launch.backwards_skipping = variation.backwards_skipping;
    if (observer != nullptr) launch.observers = {observer};
    return launch;
  };
}

std::optional<ExplainedFailure> Judge::judge_fault(const Rewrite& rewrite) {
  Failure failure{Status::mismatch, *rewrite.run->execution().fault};
  failure.diagnostic.message += fmt::format("; the fault is only {}", rewrite.mode.when);
  if (auto verdict = blame_on_misuse(failure)) return verdict;
  if (options_.nondeterminism != Nondeterminism::order && depends_on_garbage()) {
    return inconclusive(failure, "the original's own result is not repeatable",
                        "the original reads a register, local memory or shared memory before it writes it");
  }
  return ExplainedFailure{failure, explanation_of(rewrite.mode, std::nullopt)};
}

std::optional<ExplainedFailure> Judge::judge_results(const Rewrite& rewrite) {
  Differences differences = differences_from(*rewrite.run);
  if (differences.empty()) return std::nullopt;
  const Failure first = differences.first(rewrite.mode.when);
  if (auto verdict = blame_on_misuse(first)) return verdict;
  discard_what_is_not_repeatable(differences);
  if (differences.empty()) {
    return inconclusive(
        first, "the sides differ only where the original's own result is not repeatable",
        "the original depends on the order of its warps or blocks, or reads a register, local memory or "
        "shared memory before it writes it");
  }
  return ExplainedFailure{differences.first(rewrite.mode.when),
                          explanation_of(rewrite.mode, differences.first_element())};
}

std::optional<ExplainedFailure> Judge::check_expectations() const {
  if (options_.expectations.empty()) return std::nullopt;
  if (auto failure = workload::check_expectations(options_.expectations, original_->arrays(), "in the original"))
    return ExplainedFailure{*failure};
  for (const auto& [mode, run] : rewrites_) {
    if (auto failure = workload::check_expectations(options_.expectations, run->arrays(), mode.when))
      return ExplainedFailure{*failure};
  }
  return std::nullopt;
}

std::optional<ExplainedFailure> Judge::blame_on_misuse(const Failure& difference) {
  if (options_.nondeterminism != Nondeterminism::misuse) return std::nullopt;
  AtomicsWatch atomics;
  const std::unique_ptr<Run> again = runner_.original();
  again->execute(plan_for({options_.schedule}, &atomics), /*sanitize=*/true);
  if (const auto& finding = again->execution().fault) {
    return inconclusive(difference, "the original is not well defined for this launch", finding->message);
  }
  if (!atomics.is_one_warps_alone()) return std::nullopt;
  return inconclusive(difference, "the result may depend on the order of one warp's atomics", {});
}

Differences Judge::differences_from(const Run& other) {
  return {original_->arrays(), original_->execution(), runner_.counterparts(*original_, other), other.execution(),
          options_.tolerance};
}

// Returns what changes when the original is rerun, or nothing if it faults, since then none of its results are
// reliable.
std::optional<Differences> Judge::noise_under(const Variation& variation) {
  const std::unique_ptr<Run> again = runner_.original();
  again->execute(plan_for(variation), /*sanitize=*/false);
  if (again->execution().fault) return std::nullopt;
  return differences_from(*again);
}

bool Judge::depends_on_garbage() {
  for (std::uint64_t seed = 1; seed <= reruns_if_steady; ++seed) {
    if (const auto noise = noise_under({options_.schedule, seed}); !noise || !noise->empty()) return true;
  }
  return false;
}

void Judge::discard_what_is_not_repeatable(Differences& differences) {
  // Over a kernel's many trials some order-dependent element would stay the same by chance, so whole arrays are
  // discarded.
  const auto grain =
      options_.nondeterminism == Nondeterminism::misuse ? Differences::Grain::array : Differences::Grain::element;
  const bool reorders = options_.nondeterminism != Nondeterminism::none;
  bool reorders_blocks = reorders;
  std::uint64_t reruns = reruns_if_steady;
  for (std::uint64_t seed = 1; seed <= reruns && !differences.empty(); ++seed) {
    const emulator::Schedule schedule = reorders ? all_schedules[seed % all_schedules.size()] : options_.schedule;
    const bool backwards = reorders_blocks && seed % 2 == 0;
    const auto noise = noise_under({schedule, seed, backwards ? std::optional(seed / 2 - 1) : std::nullopt});
    // Some correct kernels, such as a scan with decoupled look-back, rely on lower blocks starting first.
    if (!noise && backwards) {
      reorders_blocks = false;
      continue;
    }
    if (!noise) {
      differences.clear();
    } else if (differences.subtract(*noise, grain)) {
      reruns = reruns_if_changing;
    }
  }
}

Explanation Judge::explanation_of(const RunMode& mode, const std::optional<Differences::Element>& element) {
  const support::Activity explaining("finding where the sides part");
  const auto before = [&](emulator::Observer& observer, std::uint64_t garbage_seed) {
    runner_.original()->execute(plan_for({options_.schedule, garbage_seed}, &observer), /*sanitize=*/false);
  };
  const auto after = [&](emulator::Observer& observer, std::uint64_t garbage_seed) {
    runner_.rewrite(mode)->execute(plan_for({options_.schedule, garbage_seed}, &observer), /*sanitize=*/false);
  };
  return explain({original_->runnable(), before}, {rewrite().runnable(), after, !mode.as_ordinary_ptx}, element);
}

}  // namespace ptxemu::verify
