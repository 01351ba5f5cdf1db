#include "verify/inputs/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/runnable_module.h"
#include "support/diagnostic.h"
#include "support/host_threads.h"
#include "support/progress.h"
#include "verify/comparison.h"
#include "verify/coverage.h"
#include "verify/inputs/rng.h"
#include "verify/inputs/shapes.h"
#include "verify/inputs/trial.h"
#include "verify/inputs/trial_outcome.h"
#include "verify/judge.h"
#include "verify/module_pair.h"
#include "workload/outcome.h"
#include "workload/workload.h"

namespace ptxemu::verify {
namespace {

// The trials of a round run in parallel, but their outcomes are processed in order, so the result does not depend on
// the number of threads.
constexpr std::uint32_t trials_per_round = 8;

// The budgets of one stage of the search, in the units of Exploration::work.
struct Stage {
  std::uint64_t most_for_a_trial = 0;
  std::uint64_t most_for_all = 0;
};

// Many short trials find more than a few long ones. The second stage is for a kernel that has no short ones.
constexpr Stage short_trials{250'000, 8'000'000};
constexpr Stage long_trials{3'000'000, 24'000'000};

constexpr std::uint32_t most_trials = 400;
// The search ends once `enough_compared` trials have been compared, and `patience` in a row have reached no new code.
constexpr std::uint32_t enough_compared = 48;
constexpr std::uint32_t patience = 96;
// look_closer() reruns a trial about this many times.
constexpr std::uint64_t cost_of_a_closer_look = 4;

KernelInModule version_in(const isa::RunnableModule& runnable, const std::string& kernel) {
  return {&runnable.module, runnable.module.find_function(kernel).value()};
}

class Search {
 public:
  Search(const ModulePair& pair, isa::FunctionId kernel, Nondeterminism nondeterminism, const SearchOptions& options,
         std::optional<std::uint64_t> max_instructions, support::Warnings& warnings)
      : pair_(pair),
        nondeterminism_(nondeterminism),
        options_(options),
        max_instructions_(max_instructions),
        warnings_(warnings),
        verdict_{.kernel = pair.original.module.functions[kernel].name},
        versions_{version_in(pair.original, verdict_.kernel), version_in(pair.rewrite, verdict_.kernel)},
        maker_({versions_.begin(), versions_.end()}, pair.architecture, pair.width(), options.pins, options.seed) {}

  KernelVerdict run() && {
    if (options_.trial) {
      try_all({*options_.trial}, max_instructions_.value_or(long_trials.most_for_a_trial));
    } else if (max_instructions_) {
      run_stage({*max_instructions_, std::max(*max_instructions_, long_trials.most_for_all)});
    } else {
      run_stage(short_trials);
      if (!verdict_.failure && ran_out_of_time_ && !options_.trials && missing_evidence()) run_stage(long_trials);
    }
    verdict_.before = before_.report(pair_.original, std::array{versions_[0].id});
    verdict_.after = after_.report(pair_.rewrite, std::array{versions_[1].id});
    if (verdict_.failure) return std::move(verdict_);
    if (auto why = new_race_ ? new_race_ : missing_evidence())
      verdict_.failure = workload::Failure{workload::Status::inconclusive, *std::move(why)};
    if (!verdict_.failure && first_unjudged_) {
      warnings_.push_back(
          inconclusive(fmt::format("{}: {} of the trials could not be judged; in the first, {}",
                                   isa::plain_name(verdict_.kernel), verdict_.unjudged, first_unjudged_->message),
                       first_unjudged_->hint));
    }
    return std::move(verdict_);
  }

 private:
  void run_stage(Stage stage) {
    const std::uint32_t last = options_.trials.value_or(verdict_.trials + most_trials);
    for (work_ = 0; verdict_.trials < last && !verdict_.failure;) {
      if (!options_.trials && (work_ >= stage.most_for_all || has_seen_enough())) return;
      std::vector<TrialName> names;
      for (std::uint32_t number = verdict_.trials; number < last && names.size() < trials_per_round; ++number) {
        const bool builds_on_another = number % 2 == 1 && !kept_.empty();
        names.push_back(builds_on_another ? Rng(options_.seed, ~number).pick(kept_) : TrialName{});
        names.back().push_back(number);
      }
      try_all(names, stage.most_for_a_trial);
    }
  }

  bool has_seen_enough() const {
    if (verdict_.compared < enough_compared || verdict_.unjudged > 0) return false;
    return verdict_.trials - last_news_ >= (share_covered() < 1 ? patience : 0);
  }

  double share_covered() const { return before_.report(pair_.original, std::array{versions_[0].id}).share(); }

  void try_all(const std::vector<TrialName>& names, std::uint64_t most_work) {
    std::vector<TrialOutcome> outcomes(names.size());
    const bool look_for_races = nondeterminism_ == Nondeterminism::misuse && !new_race_;
    support::run_parts(names.size(), [&](std::size_t i) {
      outcomes[i] = run_trial(pair_, maker_, maker_.make(names[i]), most_work, look_for_races);
    });
    for (std::size_t i = 0; i < names.size() && !verdict_.failure; ++i) weigh(names[i], outcomes[i], most_work);
  }

  void weigh(const TrialName& name, const TrialOutcome& outcome, std::uint64_t most_work) {
    ++verdict_.trials;
    trying_.advance();
    work_ += outcome.work;
    if (outcome.fault) {
      ++verdict_.dropped;
      ran_out_of_time_ |= outcome.fault->kind == support::ErrorKind::instruction_limit;
      if (!first_fault_) first_fault_ = outcome.fault;
      return;
    }
    if (outcome.suspect && !look_closer(name, outcome, most_work)) return;
    ++verdict_.compared;
    wrote_global_memory_ |= outcome.wrote_global_memory;
    if (!before_.includes(outcome.before) || !after_.includes(outcome.after)) {
      kept_.push_back(name);
      last_news_ = verdict_.trials;
    }
    before_.add(outcome.before);
    after_.add(outcome.after);
    if (outcome.new_race && !new_race_) {
      new_race_ = outcome.new_race;
      new_race_->kind = support::ErrorKind::inconclusive;
      new_race_->message =
          fmt::format("the results agree, but in trial {} only the rewrite has a {}", spell(name), new_race_->message);
    }
    if (outcome.stray && !verdict_.failure && !std::exchange(warned_of_stray_, true)) warn_of(*outcome.stray, name);
  }

  // Returns whether the trial could be judged.
  bool look_closer(const TrialName& name, const TrialOutcome& outcome, std::uint64_t most_work) {
    work_ += cost_of_a_closer_look * outcome.work;
    support::Warnings none;
    VerifyResult result =
        compare(*outcome.suspect, pair_, {.max_instructions = most_work, .nondeterminism = nondeterminism_}, none);
    if (!result.failure) return true;
    if (result.failure->status != workload::Status::mismatch) {
      ++verdict_.unjudged;
      unjudged_.add(outcome.before);
      if (!first_unjudged_) first_unjudged_ = result.failure->diagnostic;
      return false;
    }
    const workload::KernelCall& call = outcome.suspect->launches.front();
    verdict_.failure = std::move(result.failure);
    verdict_.explanation = std::move(result.explanation);
    verdict_.failing_trial = {spell(name), call.grid, call.block, maker_.describe_arguments(*outcome.suspect)};
    return true;
  }

  void warn_of(const StrayAccess& stray, const TrialName& name) {
    const std::map<std::uint64_t, std::string> names = maker_.pointer_names();
    const auto near = names.find(maker_.addresses().region_of(stray.address));
    const std::string where =
        near == names.end()
            ? fmt::format("{:#x}", stray.address)
            : fmt::format("byte {} of {}", static_cast<std::int64_t>(stray.address - near->first), near->second);
    warnings_.push_back(isa::in_users_terms(
        pair_.rewrite, pair_.rewrite.module.source->diagnose(
                           support::ErrorKind::mismatch, stray.ref.instruction->span,
                           fmt::format("{}: only the rewrite {} {}, in trial {}", isa::plain_name(verdict_.kernel),
                                       stray.writes ? "writes" : "reads", where, spell(name)),
                           "generated memory has no bounds, but a real buffer may end where the original stops")));
  }

  static support::Diagnostic inconclusive(std::string message, std::string hint) {
    return {.kind = support::ErrorKind::inconclusive, .message = std::move(message), .hint = std::move(hint)};
  }

  // Why the trials that agreed are not enough, if they are not.
  std::optional<support::Diagnostic> missing_evidence() const {
    const std::string advice = "--block, --grid and --arg pin what you know of its launch";
    if (first_unjudged_ && (verdict_.unjudged > verdict_.compared || !before_.includes(unjudged_))) {
      return inconclusive(fmt::format("{} of {} trials could not be judged; in the first, {}", verdict_.unjudged,
                                      verdict_.trials, first_unjudged_->message),
                          first_unjudged_->hint.empty() ? advice : first_unjudged_->hint);
    }
    if (verdict_.compared == 0) {
      support::Diagnostic first = *first_fault_;
      first.kind = support::ErrorKind::inconclusive;
      first.message = "the original faulted or did not end in every trial; in the first: " + first.message;
      first.hint = advice;
      return first;
    }
    if (!wrote_global_memory_) return inconclusive("no trial that was compared wrote global memory", advice);
    if (const double share = share_covered(); share < options_.min_coverage) {
      return inconclusive(fmt::format("the trials that were compared ran {:.1f}% of its instructions, not the {:g}% "
                                      "that are asked for",
                                      100 * share, 100 * options_.min_coverage),
                          advice);
    }
    return std::nullopt;
  }

  const ModulePair& pair_;
  Nondeterminism nondeterminism_;
  const SearchOptions& options_;
  std::optional<std::uint64_t> max_instructions_;
  support::Warnings& warnings_;
  KernelVerdict verdict_;
  support::Activity trying_{"trying " + isa::plain_name(verdict_.kernel), "trials", options_.trials.value_or(0)};
  std::array<KernelInModule, 2> versions_;
  TrialMaker maker_;

  // The coverage of the trials that were compared.
  Coverage before_;
  Coverage after_;
  bool wrote_global_memory_ = false;
  bool warned_of_stray_ = false;
  std::optional<support::Diagnostic> new_race_;
  // The trials that reached new code, for later ones to mutate.
  std::vector<TrialName> kept_;
  std::uint32_t last_news_ = 0;

  // These describe the trials that differed, but could not be judged.
  Coverage unjudged_;
  std::optional<support::Diagnostic> first_unjudged_;
  // These describe the trials that were dropped.
  std::optional<support::Diagnostic> first_fault_;
  bool ran_out_of_time_ = false;

  std::uint64_t work_ = 0;  // in this stage
};

}  // namespace

KernelVerdict search(const ModulePair& pair, isa::FunctionId kernel, Nondeterminism nondeterminism,
                     const SearchOptions& options, std::optional<std::uint64_t> max_instructions,
                     support::Warnings& warnings) {
  return Search(pair, kernel, nondeterminism, options, max_instructions, warnings).run();
}

}  // namespace ptxemu::verify
