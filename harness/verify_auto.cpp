#include "harness/verify_auto.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "emulator/host_threads.h"
#include "harness/input/mangled_names.h"
#include "harness/input/modules.h"
#include "harness/parallel.h"
#include "harness/progress.h"
#include "harness/verify/origins.h"
#include "harness/verify/trials/search.h"

namespace ptxemu::harness {
namespace {

// Spills to shared memory need a largest block, where neither the user nor the kernel gives one.
constexpr std::uint64_t block_for_shared_spills = 256;

Code allocation_of(const isa::Module& module, const isa::Architecture& architecture, const AutoOptions& options,
                   Warnings& warnings) {
  const AllocationOptions& allocation = options.verify.run.allocation;
  BlockSizes blocks;
  for (const isa::FunctionId kernel : kernels_chosen(module, options.pins)) {
    const isa::Tuning& tuning = module.functions[kernel].tuning;
    BlockSize& size = blocks[kernel];
    size.dynamic_shared_bytes = options.pins.dynamic_shared.value_or(0);
    if (options.pins.block) {
      size.threads = options.pins.block->count();
    } else if (allocation.spill_to == allocator::SpillSpace::shared && !tuning.reqntid && !tuning.maxntid) {
      size.threads = block_for_shared_spills;
    }
  }
  return allocate(module, allocation, architecture, blocks, warnings).code;
}

bool defines_kernel(const isa::Module& module, const std::string& name) {
  const auto id = module.find_function(name);
  return id && module.functions[*id].is_kernel && module.functions[*id].is_defined;
}

KernelVerdict not_run(const Contest& contest, isa::FunctionId kernel, isa::Diagnostic why) {
  why.kind = isa::ErrorKind::inconclusive;
  return {.kernel = contest.original.module.functions[kernel].name,
          .failure = Failure{Status::inconclusive, std::move(why)},
          .before = Coverage().report(contest.original, std::array{kernel})};
}

KernelVerdict lost(const Contest& contest, isa::FunctionId kernel) {
  KernelVerdict verdict =
      not_run(contest, kernel, {.message = contest.rewrite.module.source->file + " has no such kernel"});
  verdict.lost = true;
  return verdict;
}

KernelVerdict verdict_on(const Contest& contest, isa::FunctionId kernel, Doubts doubts, const AutoOptions& options,
                         bool launch_is_the_users, Warnings& warnings) {
  if (!defines_kernel(contest.rewrite.module, contest.original.module.functions[kernel].name))
    return lost(contest, kernel);
  try {
    return search(contest, kernel, doubts, options, warnings);
  } catch (const isa::Error& error) {
    isa::Diagnostic why = error.diagnostic();
    // A launch that the user has asked for is the user's to mend.
    const bool bad_guess = why.kind == isa::ErrorKind::invalid_launch && !launch_is_the_users;
    if (why.kind != isa::ErrorKind::unsupported && !bad_guess) throw;
    why.message = "it cannot run: " + why.message;
    return not_run(contest, kernel, std::move(why));
  }
}

std::optional<Failure> failure_of(const isa::Module& module, const std::vector<KernelVerdict>& kernels) {
  for (const Status status : {Status::mismatch, Status::inconclusive}) {
    const auto kernel = std::ranges::find(kernels, status, &KernelVerdict::status);
    if (kernel == kernels.end()) continue;
    Failure failure = *kernel->failure;
    failure.diagnostic.message = fmt::format("{}: {}", plain_name(kernel->kernel), failure.diagnostic.message);
    return failure;
  }
  if (!kernels.empty()) return std::nullopt;
  return Failure{Status::inconclusive,
                 {.kind = isa::ErrorKind::inconclusive, .message = module.source->file + " has no kernel to launch"}};
}

}  // namespace

std::vector<Unpaired> kernels_added(const isa::Module& original, const isa::Module& rewrite, const Pins& pins) {
  std::vector<Unpaired> added;
  for (const isa::FunctionId kernel : kernels_of(rewrite)) {
    const std::string& name = rewrite.functions[kernel].name;
    const bool chosen = !pins.kernel || match_of(name, *pins.kernel) != NameMatch::none;
    if (chosen && !defines_kernel(original, name)) added.push_back({Side::after, rewrite.source->file, name});
  }
  return added;
}

AutoResult verify_auto(const Path& module, const AutoOptions& options, Warnings& warnings) {
  isa::Module original = read_module(module, warnings, options.verify.run.architecture);
  std::optional<isa::Module> rewrite;
  if (options.verify.against) rewrite = read_module(*options.verify.against, warnings, options.verify.run.architecture);
  return verify_auto(std::move(original), std::move(rewrite), options, warnings);
}

AutoResult verify_auto(isa::Module original, std::optional<isa::Module> rewrite, const AutoOptions& options,
                       Warnings& warnings) {
  const Code before{.module = std::move(original)};
  const isa::Architecture& architecture = architecture_of(before.module, options.verify.run.architecture);
  const std::vector<isa::FunctionId> kernels = kernels_chosen(before.module, options.pins);
  const Code after =
      rewrite ? Code{.module = *std::move(rewrite)} : allocation_of(before.module, architecture, options, warnings);
  const Contest contest{before, after, architecture, options.verify.tolerance};
  const Doubts doubts =
      contest.is_ours() || is_allocation_of(before.module, after.module) ? Doubts::none : Doubts::misuse;

  AutoResult result{.file = before.module.source->file,
                    .rewrite = contest.is_ours() ? std::nullopt : std::optional(after.module.source->file),
                    .kernel_caps = options.verify.run.allocation.kernel_caps,
                    .kernels = std::vector<KernelVerdict>(kernels.size())};
  std::vector<Warnings> warnings_by_kernel(kernels.size());
  const bool launch_is_the_users = kernels.size() == 1 && options.pins.shape_a_launch();
  std::optional<Activity> judging;
  if (kernels.size() > 1) judging.emplace("judging", "kernels", kernels.size());
  const auto judge = [&](std::size_t i) {
    result.kernels[i] = verdict_on(contest, kernels[i], doubts, options, launch_is_the_users, warnings_by_kernel[i]);
    if (judging) judging->advance();
  };
  emulator::with_threads(options.verify.run.threads, [&] { run_parts(kernels.size(), judge); });
  for (const Warnings& each : warnings_by_kernel) warnings.insert(warnings.end(), each.begin(), each.end());
  for (const KernelVerdict& kernel : result.kernels) {
    if (kernel.lost) result.unpaired.push_back({Side::before, result.file, kernel.kernel});
  }
  std::ranges::move(kernels_added(before.module, after.module, options.pins), std::back_inserter(result.unpaired));
  result.failure = failure_of(before.module, result.kernels);
  return result;
}

}  // namespace ptxemu::harness
