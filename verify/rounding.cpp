#include "verify/rounding.h"

#include <memory>
#include <optional>

namespace ptxemu::verify {
namespace {

workload::Failure difference_between(Sides& sides, const Run& original, const Run& rewrite, const RunMode& mode) {
  if (const auto& fault = rewrite.execution().fault) return {workload::Status::mismatch, *fault};
  return sides.differences(original, rewrite).first(mode.when);
}

Verdict judge_fusion(Sides& sides, const ModulePair& pair, const RunMode& mode, Fusion theirs,
                     bool keeps_as_much_apart) {
  const std::unique_ptr<Run> rewrite = sides.run_rewrite(mode, {.arithmetic = {theirs}});
  if (sides.agree(sides.reference(), *rewrite)) return std::nullopt;
  std::optional<workload::Differences> unexplained;
  if (keeps_as_much_apart && !rewrite->execution().fault) unexplained = sides.differences(sides.as_written(), *rewrite);
  for (const Fusion fusion : fusions) {
    if (!pair.original_variants.fuses()) continue;
    const std::unique_ptr<Run> original = sides.run_original({.arithmetic = {fusion}});
    if (original->execution().fault || sides.agree(*original, *rewrite)) return std::nullopt;
    if (unexplained)
      unexplained->subtract(sides.differences(sides.as_written(), *original), workload::Differences::Grain::array);
  }
  // The sides may offer the same products in other places, and the variants then fuse different ones.
  if (unexplained && unexplained->empty()) return std::nullopt;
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
  if (pair.is_allocation || !pair.has_comparable_code() || !pair.needs(Check::rounding)) return std::nullopt;
  const RunMode mode = pair.modes().back();
  const bool keeps_as_much_apart = after.count_if(is_unfusable) >= before.count_if(is_unfusable);
  for (const Fusion fusion : fusions) {
    if (!pair.rewrite_variants.fuses() || !after.any_ran(is_fusable_product)) continue;
    if (Verdict verdict = judge_fusion(sides, pair, mode, fusion, keeps_as_much_apart)) return verdict;
  }
  const bool approximates = before.any_ran(is_approximate) || after.any_ran(is_approximate);
  if (!approximates) return std::nullopt;
  return judge_approximations(sides, mode);
}

}  // namespace ptxemu::verify
