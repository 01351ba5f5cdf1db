#include "verify/rounding.h"

#include <algorithm>
#include <memory>

namespace ptxemu::verify {
namespace {

std::size_t unfusable_in(const isa::RunnableModule& runnable) {
  std::size_t count = 0;
  for (const isa::Function& function : runnable.module.functions)
    count += std::ranges::count_if(function.body, is_unfusable);
  return count;
}

workload::Failure difference_between(Sides& sides, const Run& original, const Run& rewrite, const RunMode& mode) {
  if (const auto& fault = rewrite.execution().fault) return {workload::Status::mismatch, *fault};
  return sides.differences(original, rewrite).first(mode.when);
}

Verdict judge_fusion(Sides& sides, const ModulePair& pair, const RunMode& mode, Fusion theirs) {
  const std::unique_ptr<Run> rewrite = sides.run_rewrite(mode, {.arithmetic = {theirs}});
  if (sides.agree(sides.reference(), *rewrite)) return std::nullopt;
  bool original_changes = false;
  for (const Fusion fusion : fusions) {
    if (!pair.original_variants.fuses()) continue;
    const std::unique_ptr<Run> original = sides.run_original({.arithmetic = {fusion}});
    if (original->execution().fault || sides.agree(*original, *rewrite)) return std::nullopt;
    original_changes |= !sides.agree(sides.as_written(), *original);
  }
  // The sides may offer the same products in other places, and the variants then fuse different ones.
  if (original_changes && unfusable_in(pair.rewrite) >= unfusable_in(pair.original)) return std::nullopt;
  return doubt(difference_between(sides, sides.reference(), *rewrite, mode),
               "ptxas may fuse a mul and an add that the original keeps apart, and after that fusion",
               "keep .rn on them (__fmul_rn, __fadd_rn), or give a tolerance with --rtol and --atol");
}

Verdict judge_approximations(Sides& sides, const RunMode& mode) {
  const std::unique_ptr<Run> original = sides.run_original({.arithmetic = {.errs = true}});
  const std::unique_ptr<Run> rewrite = sides.run_rewrite(mode, {.arithmetic = {.errs = true}});
  if (original->execution().fault || sides.agree(*original, *rewrite)) return std::nullopt;
  return doubt(difference_between(sides, *original, *rewrite, mode),
               "the sides do not approximate the same operations, and with the error that a GPU may make",
               "instructions with .approx or .full are not exact; give a tolerance with --rtol and --atol");
}

}  // namespace

Verdict judge_rounding(Sides& sides, const ModulePair& pair, const Coverage& before, const Coverage& after) {
  if (pair.is_allocation || !pair.needs(Check::rounding)) return std::nullopt;
  const RunMode mode = pair.modes().back();
  for (const Fusion fusion : fusions) {
    if (!pair.rewrite_variants.fuses() || !after.any_ran(is_fusable_product)) continue;
    if (Verdict verdict = judge_fusion(sides, pair, mode, fusion)) return verdict;
  }
  const bool approximates = before.any_ran(is_approximate) || after.any_ran(is_approximate);
  if (!approximates) return std::nullopt;
  return judge_approximations(sides, mode);
}

}  // namespace ptxemu::verify
