#include "verify/noise.h"

#include <array>
#include <memory>
#include <set>
#include <unordered_set>

#include "isa/machine_code.h"
#include "verify/closeness.h"

namespace ptxemu::verify {
namespace {

using emulator::Schedule;
using workload::Differences;

// An element that depends on one bit of garbage stays the same in half of the reruns, so once any element has changed,
// the rest must stay the same for many more.
constexpr std::uint64_t reruns_if_steady = 8;
constexpr std::uint64_t reruns_if_changing = 40;

Conditions conditions_of_rerun(std::uint64_t seed, bool reorders, bool reorders_blocks) {
  constexpr std::array schedules{Schedule::in_step, Schedule::lowest_warp_first, Schedule::highest_warp_first};
  if (!reorders) return {.garbage_seed = seed};
  return {.schedule = schedules[seed % schedules.size()],
          .garbage_seed = seed,
          .backwards_skipping = reorders_blocks && seed % 2 == 0 ? std::optional(seed / 2 - 1) : std::nullopt,
          .stress = {.interleaved = seed % 4 >= 2, .uneven_turns = seed % 8 >= 4}};
}

// Notes where a run adds floats atomically. Their order is open even if no rerun happens to change their sum.
class FloatAtomics : public emulator::Observer {
 public:
  emulator::Interests interests() const override { return {.instructions = false, .accesses = true}; }

  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override {
    if (access.access != emulator::Access::atomic || access.mask == 0) return;
    const auto types = isa::as_ptx(*event.instruction).mnemonic.types();
    if (types.empty() || !isa::float_in(types.back())) return;
    in_shared_ |= access.space == isa::Space::shared;
    for (const std::uint32_t lane : emulator::SetBits(access.space == isa::Space::global ? access.mask : 0)) {
      if (!once_.insert(access.addresses[lane]).second) repeatedly_.insert(access.addresses[lane]);
    }
  }

  bool add_into(const workload::NamedArray& array) const {
    const auto next = repeatedly_.lower_bound(array.address);
    return in_shared_ || (next != repeatedly_.end() && *next - array.address < array.contents.bytes.size());
  }

 private:
  bool in_shared_ = false;
  std::unordered_set<std::uint64_t> once_;
  std::set<std::uint64_t> repeatedly_;
};

// Removes the differences of the size of a rounding error, or all of them, from the arrays that `is_open` takes.
template <class Predicate>
void excuse_rounding(Differences& differences, bool of_any_size, Predicate is_open) {
  differences.excuse([&](std::size_t position, const Differences::Array& array) {
    return [=, applies = is_open(position, array), is_rounding = RoundingTest(array)](std::uint64_t index) {
      return applies && (of_any_size || is_rounding(index));
    };
  });
}

// By chance, an element may stay the same in each rerun while its neighbours change. So in an array that changes, all
// differences of the size of a rounding error go too. Returns whether the two had a difference in common.
bool subtract(Differences& differences, const Differences& noise, Differences::Grain grain) {
  const bool any = differences.subtract(noise, grain);
  excuse_rounding(differences, false,
                  [&](std::size_t position, const Differences::Array&) { return noise.arrays().contains(position); });
  return any;
}

// Noise of the size of a rounding error explains no gross one. Takes such arrays out of the noise, once they have
// explained what they can.
void subtract_rounding(Differences& differences, Differences& noise) {
  std::set<std::size_t> rounded;
  noise.excuse([&](std::size_t position, const Differences::Array& array) {
    const RoundingTest is_rounding(array);
    bool is_all_rounding = isa::bits_of(array.reference.contents.type) >= 32;
    for (std::size_t at = array.differing.find_first(); at < array.differing.size() && is_all_rounding;
         at = array.differing.find_next(at))
      is_all_rounding = is_rounding(at);
    if (is_all_rounding) rounded.insert(position);
    return [=](std::uint64_t) { return is_all_rounding; };
  });
  differences.excuse([&](std::size_t position, const Differences::Array& array) {
    return [applies = rounded.contains(position), is_slight = RoundingTest(array, gross_error)](std::uint64_t index) {
      return applies && is_slight(index);
    };
  });
}

}  // namespace

std::optional<Freedom> discard_noise(Sides& sides, const Conditions& conditions, Freedoms freedoms,
                                     Differences& differences) {
  // Returns nothing if the original faults.
  const auto noise_under = [&](const Conditions& each) -> std::optional<Differences> {
    const std::unique_ptr<Run> again = sides.run_original(each);
    return again->execution().fault ? std::nullopt : std::optional(sides.differences(sides.reference(), *again));
  };
  for (const Fusion fusion : fusions) {
    const auto noise = freedoms.fusion ? noise_under({.arithmetic = {fusion}}) : std::nullopt;
    if (noise) subtract(differences, *noise, Differences::Grain::element);
    if (differences.empty()) return Freedom::fusion;
  }

  if (const auto noise = freedoms.approximation ? noise_under({.arithmetic = {.errs = true}}) : std::nullopt) {
    excuse_rounding(differences, false, [&](std::size_t position, const Differences::Array&) {
      return noise->arrays().contains(position);
    });
    if (differences.empty()) return Freedom::approximation;
  }

  // Over a kernel's many trials some order-dependent element would stay the same by chance, so whole arrays are
  // discarded.
  const auto grain = allows_misuse(freedoms.nondeterminism) ? Differences::Grain::array : Differences::Grain::element;
  const bool reorders = freedoms.nondeterminism != Nondeterminism::none;
  if (reorders) {
    FloatAtomics atomics;
    sides.run_original({}, {{&atomics}});
    excuse_rounding(differences, freedoms.nondeterminism == Nondeterminism::misuse && !sides.has_tolerances(),
                    [&](std::size_t, const Differences::Array& array) {
                      return isa::float_in(array.reference.contents.type) && atomics.add_into(array.reference);
                    });
  }
  bool reorders_blocks = reorders;
  std::uint64_t reruns = reruns_if_steady;
  for (std::uint64_t seed = describe(conditions).empty() ? 1 : 0; seed <= reruns && !differences.empty(); ++seed) {
    const Conditions each = seed == 0 ? conditions : conditions_of_rerun(seed, reorders, reorders_blocks);
    if (auto noise = noise_under(each)) {
      if (freedoms.nondeterminism == Nondeterminism::varied) subtract_rounding(differences, *noise);
      if (subtract(differences, *noise, grain)) reruns = reruns_if_changing;
    } else if (each.backwards_skipping) {
      // Some correct kernels, such as a scan with decoupled look-back, rely on lower blocks starting first.
      reorders_blocks = false;
    } else if (!each.stress.interleaved) {
      // None of its results are reliable.
      differences.clear();
    }
  }
  if (!differences.empty()) return std::nullopt;
  return !reorders || depends_on_garbage(sides) ? Freedom::garbage : Freedom::order;
}

bool depends_on_garbage(Sides& sides) {
  for (std::uint64_t seed = 1; seed <= reruns_if_steady; ++seed) {
    if (!sides.agree(sides.reference(), *sides.run_original({.garbage_seed = seed}))) return true;
  }
  return false;
}

}  // namespace ptxemu::verify
