#include "verify/verification.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "support/progress.h"
#include "support/spelling.h"
#include "verify/judge.h"
#include "verify/luck.h"
#include "verify/unrun_code.h"

namespace ptxemu::verify {
namespace {

// If the original cannot run with leftovers in all of its outputs, this many are tried one at a time.
constexpr std::size_t most_tried_alone = 8;

std::vector<isa::FunctionId> kernels_in(const workload::Execution& execution, const isa::Module& module) {
  std::set<isa::FunctionId> kernels;
  for (const workload::LaunchReport& launch : execution.launches) kernels.insert(*module.find_function(launch.kernel));
  return {kernels.begin(), kernels.end()};
}

VerifiedSide report_side(const Comparison::Side& side, const isa::RunnableModule& runnable) {
  const std::vector<isa::FunctionId> kernels = kernels_in(side.execution, runnable.module);
  VerifiedSide result{.execution = side.execution, .coverage = side.coverage.report(runnable, kernels)};
  for (const isa::FunctionId kernel : kernels)
    result.registers[runnable.module.functions[kernel].name] = workload::register_use(runnable.module, kernel);
  return result;
}

void require_named_arrays(const Tolerances& tolerances, const workload::Workload& workload, const isa::Module& module) {
  std::vector<std::string> names;
  for (const workload::Buffer& buffer : workload.buffers) names.push_back(buffer.name);
  for (const isa::Variable& variable : module.variables) {
    if (variable.space == isa::Space::global) names.push_back(variable.name);
  }
  for (const auto& [name, tolerance] : tolerances.named) {
    if (std::ranges::count(names, name) != 0) continue;
    throw support::Error(support::ErrorKind::usage,
                         fmt::format("a tolerance is given for '{}', but there is no such buffer", name),
                         support::suggest(name, names, "buffers"));
  }
}

class Verification {
 public:
  Verification(const WorkloadPair& workloads, const ModulePair& pair) : workloads_(workloads), pair_(pair) {}

  VerifyResult run(ComparisonOptions options, support::Warnings& warnings) {
    const bool varies = pair_.needs(Check::evidence);
    if (varies) watch_buffers(options);
    first_ = compare(workloads_, pair_, options, warnings);
    Verdict verdict = std::move(first_.verdict);
    const bool ran = !first_.before.execution.fault;
    if (ran) warn(warnings);
    if (ran && varies && !is_mismatch(verdict)) {
      // An original that is not repeatable would only be so again.
      if (Verdict varied = vary_luck(); is_mismatch(varied)) verdict = std::move(varied);
    }
    if (!verdict && pair_.criteria.runs(Check::evidence)) verdict = judge_evidence();

    VerifyResult result{.before = report_side(first_.before, pair_.original),
                        .after = ran ? report_side(first_.after, pair_.rewrite) : VerifiedSide{},
                        .buffers = workloads_.original.buffers.size(),
                        .variables = first_.arrays - workloads_.original.buffers.size(),
                        .expectations = workloads_.rewrite.expectations.size()};
    if (verdict) {
      result.failure = std::move(verdict->failure);
      result.explanation = std::move(verdict->explanation);
      result.findings = std::move(verdict->findings);
    }
    return result;
  }

 private:
  void watch_buffers(ComparisonOptions& options) {
    options.observers_before.push_back(&before_);
    options.observers_after.push_back(&after_);
  }

  void warn(support::Warnings& warnings) const {
    if (const auto& findings = first_.before.execution.findings; !findings.empty()) {
      warnings.push_back(findings.front().diagnostic);
      warnings.back().message += findings.size() == 1
                                     ? "; this is in the original"
                                     : fmt::format("; this and {} more are in the original", findings.size() - 1);
    }
    if (first_.fusion != Fusion::none) warnings.push_back(remark_on(first_.fusion));
  }

  // Returns nothing if the original cannot run the variation. It may not be written for it, as for a generated launch.
  std::optional<Comparison> compare_on(WorkloadPair variation) const {
    const support::Activity varying("varying the data");
    variation.original.expectations.clear();
    variation.rewrite.expectations.clear();
    std::uint64_t instructions = 0;
    for (const workload::LaunchReport& launch : first_.before.execution.launches)
      instructions = std::max(instructions, launch.counters.warp_instructions);
    support::Warnings given_already;
    Comparison comparison = compare(variation, pair_,
                                    {.max_instructions = allowance_for(instructions),
                                     .nondeterminism = Nondeterminism::varied,
                                     .results_only = true,
                                     .known_findings = first_.before.execution.findings},
                                    given_already);
    return comparison.before.execution.fault ? std::nullopt : std::optional(std::move(comparison));
  }

  static Verdict verdict_of(std::optional<Comparison> comparison, const std::string& circumstance) {
    if (!comparison || !comparison->verdict) return std::nullopt;
    comparison->verdict->failure.diagnostic.message += circumstance;
    return std::move(comparison->verdict);
  }

  // Calls `judge` on a comparison with leftovers in all of the buffers, or else on one for each that the original can
  // run.
  template <class Judge>
  void with_leftovers(const std::vector<std::string>& buffers, Judge judge) const {
    if (buffers.empty()) return;
    if (auto comparison = compare_on(with_leftovers_in(workloads_, buffers)))
      return judge(*std::move(comparison), buffers);
    for (std::size_t i = 0; buffers.size() > 1 && i < std::min(buffers.size(), most_tried_alone); ++i) {
      if (auto comparison = compare_on(with_leftovers_in(workloads_, {buffers[i]})))
        judge(*std::move(comparison), {buffers[i]});
    }
  }

  Verdict vary_luck() {
    Verdict verdict;
    if (!pair_.criteria.assumes(Promise::zeroed_outputs)) {
      with_leftovers(
          replaceable_buffers(workloads_, before_, after_, Replaceable::zeroed_outputs),
          [&](Comparison comparison, const std::vector<std::string>& buffers) {
            keep_worse(verdict,
                       verdict_of(std::move(comparison),
                                  fmt::format(", when '{}' start{} with other values{}", fmt::join(buffers, "' and '"),
                                              buffers.size() == 1 ? "s" : "", accepted_by(Promise::zeroed_outputs))));
          });
    }
    if (auto reseeded = with_own_seeds(workloads_); reseeded && !is_mismatch(verdict))
      keep_worse(verdict, verdict_of(compare_on(*std::move(reseeded)),
                                     ", when the random buffers that have no seed are not equal"));
    if (auto tied = with_equal_integers(workloads_); tied && !is_mismatch(verdict))
      keep_worse(verdict,
                 verdict_of(compare_on(*std::move(tied)), ", when the random integers of each buffer are all equal"));
    if (has_own_state(pair_.rewrite.module, pair_.original.module) && !is_mismatch(verdict))
      keep_worse(verdict,
                 verdict_of(compare_on(with_second_round(workloads_)), ", when the launches run a second time"));
    return verdict;
  }

  // A kernel may rightly write what is there already, so it is given something else to read and to overwrite.
  Verdict judge_lack_of_effect() {
    if (pair_.is_ours()) {
      ComparisonOptions options{.results_only = true};
      watch_buffers(options);
      support::Warnings given_already;
      compare(workloads_, pair_, options, given_already);
    }
    Verdict verdict;
    bool has_effect = false;
    std::vector<std::string> buffers = replaceable_buffers(workloads_, before_, after_, Replaceable::all);
    if (pair_.criteria.assumes(Promise::zeroed_outputs))
      std::erase_if(buffers, [&](const std::string& name) { return before_.is_written(name); });
    with_leftovers(buffers, [&](Comparison comparison, const std::vector<std::string>&) {
      has_effect |= comparison.has_effect;
      keep_worse(verdict, verdict_of(std::move(comparison),
                                     ", when the outputs and the buffers of zeros start with other values"));
    });
    if (verdict || has_effect) return verdict;
    return inconclusive("nothing was written: the original changes no buffer or variable, and prints nothing",
                        "check the launch's sizes and data; `ptxemu init` writes a launch that exercises the kernel");
  }

  Verdict judge_evidence() {
    if (Verdict verdict = first_.has_effect ? std::nullopt : judge_lack_of_effect()) return verdict;
    if (pair_.is_allocation || pair_.is_ours()) return std::nullopt;
    return judge_unrun_code(
        {pair_.original.module, kernels_in(first_.before.execution, pair_.original.module), first_.before.coverage},
        {pair_.rewrite.module, kernels_in(first_.after.execution, pair_.rewrite.module), first_.after.coverage},
        workloads_.are_launched_alike(),
        "add a launch that reaches it, or use --auto; --skip evidence accepts it untested");
  }

  const WorkloadPair& workloads_;
  const ModulePair& pair_;
  Comparison first_;
  BufferUses before_;
  BufferUses after_;
};

}  // namespace

VerifyResult verify_launches(const WorkloadPair& workloads, const ModulePair& pair, ComparisonOptions options,
                             support::Warnings& warnings) {
  require_named_arrays(pair.criteria.tolerances, workloads.original, pair.original.module);
  return Verification(workloads, pair).run(std::move(options), warnings);
}

}  // namespace ptxemu::verify
