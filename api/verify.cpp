// Module::verify and Module::verify_auto.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <utility>

#include "api/binding.h"
#include "api/boundary.h"
#include "api/module_state.h"
#include "isa/dim3_text.h"
#include "isa/mangled_names.h"
#include "isa/module.h"
#include "isa/runnable_module.h"
#include "jobs/verify_auto.h"
#include "memory/comparison.h"
#include "support/diagnostic.h"
#include "verify/coverage.h"
#include "verify/explanation.h"
#include "verify/inputs/search.h"
#include "verify/verification.h"
#include "workload/gpu_choice.h"
#include "workload/machine_code.h"
#include "workload/modules.h"
#include "workload/outcome.h"

namespace ptxemu {
namespace {

memory::Tolerance checked(const Tolerance& tolerance) {
  for (const double bound : {tolerance.relative, tolerance.absolute}) {
    if (bound >= 0 && std::isfinite(bound)) continue;
    throw support::Error(support::ErrorKind::usage,
                         fmt::format("a tolerance is finite and not negative, unlike {}", bound));
  }
  return {.relative = tolerance.relative, .absolute = tolerance.absolute};
}

// `Options` is VerifyOptions or VerifyAutoOptions.
template <class Options>
verify::Criteria criteria_of(const Options& options) {
  verify::Criteria criteria;
  if (options.tolerance) criteria.tolerances.floats = checked(*options.tolerance);
  for (const auto& [name, tolerance] : options.buffer_tolerances) criteria.tolerances.named[name] = checked(tolerance);
  using enum verify::Promise;
  const Assumptions& assume = options.assume;
  for (const auto& [is_given, promise] : {std::pair{assume.no_alias, no_alias},
                                          {assume.aligned, aligned},
                                          {assume.small, small},
                                          {assume.finite, finite},
                                          {assume.zeroed_outputs, zeroed_outputs}}) {
    if (is_given) criteria.promises.insert(promise);
  }
  using verify::Check;
  const SkippedChecks& skip = options.skip;
  for (const auto& [is_skipped, check] : {std::pair{skip.sanitizer, Check::sanitizer},
                                          {skip.order, Check::order},
                                          {skip.rounding, Check::rounding},
                                          {skip.evidence, Check::evidence},
                                          {skip.edges, Check::edges}}) {
    if (is_skipped) criteria.skipped.insert(check);
  }
  return criteria;
}

// The binding has the original's `count` launches, and then the rewrite's.
verify::WorkloadPair split(const api::Binding& binding, std::size_t count, const isa::Module& rewrite) {
  const workload::Workload& both = binding.workload();
  workload::Workload original = both;
  original.launches.resize(count);
  std::erase_if(original.buffers,
                [&](const workload::Buffer& buffer) { return binding.is_only_the_rewrites(buffer.name); });
  const workload::Workload own{
      .buffers = both.buffers,
      .launches = {both.launches.begin() + static_cast<std::ptrdiff_t>(count), both.launches.end()}};
  return verify::with_own_launches(original, own, rewrite);
}

Status status_of(const std::optional<workload::Failure>& failure) {
  if (!failure) return Status::ok;
  return failure->status == workload::Status::mismatch ? Status::mismatch : Status::inconclusive;
}

std::string reason_for(const workload::Failure& failure, const std::optional<verify::Explanation>& explanation) {
  return support::render(failure.diagnostic, workload::name_of(failure.status)) +
         (explanation ? verify::describe(*explanation) : "");
}

std::string reason_for(const jobs::AutoResult& result) {
  std::string text;
  for (const verify::KernelVerdict& kernel : result.kernels) {
    if (!kernel.failure) continue;
    text += fmt::format("{}: {}", isa::plain_name(kernel.kernel), reason_for(*kernel.failure, kernel.explanation));
    if (const auto& trial = kernel.failing_trial) {
      text += fmt::format("  The launch has the grid {}, the block {} and the arguments ({}).\n",
                          isa::flag_text(trial->grid), isa::flag_text(trial->block), fmt::join(trial->arguments, ", "));
    }
  }
  return text.empty() && result.failure ? reason_for(*result.failure, {}) : text;
}

jobs::AutoOptions job_options(const VerifyAutoOptions& options, const workload::GpuChoice& gpu) {
  if (!(options.min_coverage >= 0 && options.min_coverage <= 1)) {
    throw support::Error(support::ErrorKind::usage,
                         fmt::format("min_coverage is a share from 0 to 1, not {}", options.min_coverage));
  }
  const auto pinned = [](std::optional<Dim3> shape) {
    return shape ? std::optional(api::to_isa(*shape)) : std::nullopt;
  };
  return {.verify = {.run = {.architecture = gpu},
                     .against_kernel = options.rewrite_kernel,
                     .criteria = criteria_of(options)},
          .search = {.pins = {.kernel = options.kernel,
                              .grid = pinned(options.grid),
                              .block = pinned(options.block),
                              .arguments = options.pins},
                     .min_coverage = options.min_coverage,
                     .seed = options.seed}};
}

Verdict judge_on_trials(const isa::Module& original, std::optional<isa::Module> rewrite,
                        const jobs::AutoOptions& options) {
  support::Warnings warnings;
  const jobs::AutoResult result = jobs::verify_auto(original, std::move(rewrite), options, warnings);
  verify::CoverageReport total;
  for (const verify::KernelVerdict& kernel : result.kernels) {
    total.instructions += kernel.before.instructions;
    total.ran += kernel.before.ran;
  }
  return {.status = status_of(result.failure),
          .reason = boost::trim_right_copy(reason_for(result)),
          .coverage = total.ran == 0 ? 0 : total.share(),
          .warnings = api::texts_of(warnings)};
}

}  // namespace

Verdict api::judge(const ModuleState& original, const ModuleState& rewrite, const std::vector<Launch>& launches,
                   const VerifyOptions& options, const KeptBuffers* kept) {
  isa::RunnableModule before{.module = original.runnable.module};
  // The rewrite counts as ours only if it was allocated from this very module. Otherwise it may have lost barriers,
  // and its origins may refer to another text.
  isa::RunnableModule after = rewrite.runnable;
  if (after.allocated_from != before.module.source) after = {.module = std::move(after.module)};
  workload::adopt_types(after.module, before.module);
  workload::adopt_types(before.module, after.module);

  const Binding binding(before.module, launches, options.variables,
                        {.rewrite = &after.module, .rewrite_launches = options.rewrite_launches, .kept = kept});
  const isa::Architecture& gpu = workload::architecture_of(before.module, after.module, original.choice);
  support::Warnings warnings;
  // Other launches may do anything, even with an allocation.
  if (!options.rewrite_launches.empty()) after.allocated_from = nullptr;
  verify::WorkloadPair workloads{binding.workload(), binding.workload()};
  if (!options.rewrite_launches.empty()) {
    workloads = split(binding, launches.size(), after.module);
  } else if (!after.allocated_from) {
    workloads =
        verify::with_same_launches(binding.workload(), before.module, after.module, gpu, std::nullopt, warnings);
  }
  verify::Criteria criteria = criteria_of(options);
  for (const auto& [name, tolerance] : std::exchange(criteria.tolerances.named, {}))
    criteria.tolerances.named[binding.buffer_holding(name)] = tolerance;
  for (const std::string& name : binding.scratch()) criteria.tolerances.named[name] = {.absolute = HUGE_VAL};
  const verify::VerifyResult result =
      verify::verify_launches(workloads, {before, after, gpu, criteria},
                              {.max_instructions = options.max_instructions, .sanitize = options.sanitize}, warnings);
  throw_if_faulted(result.before.execution);
  return Verdict{
      .status = status_of(result.failure),
      .reason = result.failure ? boost::trim_right_copy(reason_for(*result.failure, result.explanation)) : "",
      .coverage = result.before.coverage.share(),
      .warnings = texts_of(warnings)};
}

Verdict Module::verify(const Module& rewrite, const std::vector<Launch>& launches, const VerifyOptions& options) const {
  return api::guarded([&] { return api::judge(*state_, *rewrite.state_, launches, options, nullptr); });
}

Verdict Module::verify(const AllocateOptions& allocation, const std::vector<Launch>& launches,
                       const VerifyOptions& options) const {
  const Module allocated = allocate(allocation, launches).module;
  Verdict verdict = verify(allocated, launches, options);
  const std::vector<std::string> earlier = allocated.warnings();
  verdict.warnings.insert(verdict.warnings.begin(), earlier.begin(), earlier.end());
  return verdict;
}

Verdict Module::verify_auto(const Module& rewrite, const VerifyAutoOptions& options) const {
  return api::guarded([&] {
    return judge_on_trials(state_->runnable.module, rewrite.state_->runnable.module,
                           job_options(options, state_->choice));
  });
}

Verdict Module::verify_auto(const AllocateOptions& allocation, const VerifyAutoOptions& options) const {
  return api::guarded([&] {
    jobs::AutoOptions all = job_options(options, state_->choice);
    all.verify.run.allocation = api::job_options(allocation);
    return judge_on_trials(state_->runnable.module, std::nullopt, all);
  });
}

}  // namespace ptxemu
