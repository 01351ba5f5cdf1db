#include "jobs/verify_auto.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "allocator/allocate.h"
#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/module.h"
#include "isa/runnable_module.h"
#include "jobs/json.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/host_threads.h"
#include "support/progress.h"
#include "support/spelling.h"
#include "verify/coverage.h"
#include "verify/inputs/pins.h"
#include "verify/module_pair.h"
#include "verify/own_launches.h"
#include "workload/allocation.h"
#include "workload/modules.h"
#include "workload/outcome.h"

namespace ptxemu::jobs {
namespace {

// Spilling to shared memory needs a block size. This one is assumed if neither the user nor the kernel gives one.
constexpr std::uint64_t block_for_shared_spills = 256;

isa::RunnableModule allocation_of(const isa::Module& module, const isa::Architecture& architecture,
                                  const AutoOptions& options, support::Warnings& warnings) {
  const workload::AllocationOptions& allocation = options.verify.run.allocation;
  workload::BlockSizes blocks;
  for (const isa::FunctionId kernel : verify::kernels_chosen(module, options.search.pins)) {
    const isa::Tuning& tuning = module.functions[kernel].tuning;
    workload::BlockSize& size = blocks[kernel];
    size.dynamic_shared_bytes = options.search.pins.dynamic_shared.value_or(0);
    if (options.search.pins.block) {
      size.threads = options.search.pins.block->count();
    } else if (allocation.spill_to == allocator::SpillSpace::shared && !tuning.reqntid && !tuning.maxntid) {
      size.threads = block_for_shared_spills;
    }
  }
  return workload::allocate(module, allocation, architecture, blocks, warnings).runnable;
}

verify::KernelVerdict not_run(const verify::ModulePair& pair, isa::FunctionId kernel, support::Diagnostic why) {
  why.kind = support::ErrorKind::inconclusive;
  return {.kernel = pair.original.module.functions[kernel].name,
          .failure = workload::Failure{workload::Status::inconclusive, std::move(why)},
          .before = verify::Coverage().report(pair.original, std::array{kernel})};
}

verify::KernelVerdict lost(const verify::ModulePair& pair, isa::FunctionId kernel) {
  verify::KernelVerdict verdict =
      not_run(pair, kernel, {.message = pair.rewrite.module.source->file + " has no such kernel"});
  verdict.lost = true;
  return verdict;
}

verify::KernelVerdict verdict_on(const verify::ModulePair& pair, isa::FunctionId kernel, const AutoOptions& options,
                                 bool launch_is_the_users, support::Warnings& warnings) {
  const isa::Module& original = pair.original.module;
  const std::optional<std::string>& named = options.verify.against_kernel;
  const std::optional<isa::FunctionId> rewritten =
      named ? workload::find_kernel(pair.rewrite.module, *named)
            : verify::counterpart_of(original.functions[kernel], original, pair.rewrite.module);
  if (!rewritten) return lost(pair, kernel);
  try {
    return verify::search(pair, kernel, *rewritten, options.search, options.verify.run.max_instructions, warnings);
  } catch (const support::Error& error) {
    support::Diagnostic why = error.diagnostic();
    // An invalid launch is an error if the user pinned it, but only inconclusive if we generated it.
    const bool bad_guess = why.kind == support::ErrorKind::invalid_launch && !launch_is_the_users;
    if (why.kind != support::ErrorKind::unsupported && !bad_guess) throw;
    why.message = "it cannot run: " + why.message;
    return not_run(pair, kernel, std::move(why));
  }
}

std::optional<workload::Failure> failure_of(const isa::Module& module,
                                            const std::vector<verify::KernelVerdict>& kernels) {
  for (const workload::Status status : {workload::Status::mismatch, workload::Status::inconclusive}) {
    const auto kernel = std::ranges::find(kernels, status, &verify::KernelVerdict::status);
    if (kernel == kernels.end()) continue;
    workload::Failure failure = *kernel->failure;
    failure.diagnostic.message = fmt::format("{}: {}", isa::plain_name(kernel->kernel), failure.diagnostic.message);
    return failure;
  }
  if (!kernels.empty()) return std::nullopt;
  return workload::Failure{
      workload::Status::inconclusive,
      {.kind = support::ErrorKind::inconclusive, .message = module.source->file + " has no kernel to launch"}};
}

// It is no error, since another module of a folder may have the buffer.
void warn_of_unused_tolerances(const verify::Tolerances& tolerances, const isa::Module& module,
                               const std::vector<verify::KernelVerdict>& kernels, support::Warnings& warnings) {
  std::vector<std::string> names;
  for (const isa::Variable& variable : module.variables) names.push_back(variable.name);
  for (const verify::KernelVerdict& kernel : kernels)
    names.insert(names.end(), kernel.buffers.begin(), kernel.buffers.end());
  for (const auto& [name, tolerance] : tolerances.named) {
    if (std::ranges::count(names, name) != 0 || name.starts_with("memory_at_")) continue;
    warnings.push_back(
        {.kind = support::ErrorKind::usage,
         .message = fmt::format("a tolerance is given for '{}', but {} has no such buffer", name, module.source->file),
         .hint = support::suggest(name, names, "buffers")});
  }
}

Json verdict_json(const verify::KernelVerdict& verdict) {
  Json json{{"kernel", verdict.kernel},
            {"status", workload::name_of(verdict.status())},
            {"coverage", verdict.before.share()},
            {"before", json_of(verdict.before)},
            {"after", verdict.trials > 0 ? json_of(verdict.after) : Json()},
            {"trials", verdict.trials},
            {"compared", verdict.compared},
            {"dropped", verdict.dropped},
            {"unjudged", verdict.unjudged}};
  if (verdict.failure) json["error"] = json_of(*verdict.failure);
  if (const auto& trial = verdict.failing_trial) {
    json["trial"] = {{"name", trial->name},
                     {"grid", json_of(trial->grid)},
                     {"block", json_of(trial->block)},
                     {"arguments", trial->arguments}};
    json["replay"] = trial->replay;
    json["explanation"] = json_of(verdict.explanation);
  }
  return json;
}

Json unpaired_json(const Unpaired& unpaired) {
  return {{"only_in", unpaired.only_in == Side::before ? "before" : "after"},
          {"file", unpaired.file},
          {"kernel", or_null(unpaired.kernel)}};
}

}  // namespace

std::vector<Unpaired> kernels_added(const isa::Module& original, const isa::Module& rewrite, const verify::Pins& pins) {
  std::vector<Unpaired> added;
  for (const isa::FunctionId kernel : workload::kernels_of(rewrite)) {
    const std::string& name = rewrite.functions[kernel].name;
    const bool chosen = !pins.kernel || isa::match_of(name, *pins.kernel) != isa::NameMatch::none;
    if (chosen && !verify::counterpart_of(rewrite.functions[kernel], rewrite, original))
      added.push_back({Side::after, rewrite.source->file, name});
  }
  return added;
}

AutoResult verify_auto(const support::Path& module, const AutoOptions& options, support::Warnings& warnings) {
  isa::Module original = workload::read_module(module, warnings, options.verify.run.architecture);
  std::optional<isa::Module> rewrite;
  if (options.verify.against)
    rewrite = workload::read_rewrite(*options.verify.against, original, warnings, options.verify.run.architecture);
  if (!rewrite) workload::require_code_as_chosen(options.verify.run.architecture, {&original});
  return verify_auto(std::move(original), std::move(rewrite), options, warnings);
}

AutoResult verify_auto(isa::Module original, std::optional<isa::Module> rewrite, const AutoOptions& options,
                       support::Warnings& warnings) {
  workload::require_ptx(original, "launches are generated from PTX");
  const isa::RunnableModule before{.module = std::move(original)};
  const isa::Architecture& architecture =
      workload::architecture_of(before.module, rewrite ? *rewrite : before.module, options.verify.run.architecture);
  const std::vector<isa::FunctionId> kernels = verify::kernels_chosen(before.module, options.search.pins);
  if (options.verify.against_kernel && kernels.size() > 1)
    throw support::Error(support::ErrorKind::usage, "the rewrite's kernel is named, but the original's is not",
                         "choose it with --kernel");
  const isa::RunnableModule after = rewrite ? isa::RunnableModule{.module = *std::move(rewrite)}
                                            : allocation_of(before.module, architecture, options, warnings);
  const verify::ModulePair pair{before, after, architecture, options.verify.criteria};

  AutoResult result{.file = before.module.source->file,
                    .rewrite = pair.is_ours() ? std::nullopt : std::optional(after.module.source->file),
                    .kernel_caps = options.verify.run.allocation.kernel_caps,
                    .kernels = std::vector<verify::KernelVerdict>(kernels.size())};
  std::vector<support::Warnings> warnings_by_kernel(kernels.size());
  const bool launch_is_the_users = kernels.size() == 1 && options.search.pins.shape_a_launch();
  std::optional<support::Activity> judging;
  if (kernels.size() > 1) judging.emplace("judging", "kernels", kernels.size());
  const auto judge = [&](std::size_t i) {
    result.kernels[i] = verdict_on(pair, kernels[i], options, launch_is_the_users, warnings_by_kernel[i]);
    if (judging) judging->advance();
  };
  support::with_threads(options.verify.run.threads, [&] { support::run_parts(kernels.size(), judge); });
  for (const support::Warnings& each : warnings_by_kernel) warnings.insert(warnings.end(), each.begin(), each.end());
  for (const verify::KernelVerdict& kernel : result.kernels) {
    if (kernel.lost) result.unpaired.push_back({Side::before, result.file, kernel.kernel});
  }
  if (!options.verify.against_kernel)
    std::ranges::move(kernels_added(before.module, after.module, options.search.pins),
                      std::back_inserter(result.unpaired));
  warn_of_unused_tolerances(pair.criteria.tolerances, before.module, result.kernels, warnings);
  result.failure = failure_of(before.module, result.kernels);
  return result;
}

Json json_of(const AutoResult& result) {
  return {{"kernels", kernels_json({&result, 1})}, {"unpaired", json_of(result.unpaired)}};
}

Json kernels_json(std::span<const AutoResult> modules) {
  Json kernels = Json::array();
  for (const AutoResult& module : modules) {
    for (const verify::KernelVerdict& verdict : module.kernels) {
      kernels.push_back({{"file", module.file}});
      kernels.back().update(verdict_json(verdict));
    }
  }
  return kernels;
}

Json json_of(const std::vector<Unpaired>& unpaired) { return list_of(unpaired, unpaired_json); }

}  // namespace ptxemu::jobs
