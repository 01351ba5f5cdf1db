#include "verify/inputs/promises.h"

#include <algorithm>
#include <cstdint>

namespace ptxemu::verify {
namespace {

constexpr std::uint64_t limit = std::uint64_t{1} << 31;

// A negative offset is small if the original takes it as such, but there is no negative size.
void make_small(Trial& trial, const TrialMaker& maker, const Footprints& footprints) {
  const bool goes_far = reach_far(footprints, maker.addresses());
  trial.profile.no_negative_indices = goes_far;
  for (std::size_t field = 0; field < trial.fields.size(); ++field) {
    const TrialMaker::FieldSlot& slot = maker.slots()[field];
    std::uint64_t& value = trial.fields[field];
    if (!slot.is_extent() || value < limit / 4) continue;
    const bool is_negative = 0 - value < limit;
    if (!is_negative) value %= 1024;
    if (is_negative && (slot.is_bound || goes_far)) value = 0 - value;
  }
}

// If the kernel reads nothing else, what it reads and writes is its input.
void zero_outputs(Trial& trial, const Footprints& footprints) {
  const bool has_input = std::ranges::any_of(footprints, [](const auto& entry) { return entry.second.writes == 0; });
  for (const auto& [pointer, footprint] : footprints) {
    if (footprint.writes != 0 && (has_input || !footprint.is_read)) trial.profile.zeroed.insert(pointer);
  }
}

void make_finite(Trial& trial, const TrialMaker& maker) {
  trial.profile.finite = true;
  trial.profile.scaled_with_specials = false;
  for (std::size_t field = 0; field < trial.fields.size(); ++field) {
    const InferredUse& use = maker.slots()[field].use();
    if (use.kind == InferredUse::Kind::real) trial.fields[field] = made_finite(use.type, trial.fields[field]);
  }
}

}  // namespace

Trial keeping(Promise promise, Trial trial, const TrialMaker& maker, const Footprints& footprints) {
  if (promise == Promise::small) make_small(trial, maker, footprints);
  if (promise == Promise::finite) make_finite(trial, maker);
  if (promise == Promise::zeroed_outputs) zero_outputs(trial, footprints);
  return trial;
}

}  // namespace ptxemu::verify
