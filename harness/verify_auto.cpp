#include "harness/verify_auto.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "emulator/host_threads.h"
#include "harness/input/modules.h"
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

KernelVerdict cannot_run(const Contest& contest, isa::FunctionId kernel, isa::Diagnostic why) {
  why.message = "it cannot run: " + why.message;
  why.kind = isa::ErrorKind::inconclusive;
  return {.kernel = contest.original.module.functions[kernel].name,
          .failure = Failure{Status::inconclusive, std::move(why)},
          .before = Coverage().report(contest.original, std::array{kernel})};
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

  AutoResult result{.kernels = std::vector<KernelVerdict>(kernels.size())};
  std::vector<Warnings> warnings_by_kernel(kernels.size());
  const auto judge = [&](std::size_t i) {
    try {
      result.kernels[i] = search(contest, kernels[i], doubts, options, warnings_by_kernel[i]);
    } catch (const isa::Error& error) {
      // A launch that the user has asked for is the user's to mend.
      const bool made_up = kernels.size() > 1 || !options.pins.shape_a_launch();
      const isa::ErrorKind kind = error.diagnostic().kind;
      if (kind != isa::ErrorKind::unsupported && !(kind == isa::ErrorKind::invalid_launch && made_up)) throw;
      result.kernels[i] = cannot_run(contest, kernels[i], error.diagnostic());
    }
  };
  emulator::with_threads(options.verify.run.threads, [&] { emulator::run_in_parallel(kernels.size(), judge); });
  for (const Warnings& each : warnings_by_kernel) warnings.insert(warnings.end(), each.begin(), each.end());
  result.failure = failure_of(before.module, result.kernels);
  return result;
}

}  // namespace ptxemu::harness
