#include "verify/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "support/diagnostic.h"
#include "support/host_threads.h"
#include "verify/closeness.h"
#include "verify/likely_cause.h"
#include "verify/new_findings.h"

namespace ptxemu::verify {
namespace {

using support::ErrorKind;
using workload::Differences;
using workload::Failure;
using workload::Status;

ExplainedFailure left_open(const Failure& difference, Freedom freedom) {
  if (freedom == Freedom::fusion) {
    return inconclusive(difference, "the likely cause is fusion, since the original lets ptxas fuse a mul and an add",
                        "give a tolerance with --rtol and --atol, or name the rounding (.rn) in the original");
  }
  if (freedom == Freedom::approximation) {
    return inconclusive(difference,
                        "the sides differ only where the original approximates, and ptxas may do so otherwise",
                        "instructions with .approx or .full are not exact; give a tolerance with --rtol and --atol");
  }
  const std::string unrepeatable = "the sides differ only where the original's own result is not repeatable, since it ";
  if (freedom == Freedom::order) {
    return inconclusive(difference, unrepeatable + "depends on the order of its warps, blocks or atomics",
                        "for a sum of floats, give a tolerance with --rtol and --atol");
  }
  return inconclusive(difference, unrepeatable + "depends on garbage, such as a struct's padding",
                      "the original reads a register, local memory or shared memory before it writes it");
}

// GPUs start blocks in order, and kernels such as CUB's scan rely on that to end. And a lock takes many more
// instructions when threads take turns.
bool is_starved(const workload::Execution& execution, const Conditions& conditions) {
  if (!execution.fault) return false;
  if (execution.fault->kind == ErrorKind::deadlock) return conditions.backwards_skipping.has_value();
  return execution.fault->kind == ErrorKind::instruction_limit &&
         (conditions.backwards_skipping || conditions.stress.interleaved);
}

}  // namespace

support::Diagnostic remark_on(Fusion fusion) {
  if (fusion == Fusion::by_ptxas) {
    return {.kind = ErrorKind::mismatch,
            .message = "the machine code rounds otherwise than the PTX, only because ptxas fused a mul and an add",
            .hint = "a second compilation, with --fmad=false, agrees with the PTX"};
  }
  return {.kind = ErrorKind::mismatch,
          .message = "the rewrite gives what the original does once its mul and add are fused, as ptxas may do",
          .hint = "under --fmad=false their last bits would differ"};
}

Judge::Judge(Sides& sides, const JudgeOptions& options) : sides_(sides), options_(options) {
  for (const RunMode& mode : sides.runner().modes()) first_runs_.push_back({mode, sides.runner().rewrite(mode, {})});
}

Verdict Judge::judge_first_run(const Watchers& watchers, const std::function<void()>& meanwhile) {
  const auto execute = [&](std::size_t index) {
    if (index == first_runs_.size()) return meanwhile();
    sides_.execute_rewrite(*first_runs_[index].run, {},
                           index == 0 ? watchers : Watchers{.sanitizing = watchers.sanitizing});
    if (options_.runs != nullptr) options_.runs->advance();
  };
  const bool at_once = sides_.runner().is_concurrent();
  if (at_once) support::run_parts(first_runs_.size() + (meanwhile ? 1 : 0), execute);

  const support::Activity judging("comparing the results");
  Verdict verdict;
  for (std::size_t index = 0; index < first_runs_.size() && !is_mismatch(verdict); ++index) {
    if (!at_once) execute(index);
    const Run& run = *first_runs_[index].run;
    if (!sides_.agree(sides_.reference(), run) && !agrees_once_fused(run))
      keep_worse(verdict, judge(first_runs_[index], {}));
  }
  return verdict;
}

Verdict Judge::judge_under(const Conditions& conditions) {
  Verdict verdict;
  for (const RunMode& mode : sides_.runner().modes()) {
    const workload::Sanitizing sanitizing =
        conditions.sanitized ? workload::Sanitizing(sanitizer::Policy{.faults = false}) : std::nullopt;
    Rewrite rewrite{mode, sides_.run_rewrite(mode, conditions, {.sanitizing = sanitizing})};
    if (is_starved(rewrite.run->execution(), conditions)) continue;
    Verdict later = agrees_under(conditions, *rewrite.run) ? std::nullopt : judge(rewrite, conditions);
    // Whether the sides agree in the usual order is judged already. In another, each may take a different one of the
    // choices that the original leaves open.
    const bool is_open = later && !is_mismatch(later) && !later->is_doubt && !rewrite.run->execution().fault;
    if (is_open && is_only_reordered(sides_.differences(sides_.reference(), *rewrite.run))) later.reset();
    if (!is_mismatch(later))
      keep_worse(later, judge_findings(sides_, *rewrite.run, mode, conditions, options_.freedoms.nondeterminism));
    if (later) later->failure.diagnostic.message += describe(conditions);
    keep_worse(verdict, std::move(later));
    if (!is_mismatch(verdict)) continue;
    failed_ = std::move(rewrite.run);
    break;
  }
  return verdict;
}

bool Judge::agrees_under(const Conditions& conditions, const Run& rewrite) {
  if (sides_.agree(sides_.reference(), rewrite)) return true;
  const std::unique_ptr<Run> original = sides_.run_original(conditions);
  return original->execution().fault || sides_.agree(*original, rewrite);
}

bool Judge::agrees_once_fused(const Run& rewrite) {
  if (fusion_ != Fusion::none || rewrite.execution().fault) return false;
  const auto run_with = [&](Fusion fusion) { return sides_.run_original({.arithmetic = {fusion}}); };
  if (options_.asks_ptxas && sides_.agree(sides_.reference(), *run_with(Fusion::forbidden_to_ptxas)) &&
      (options_.is_compilation || sides_.agree(*run_with(Fusion::by_ptxas), rewrite)))
    fusion_ = Fusion::by_ptxas;
  for (const Fusion each : fusions) {
    if (fusion_ == Fusion::none && options_.freedoms.fusion && sides_.agree(*run_with(each), rewrite)) fusion_ = each;
  }
  if (fusion_ != Fusion::none) sides_.fuse_original(fusion_);
  return fusion_ != Fusion::none;
}

// The run does not agree with the reference.
Verdict Judge::judge(const Rewrite& rewrite, const Conditions& conditions) {
  if (rewrite.run->execution().fault) return judge_fault(rewrite, conditions);
  if (options_.is_compilation && options_.asks_ptxas) return judge_unfused(rewrite);
  return judge_results(rewrite, conditions, sides_.differences(sides_.reference(), *rewrite.run), options_.freedoms);
}

// What still differs with --fmad=false cannot be put down to fusion.
Verdict Judge::judge_unfused(const Rewrite& rewrite) {
  const Rewrite unfused{{rewrite.mode.when + ", even with --fmad=false"},
                        sides_.run_original({.arithmetic = {Fusion::forbidden_to_ptxas}})};
  if (unfused.run->execution().fault) return judge_fault(unfused, {});
  Freedoms freedoms = options_.freedoms;
  freedoms.fusion = false;
  return judge_results(unfused, {}, sides_.differences(sides_.reference(), *unfused.run), freedoms);
}

Verdict Judge::judge_fault(const Rewrite& rewrite, const Conditions& conditions) {
  Failure failure{Status::mismatch, *rewrite.run->execution().fault};
  failure.diagnostic.message += fmt::format("; the fault is only {}", rewrite.mode.when);
  if (auto verdict = blame_on_misuse(failure)) return verdict;
  if (options_.freedoms.nondeterminism != Nondeterminism::order && depends_on_garbage(sides_)) {
    return inconclusive(failure, "the original's own result is not repeatable",
                        "the original reads a register, local memory or shared memory before it writes it");
  }
  ExplainedFailure result = explained(std::move(failure), rewrite.mode, conditions, std::nullopt);
  const std::vector<sanitizer::Finding>& findings = rewrite.run->execution().findings;
  if (!findings.empty() && findings.front().diagnostic.message == rewrite.run->execution().fault->message)
    result.findings = findings;
  return result;
}

Verdict Judge::judge_results(const Rewrite& rewrite, const Conditions& conditions, Differences differences,
                             Freedoms freedoms) {
  const Failure first = differences.first(rewrite.mode.when);
  if (auto verdict = blame_on_misuse(first)) return verdict;
  for (const Fusion fusion : fusions) {
    Conditions fused = conditions;
    fused.arithmetic.fusion = fusion;
    if (options_.rewrite_fuses && sides_.agree(sides_.reference(), *sides_.run_rewrite(rewrite.mode, fused))) {
      return doubt(first,
                   "the sides agree only if ptxas fuses a mul and an add of the rewrite, and fusion is its choice",
                   "write an fma, or give a tolerance with --rtol and --atol");
    }
  }
  if (const auto freedom = discard_noise(sides_, conditions, freedoms, differences)) return left_open(first, *freedom);
  Failure failure = differences.first(rewrite.mode.when);
  if (options_.explains && describe(conditions).empty())
    add_likely_cause(failure.diagnostic, sides_, *rewrite.run, differences);
  return explained(std::move(failure), rewrite.mode, conditions, differences.first_element());
}

Verdict Judge::blame_on_misuse(const Failure& difference) {
  if (!allows_misuse(options_.freedoms.nondeterminism)) return std::nullopt;
  const auto line_of = [](const sanitizer::Finding& finding) { return finding.diagnostic.where.line; };
  for (const sanitizer::Finding& finding : sides_.sanitized_original().findings) {
    if (std::ranges::count(options_.known_findings, line_of(finding), line_of) == 0)
      return inconclusive(difference, "the original is not well defined for this launch", finding.diagnostic.message);
  }
  return std::nullopt;
}

ExplainedFailure Judge::explained(Failure failure, const RunMode& mode, const Conditions& conditions,
                                  const std::optional<Differences::Element>& element) {
  if (!options_.explains) return {std::move(failure)};
  const support::Activity explaining("finding where the sides part");
  const auto with_seed = [&](std::uint64_t garbage_seed) {
    Conditions seeded = conditions;
    seeded.garbage_seed += garbage_seed;
    return seeded;
  };
  const auto before = [&](emulator::Observer& observer, std::uint64_t seed) {
    sides_.run_original(with_seed(seed), {{&observer}});
  };
  const auto after = [&](emulator::Observer& observer, std::uint64_t seed) {
    sides_.run_rewrite(mode, with_seed(seed), {{&observer}});
  };
  return {std::move(failure), explain({sides_.reference().runnable(), before},
                                      {first_runs_.front().run->runnable(), after, !mode.as_ordinary_ptx}, element)};
}

}  // namespace ptxemu::verify
