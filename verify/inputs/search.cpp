#include "verify/inputs/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <tuple>
#include <utility>

#include "isa/mangled_names.h"
#include "support/host_threads.h"
#include "support/progress.h"
#include "verify/inputs/edges.h"
#include "verify/inputs/rng.h"
#include "verify/inputs/shapes.h"
#include "verify/inputs/trial.h"
#include "verify/inputs/trial_outcome.h"
#include "verify/judge.h"
#include "verify/unrun_code.h"
#include "verify/verdict.h"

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
// Each kind of edge is a stage, and has this many times the budget if the kernel has only long trials.
constexpr Stage edge_stage{400'000, 4'000'000};
constexpr Stage size_stage{2'000'000, 16'000'000};
constexpr Stage offset_stage{400'000, 12'000'000};
constexpr std::uint64_t long_edges_factor = 8;

constexpr std::uint32_t most_trials = 400;
// The search ends once `enough_compared` trials have been compared, and `patience` in a row have reached no new code.
constexpr std::uint32_t enough_compared = 48;
constexpr std::uint32_t patience = 96;
// How many trials the edges start from.
constexpr std::size_t most_bases = 3;

struct NamedTrial {
  TrialName name;
  EdgeTrial edge;
};

// A trial that went well, for the edges to start from.
struct Base {
  TrialName name;
  Footprints footprints;
  // Higher is better: being sound, having a whole warp and little cost, how much of both sides ran, and how much was
  // written.
  std::tuple<bool, bool, std::uint64_t, std::uint64_t> merit;
};

class Search {
 public:
  Search(const ModulePair& pair, isa::FunctionId kernel, isa::FunctionId rewritten, const SearchOptions& options,
         std::optional<std::uint64_t> max_instructions, support::Warnings& warnings)
      : pair_(pair),
        options_(options),
        max_instructions_(max_instructions),
        warnings_(warnings),
        result_{.kernel = pair.original.module.functions[kernel].name},
        kernel_{kernel},
        rewritten_{rewritten},
        maker_({{&pair.original.module, kernel}, {&pair.rewrite.module, rewritten}}, pair.architecture, pair.width(),
               options.pins, options.seed) {}

  KernelVerdict run() && {
    if (options_.trial) {
      replay(*options_.trial);
    } else {
      run_stage(max_instructions_ ? Stage{*max_instructions_, std::max(*max_instructions_, long_trials.most_for_all)}
                                  : short_trials);
      const bool needs_long_trials =
          !max_instructions_ && ran_out_of_time_ && !options_.trials && !is_mismatch(verdict_) && missing_evidence();
      if (needs_long_trials) run_stage(long_trials);
      if (!options_.trials && pair_.needs(Check::edges)) search_edges(needs_long_trials ? long_edges_factor : 1);
    }
    for (const auto& [pointer, name] : maker_.pointer_names()) result_.buffers.push_back(name);
    const workload::Workload sample = maker_.workload_of(maker_.make(std::array{0U}));
    for (const workload::Buffer& pinned : sample.buffers) result_.buffers.push_back(pinned.name);
    result_.before = before_.report(pair_.original, kernel_);
    result_.after = after_.report(pair_.rewrite, rewritten_);
    if (!verdict_) verdict_ = missing_evidence();
    if (!verdict_ && !pair_.is_allocation && pair_.needs(Check::evidence)) {
      verdict_ = judge_unrun_code(
          {pair_.original.module, kernel_, before_}, {pair_.rewrite.module, rewritten_, after_}, have_same_block(),
          "pin a launch that reaches it with --block, --grid and --arg; --skip evidence accepts it untested");
    }
    if (needed_fusion_by_ptxas_) {
      warnings_.push_back(remark_on(Fusion::by_ptxas));
      warnings_.back().message.insert(0, isa::plain_name(result_.kernel) + ": ");
    }
    if (verdict_) {
      result_.failure = std::move(verdict_->failure);
      result_.explanation = std::move(verdict_->explanation);
    } else if (first_unjudged_) {
      warnings_.push_back(
          inconclusive(fmt::format("{}: {} of the trials could not be judged; in the first, {}",
                                   isa::plain_name(result_.kernel), result_.unjudged, first_unjudged_->message),
                       first_unjudged_->hint)
              .failure.diagnostic);
    }
    return std::move(result_);
  }

 private:
  bool have_same_block() const {
    const auto& ours = pair_.original.module.functions[kernel_[0]].tuning.reqntid;
    const auto& theirs = pair_.rewrite.module.functions[rewritten_[0]].tuning.reqntid;
    return !ours || !theirs || ours == theirs;
  }

  void replay(const TrialName& name) {
    const TrialRunner runner(pair_, maker_,
                             max_instructions_.value_or(long_edges_factor * size_stage.most_for_a_trial));
    NamedTrial trial{name, {maker_.make(name.numbers)}};
    if (name.edge) {
      const auto edges = edge_trials(*name.edge, pair_, maker_, trial.edge.trial,
                                     runner.explore(trial.edge.trial).value_or(Footprints{}));
      if (name.edge_number >= edges.size())
        throw support::Error(support::ErrorKind::usage,
                             fmt::format("{} has no trial {}", isa::plain_name(result_.kernel), spell(name)));
      trial.edge = edges[name.edge_number];
    }
    try_all({&trial, 1}, runner);
  }

  void run_stage(Stage stage) {
    const TrialRunner runner(pair_, maker_, stage.most_for_a_trial);
    const std::uint32_t last = options_.trials.value_or(result_.trials + most_trials);
    for (work_ = 0; result_.trials < last && !is_mismatch(verdict_);) {
      if (!options_.trials && (work_ >= stage.most_for_all || has_seen_enough())) return;
      std::vector<NamedTrial> round;
      for (std::uint32_t number = result_.trials; number < last && round.size() < trials_per_round; ++number) {
        const bool builds_on_another = number % 2 == 1 && !kept_.empty();
        TrialName name = builds_on_another ? Rng(options_.seed, ~number).pick(kept_) : TrialName{};
        name.numbers.push_back(number);
        round.push_back({name, {maker_.make(name.numbers)}});
      }
      try_all(round, runner);
    }
  }

  void search_edges(std::uint64_t factor) {
    for (std::uint32_t kind = 0; kind < edge_kinds && !is_mismatch(verdict_); ++kind) {
      const auto edge = static_cast<Edge>(kind);
      const Stage stage = edge == Edge::size ? size_stage : edge == Edge::offset ? offset_stage : edge_stage;
      const TrialRunner runner(pair_, maker_, max_instructions_.value_or(factor * stage.most_for_a_trial));
      const std::vector<NamedTrial> trials = trials_at(edge);
      work_ = 0;
      // Rounds are short here, since a trial that runs out of its budget is costly.
      for (std::size_t done = 0; done < trials.size() && work_ < factor * stage.most_for_all && !is_mismatch(verdict_);
           done += trials_per_round / 2)
        try_all(std::span(trials).subspan(done, std::min<std::size_t>(trials_per_round / 2, trials.size() - done)),
                runner);
    }
  }

  std::vector<NamedTrial> trials_at(Edge edge) const {
    std::vector<NamedTrial> trials;
    const bool is_costly = edge == Edge::size || edge == Edge::block;
    for (const Base& base : std::span(bases_).first(std::min(bases_.size(), is_costly ? 1 : most_bases))) {
      std::uint32_t number = 0;
      for (EdgeTrial& each : edge_trials(edge, pair_, maker_, maker_.make(base.name.numbers), base.footprints)) {
        const TrialName name{base.name.numbers, edge, number++};
        if (!each.breaks || !pair_.criteria.assumes(*each.breaks)) trials.push_back({name, std::move(each)});
      }
    }
    return trials;
  }

  bool has_seen_enough() const {
    if (result_.compared < enough_compared || result_.unjudged > 0) return false;
    const bool is_covered = share_covered() == 1 && (pair_.is_allocation || pair_.is_ours() ||
                                                     after_.report(pair_.rewrite, rewritten_).share() == 1);
    return result_.trials - last_news_ >= (is_covered ? 0 : patience);
  }

  double share_covered() const { return before_.report(pair_.original, kernel_).share(); }

  void try_all(std::span<const NamedTrial> trials, const TrialRunner& runner) {
    std::vector<TrialOutcome> outcomes(trials.size());
    support::run_parts(trials.size(), [&](std::size_t i) { outcomes[i] = runner.run(trials[i].edge, false); });
    for (std::size_t i = 0; i < trials.size() && !is_mismatch(verdict_); ++i) {
      weigh(trials[i], outcomes[i]);
      if (is_mismatch(outcomes[i].verdict) || (outcomes[i].blames_rewrite() && !verdict_)) blame(trials[i], runner);
    }
  }

  void weigh(const NamedTrial& trial, const TrialOutcome& outcome) {
    ++result_.trials;
    trying_.advance();
    work_ += outcome.work;
    const bool is_unjudged = outcome.verdict && !outcome.blames_rewrite();
    // An edge is often more than the kernel was written for.
    if (outcome.dropped || (is_unjudged && trial.name.edge)) {
      ++result_.dropped;
      ran_out_of_time_ |= outcome.dropped && outcome.dropped->kind == support::ErrorKind::instruction_limit;
      if (!first_fault_) first_fault_ = outcome.dropped ? *outcome.dropped : outcome.verdict->failure.diagnostic;
      return;
    }
    if (is_unjudged) {
      ++result_.unjudged;
      unjudged_.add(outcome.before);
      if (!first_unjudged_) first_unjudged_ = outcome.verdict->failure.diagnostic;
      return;
    }
    ++result_.compared;
    compared_edges_ += trial.name.edge ? 1 : 0;
    wrote_global_memory_ |= outcome.wrote_global_memory;
    if (!trial.name.edge && (!before_.includes(outcome.before) || !after_.includes(outcome.after))) {
      kept_.push_back(trial.name);
      last_news_ = result_.trials;
    }
    before_.add(outcome.before);
    after_.add(outcome.after);
    needed_fusion_by_ptxas_ |= outcome.fusion == Fusion::by_ptxas;
    if (!trial.name.edge && !pair_.is_ours() && outcome.passed() && outcome.wrote_global_memory)
      consider_as_base(trial, outcome);
  }

  void consider_as_base(const NamedTrial& named, const TrialOutcome& outcome) {
    const Trial& trial = named.edge.trial;
    if (trial.negative_counts) return;
    std::uint64_t writes = 0;
    for (const auto& [pointer, footprint] : outcome.footprints) writes += footprint.writes;
    const bool is_usual = trial.block.count() >= isa::warp_size && outcome.work < short_trials.most_for_a_trial;
    bases_.push_back({named.name,
                      outcome.footprints,
                      {outcome.is_sound, is_usual, outcome.before.count() + outcome.after.count(), writes}});
    std::ranges::stable_sort(bases_, std::greater{}, &Base::merit);
    if (bases_.size() > most_bases) bases_.pop_back();
  }

  // Runs the trial again, for its explanation.
  void blame(const NamedTrial& trial, const TrialRunner& runner) {
    TrialOutcome outcome = runner.run(trial.edge, true);
    verdict_ = std::move(outcome.verdict);
    result_.failing_trial = {spell(trial.name), trial.edge.trial.grid, trial.edge.trial.block,
                             std::move(outcome.arguments)};
  }

  // Why the trials that agreed are not enough, if they are not.
  Verdict missing_evidence() const {
    const std::string advice = "--block, --grid and --arg pin what you know of its launch";
    if (first_unjudged_ && (result_.unjudged > result_.compared - compared_edges_ || !before_.includes(unjudged_))) {
      return inconclusive(fmt::format("{} of {} trials could not be judged; in the first, {}", result_.unjudged,
                                      result_.trials, first_unjudged_->message),
                          first_unjudged_->hint.empty() ? advice : first_unjudged_->hint);
    }
    if (result_.compared == 0) {
      support::Diagnostic first = *first_fault_;
      first.kind = support::ErrorKind::inconclusive;
      first.message = "the original faulted or did not end in every trial; in the first: " + first.message;
      first.hint = advice;
      return {{{workload::Status::inconclusive, std::move(first)}}};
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
  const SearchOptions& options_;
  std::optional<std::uint64_t> max_instructions_;
  support::Warnings& warnings_;
  KernelVerdict result_;
  support::Activity trying_{"trying " + isa::plain_name(result_.kernel), "trials", options_.trials.value_or(0)};
  std::array<isa::FunctionId, 1> kernel_;
  std::array<isa::FunctionId, 1> rewritten_;
  TrialMaker maker_;
  // A doubt does not end the search, since a mismatch may follow.
  Verdict verdict_;

  // These describe the trials that were compared.
  Coverage before_;
  Coverage after_;
  bool wrote_global_memory_ = false;
  std::uint32_t compared_edges_ = 0;
  // The trials that reached new code, for later ones to mutate.
  std::vector<TrialName> kept_;
  std::uint32_t last_news_ = 0;
  std::vector<Base> bases_;

  // These describe the trials that differed, but could not be judged.
  Coverage unjudged_;
  std::optional<support::Diagnostic> first_unjudged_;
  bool needed_fusion_by_ptxas_ = false;
  // These describe the trials that were dropped.
  std::optional<support::Diagnostic> first_fault_;
  bool ran_out_of_time_ = false;

  std::uint64_t work_ = 0;  // in this stage
};

}  // namespace

KernelVerdict search(const ModulePair& pair, isa::FunctionId kernel, isa::FunctionId rewritten,
                     const SearchOptions& options, std::optional<std::uint64_t> max_instructions,
                     support::Warnings& warnings) {
  return Search(pair, kernel, rewritten, options, max_instructions, warnings).run();
}

}  // namespace ptxemu::verify
