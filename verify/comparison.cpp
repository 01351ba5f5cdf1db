#include "verify/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <map>

#include "support/host_threads.h"
#include "support/progress.h"
#include "workload/differences.h"
#include "workload/footprint.h"

namespace ptxemu::verify {
namespace {

using emulator::Schedule;

// No schedule changes the order of one warp's atomics, though a sound rewrite may.
class AtomicsWatch : public emulator::Observer {
 public:
  emulator::Interests interests() const override { return {.instructions = false, .accesses = true}; }

  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override {
    if (access.access != emulator::Access::atomic || event.instruction->memory.uses_mbarrier()) return;
    warps_ |= emulator::lane_bit[event.warp_in_block];
    lanes_ |= access.mask;
  }

  bool is_one_warps_alone() const { return std::popcount(warps_) == 1 && std::popcount(lanes_) > 1; }

 private:
  std::uint32_t warps_ = 0;
  emulator::LaneMask lanes_ = 0;
};

VerifiedSide report_side(const workload::Device& device, const isa::RunnableModule& code, const Coverage& coverage) {
  VerifiedSide side{.execution = device.execution()};
  std::vector<isa::FunctionId> kernels;
  for (const workload::LaunchReport& launch : side.execution.launches) {
    if (side.registers.contains(launch.kernel)) continue;
    kernels.push_back(*code.module.find_function(launch.kernel));
    side.registers[launch.kernel] = workload::register_use(code.module, kernels.back());
  }
  side.coverage = coverage.report(code, kernels);
  return side;
}

struct Side {
  Side(const workload::Workload& workload, const ModulePair& pair, ModulePair::RunMode how)
      : mode(std::move(how)), device(workload, pair.rewrite, pair.width(), mode.options) {}

  ModulePair::RunMode mode;
  workload::Device device;
};

// How one side departs from the original.
struct Verdict {
  workload::Failure failure;
  const Side* side = nullptr;  // null for a failed expectation
  std::optional<ElementPlaces> element;
};

Verdict doubtful(const workload::Failure& difference, std::string_view why, std::string hint) {
  return {{workload::Status::inconclusive,
           {.kind = support::ErrorKind::inconclusive,
            .message = fmt::format("{}: {}", why, difference.diagnostic.message),
            .hint = std::move(hint)},
           difference.element}};
}

// A comparison under one schedule.
class Verifier {
 public:
  Verifier(const workload::Workload& workload, const ModulePair& pair, const ComparisonOptions& options,
           Schedule schedule)
      : workload_(workload),
        pair_(pair),
        options_(options),
        schedule_(schedule),
        before_(workload, pair.original, pair.width()) {
    for (ModulePair::RunMode& mode : pair.modes()) sides_.emplace_back(workload, pair, std::move(mode));
  }

  const support::Warnings& warnings() const { return before_.warnings(); }

  // The coverage is measured only in step, since an observer costs time.
  VerifyResult verify(support::Activity& runs) {
    std::array<Coverage, 2> coverage;
    const auto run = [&](workload::Device& device, const workload::Device::Plan& plan, Coverage* observer) {
      device.run(
          [&](std::size_t launch) {
            emulator::LaunchOptions options = plan(launch);
            if (observer != nullptr && schedule_ == Schedule::in_step) options.observers = {observer};
            return options;
          },
          options_.sanitize);
      runs.advance();
    };
    run(before_, [&](std::size_t) { return pair_.repeatable(schedule_, options_.max_instructions); }, &coverage[0]);
    VerifyResult result{.before = report_side(before_, pair_.original, coverage[0]),
                        .buffers = workload_.buffers.size(),
                        .variables = before_.arrays().size() - workload_.buffers.size(),
                        .expectations = workload_.expectations.size()};
    if (const auto& fault = before_.execution().fault) {
      result.failure = workload::Failure{workload::Status::fault, *fault};
      return result;
    }
    support::run_parts(sides_.size(), [&](std::size_t side) {
      run(sides_[side].device, like_the_original(schedule_, 0), side == 0 ? &coverage[1] : nullptr);
    });
    result.after = report_side(sides_.front().device, pair_.rewrite, coverage[1]);
    if (const std::optional<Verdict> verdict = judge()) {
      result.failure = verdict->failure;
      if (verdict->side != nullptr) result.explanation = explanation_of(*verdict);
    }
    if (options_.files != nullptr && (schedule_ == Schedule::in_step || result.failure)) {
      options_.files->save(sides_.front().device);
    }
    return result;
  }

 private:
  workload::Device::Plan like_the_original(Schedule schedule, std::uint64_t garbage_seed,
                                           emulator::Observer* observer = nullptr) const {
    return [=, this](std::size_t index) {
      emulator::LaunchOptions launch = pair_.like(before_.execution().launches[index], schedule);
      launch.garbage_seed = garbage_seed;
      if (observer != nullptr) launch.observers = {observer};
      return launch;
    };
  }

  // A sure failure comes before a doubt.
  std::optional<Verdict> judge() {
    const support::Activity judging("comparing the results");
    std::optional<Verdict> doubt;
    for (const Side& side : sides_) {
      std::optional<Verdict> verdict = side.device.execution().fault ? judge_fault(side) : judge_results(side);
      if (verdict && verdict->failure.status == workload::Status::mismatch) return verdict;
      if (!doubt) doubt = std::move(verdict);
    }
    // As in `run`. What is expected of atomics may hold for no other order.
    if (schedule_ != Schedule::in_step) return doubt;
    if (auto failure = workload::check_expectations(before_, "in the original")) return Verdict{*failure};
    for (const Side& side : sides_) {
      if (auto failure = workload::check_expectations(side.device, side.mode.when)) return Verdict{*failure};
    }
    return doubt;
  }

  Verdict judge_fault(const Side& side) const {
    workload::Failure failure{workload::Status::mismatch, *side.device.execution().fault};
    failure.diagnostic.message += fmt::format("; the fault is only {}", side.mode.when);
    if (auto excuse = excuse_as_misuse(failure)) return *excuse;
    if (options_.nondeterminism != Nondeterminism::order && depends_on_garbage()) {
      return doubtful(failure, "the original's own result is not repeatable",
                      "the original reads a register, local memory or shared memory before it writes it");
    }
    return {failure, &side};
  }

  std::optional<Verdict> judge_results(const Side& side) {
    const std::vector<workload::NamedArray> counterparts = counterparts_in(side.device);
    workload::Differences differences(before_, counterparts, side.device.execution(), pair_.tolerance);
    if (differences.empty()) return std::nullopt;
    const workload::Failure first = differences.first(side.mode.when);
    if (auto excuse = excuse_as_misuse(first)) return excuse;
    discard_what_is_not_repeatable(differences);
    if (differences.empty()) {
      return doubtful(first, "the sides differ only where the original's own result is not repeatable",
                      "the original depends on the order of its warps or blocks, or reads a register, local memory or "
                      "shared memory before it writes it");
    }
    Verdict verdict{differences.first(side.mode.when), &side};
    if (const auto element = differences.first_element()) {
      const workload::NamedArray& theirs = counterparts[element->array];
      const std::uint32_t size = isa::bytes_of(theirs.contents.type);
      verdict.element = {.original = before_.arrays()[element->array].address + element->index * size, .size = size};
      if (theirs.address != 0) verdict.element->rewrite = theirs.address + element->index * size;
    }
    return verdict;
  }

  // For each of the original's arrays, the one to compare it with. Its address is 0 if the other side lacks it.
  std::vector<workload::NamedArray> counterparts_in(const workload::Device& other) {
    std::map<std::pair<bool, std::string>, workload::NamedArray> theirs;
    for (const workload::NamedArray& array : other.arrays()) theirs[{array.is_buffer, array.name}] = array;
    std::vector<workload::NamedArray> arrays = before_.arrays();
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      std::span<const std::byte>& bytes = arrays[i].contents.bytes;
      const auto found = theirs.find({arrays[i].is_buffer, arrays[i].name});
      if (found == theirs.end()) {
        // A rewrite may drop a variable, but only one that the original leaves as it was.
        if (!untouched_) untouched_.emplace(workload_, pair_.original, pair_.width());
        bytes = untouched_->arrays()[i].contents.bytes;
        arrays[i].address = 0;
      } else if (found->second.contents.bytes.size() == bytes.size()) {
        bytes = found->second.contents.bytes;
        arrays[i].address = found->second.address;
      } else {
        throw support::Error(support::ErrorKind::invalid_launch,
                             fmt::format("the variable '{}' has {} bytes in the original, but {} in the rewrite",
                                         arrays[i].name, bytes.size(), found->second.contents.bytes.size()));
      }
    }
    return arrays;
  }

  std::optional<Verdict> excuse_as_misuse(const workload::Failure& difference) const {
    if (options_.nondeterminism != Nondeterminism::misuse) return std::nullopt;
    AtomicsWatch atomics;
    workload::Device again(workload_, pair_.original, pair_.width());
    again.run(like_the_original(schedule_, 0, &atomics), true);
    if (const auto& finding = again.execution().fault) {
      return doubtful(difference, "the original is not well defined for this launch", finding->message);
    }
    if (!atomics.is_one_warps_alone()) return std::nullopt;
    return doubtful(difference, "the result may depend on the order of one warp's atomics", {});
  }

  // What changes when the original runs again; nothing if it faults, and so none of its results can be relied on.
  std::optional<workload::Differences> noise_under(Schedule schedule, std::uint64_t garbage_seed,
                                                   std::optional<std::uint64_t> backwards_skipping = {}) const {
    workload::Device again(workload_, pair_.original, pair_.width());
    again.run([&](std::size_t index) {
      emulator::LaunchOptions launch = like_the_original(schedule, garbage_seed)(index);
      launch.backwards_skipping = backwards_skipping;
      return launch;
    });
    if (again.execution().fault) return std::nullopt;
    return workload::Differences(before_, again.arrays(), again.execution(), pair_.tolerance);
  }

  bool depends_on_garbage() const {
    for (std::uint64_t seed = 1; seed <= reruns_if_steady; ++seed) {
      if (const auto noise = noise_under(schedule_, seed); !noise || !noise->empty()) return true;
    }
    return false;
  }

  void discard_what_is_not_repeatable(workload::Differences& differences) const {
    // Among the many trials that a kernel gets, some element that depends on the order would stay the same by chance.
    const auto grain = options_.nondeterminism == Nondeterminism::misuse ? workload::Differences::Grain::array
                                                                         : workload::Differences::Grain::element;
    const bool reorders = options_.nondeterminism != Nondeterminism::none;
    bool reorders_blocks = reorders;
    std::uint64_t reruns = reruns_if_steady;
    for (std::uint64_t seed = 1; seed <= reruns && !differences.empty(); ++seed) {
      const Schedule schedule = reorders ? all_schedules[seed % all_schedules.size()] : schedule_;
      const bool backwards = reorders_blocks && seed % 2 == 0;
      const auto noise = noise_under(schedule, seed, backwards ? std::optional(seed / 2 - 1) : std::nullopt);
      // Sound kernels, such as a scan that looks back, count on lower blocks to start first.
      if (!noise && backwards) {
        reorders_blocks = false;
        continue;
      }
      if (!noise) {
        differences.clear();
      } else if (differences.subtract(*noise, grain)) {
        reruns = reruns_if_changing;
      }
    }
  }

  Explanation explanation_of(const Verdict& verdict) const {
    const support::Activity explaining("finding where the sides part");
    const auto rerun_of = [this](const isa::RunnableModule& code, const emulator::LoadOptions& load) {
      const auto run = [this, &code, load](emulator::Observer& observer, std::uint64_t garbage_seed) {
        workload::Device(workload_, code, pair_.width(), load)
            .run(like_the_original(schedule_, garbage_seed, &observer));
      };
      return Rerun{code, run, !load.ignore_allocation};
    };
    return explain(rerun_of(pair_.original, {}), rerun_of(pair_.rewrite, verdict.side->mode.options), verdict.element);
  }

  const workload::Workload& workload_;
  const ModulePair& pair_;
  const ComparisonOptions& options_;
  Schedule schedule_;
  workload::Device before_;
  std::deque<Side> sides_;
  std::optional<workload::Device> untouched_;
};

}  // namespace

VerifyResult compare(const workload::Workload& workload, const ModulePair& pair, const ComparisonOptions& options,
                     support::Warnings& warnings) {
  // The original, each way of running the rewrite, and a rerun.
  workload::require_room_for(workload, pair.original.module, pair.modes().size() + 2);
  support::Activity runs("verifying", "runs", pair.schedules().size() * (1 + pair.modes().size()));
  const auto verify_in_step = [&] {
    Verifier verifier(workload, pair, options, Schedule::in_step);
    warnings.insert(warnings.end(), verifier.warnings().begin(), verifier.warnings().end());
    return verifier.verify(runs);
  };
  VerifyResult result = verify_in_step();
  for (const Schedule schedule : pair.schedules()) {
    if (schedule == Schedule::in_step) continue;
    if (result.failure && result.failure->status != workload::Status::inconclusive) break;
    VerifyResult apart = Verifier(workload, pair, options, schedule).verify(runs);
    if (!apart.failure) continue;
    apart.failure->diagnostic.message += ", when a block's warps run one at a time";
    apart.before.coverage = result.before.coverage;
    apart.after.coverage = result.after.coverage;
    result = std::move(apart);
  }
  return result;
}

}  // namespace ptxemu::verify
