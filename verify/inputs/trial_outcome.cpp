#include "verify/inputs/trial_outcome.h"

#include <algorithm>
#include <iterator>

#include "emulator/machine/access.h"
#include "emulator/machine/lanes.h"
#include "emulator/machine/launch.h"
#include "emulator/machine/observer.h"
#include "isa/runnable_module.h"
#include "isa/types.h"
#include "support/diagnostic.h"
#include "verify/inputs/addresses.h"
#include "verify/inputs/exploration.h"
#include "verify/inputs/generated_memory.h"
#include "verify/runner.h"
#include "workload/device.h"
#include "workload/differences.h"
#include "workload/workload.h"

namespace ptxemu::verify {
namespace {

// The rewrite may touch twice as many pages as the original, plus this many.
constexpr std::size_t spare_pages = 2048;
// How many times faster instructions run without an observer.
constexpr std::uint64_t unwatched_speedup = 4;

class StrayWatch : public emulator::Observer {
 public:
  StrayWatch(const GeneratedMemory& original, const GeneratedAddresses& addresses, std::optional<StrayAccess>& stray)
      : original_(original), addresses_(addresses), stray_(stray) {}

  emulator::Interests interests() const override { return {.instructions = false, .accesses = true}; }

  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override {
    if (stray_ || access.space != isa::Space::global) return;
    for (const std::uint32_t lane : emulator::SetBits(access.mask)) {
      for_each_piece(access.addresses[lane], access.size, [&](std::uint64_t piece, std::uint32_t length) {
        const GeneratedPage* page = original_.find(piece);
        const bool shared = page != nullptr && page->marked(piece, length) == (1U << length) - 1;
        if (shared || stray_ || !addresses_.can_be_generated(piece)) return;
        stray_ = {{event.function, event.instruction}, piece, access.access != emulator::Access::load};
      });
    }
  }

 private:
  const GeneratedMemory& original_;
  const GeneratedAddresses& addresses_;
  std::optional<StrayAccess>& stray_;
};

// Whether both runs left the same variables, pinned buffers and printed output.
bool are_alike(const workload::Device& original, const workload::Device& rewrite) {
  const std::vector<workload::NamedArray> theirs = rewrite.arrays();
  const auto correspond = [](const workload::NamedArray& a, const workload::NamedArray& b) {
    return a.name == b.name && a.contents.bytes.size() == b.contents.bytes.size();
  };
  return std::ranges::equal(original.arrays(), theirs, correspond) &&
         workload::Differences(original.arrays(), original.execution(), theirs, rewrite.execution(), std::nullopt)
             .empty();
}

// Blocks run one after another, so a lost atomic or fence between them changes no result, and only the sanitizer can
// find it.
std::optional<support::Diagnostic> new_race_in(const workload::Workload& workload, const ModulePair& pair,
                                               const emulator::LaunchOptions& options) {
  const auto finding_in = [&](const isa::RunnableModule& runnable) {
    workload::Device device(workload, runnable, pair.width());
    device.run([&](std::size_t) { return options; }, /*sanitize=*/true);
    return device.execution().fault;
  };
  std::optional<support::Diagnostic> finding = finding_in(pair.rewrite);
  if (!finding || finding->kind != support::ErrorKind::race || finding_in(pair.original)) return std::nullopt;
  return finding;
}

}  // namespace

TrialOutcome run_trial(const ModulePair& pair, const TrialMaker& maker, const Trial& trial, std::uint64_t most_work,
                       bool look_for_races) {
  workload::Workload workload = maker.workload_of(trial);
  FirstContents first(trial.profile, maker.addresses());
  TrialOutcome result;
  bool alike = true;
  bool rewrite_faulted = false;
  emulator::LaunchOptions in_step_options;
  for (const emulator::Schedule schedule : pair.schedules()) {
    const bool in_step = schedule == emulator::Schedule::in_step;
    if (rewrite_faulted || (!in_step && trial.block.count() <= isa::warp_size)) break;
    Exploration original(workload, pair.original, pair.width(), maker.uses(), first);
    original.run(repeatable_launch(pair.architecture, schedule, most_work));
    result.work += original.work();
    result.fault = original.device().execution().fault;
    if (result.fault) return result;
    result.before.add(original.coverage());
    result.wrote_global_memory |= original.wrote_global_memory();

    for (const RunMode& mode : pair.modes()) {
      workload::Device rewrite(workload, pair.rewrite, pair.width(), {.ignore_allocation = mode.as_ordinary_ptx});
      const GeneratedMemory memory(first, rewrite.memory(), 2 * original.memory().page_count() + spare_pages);
      StrayWatch strays(original.memory(), maker.addresses(), result.stray);
      emulator::LaunchOptions options =
          launch_held_to(pair.architecture, original.device().execution().launches.front(), schedule);
      if (in_step) in_step_options = options;
      if (in_step && !mode.as_ordinary_ptx) options.observers = {&result.after, &strays};
      rewrite.run([&](std::size_t) { return options; });
      result.work += rewrite.execution().launches.front().counters.warp_instructions / unwatched_speedup;
      rewrite_faulted = rewrite.execution().fault.has_value();
      alike = alike && !rewrite_faulted && memory.holds_the_same_as(original.memory()) &&
              are_alike(original.device(), rewrite);
      if (rewrite_faulted) break;
    }
  }
  if (alike && !look_for_races) return result;
  std::ranges::move(first.as_buffers(maker.pointer_names()), std::back_inserter(workload.buffers));
  if (look_for_races && !rewrite_faulted) result.new_race = new_race_in(workload, pair, in_step_options);
  if (!alike) result.suspect = std::move(workload);
  return result;
}

}  // namespace ptxemu::verify
