#include "harness/verify/trials/attempt.h"

#include <algorithm>
#include <iterator>

#include "harness/execution/differences.h"
#include "harness/verify/trials/exploration.h"

namespace ptxemu::harness {
namespace {

// The rewrite may touch twice the original's pages, and these.
constexpr std::size_t spare_pages = 2048;
// How many instructions that no observer watches take as long as one that is watched.
constexpr std::uint64_t unwatched_speedup = 4;

class StrayWatch : public emulator::Observer {
 public:
  StrayWatch(const MadeUpMemory& original, const MadeUpAddresses& addresses, std::optional<StrayAccess>& stray)
      : original_(original), addresses_(addresses), stray_(stray) {}

  emulator::Interests interests() const override { return {.instructions = false, .accesses = true}; }

  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override {
    if (stray_ || access.space != isa::Space::global) return;
    for (const std::uint32_t lane : emulator::SetBits(access.mask)) {
      for_each_piece(access.addresses[lane], access.size, [&](std::uint64_t piece, std::uint32_t length) {
        const Page* page = original_.find(piece);
        const bool shared = page != nullptr && page->marked(piece, length) == (1U << length) - 1;
        if (shared || stray_ || !addresses_.can_be_made_up(piece)) return;
        stray_ = {{event.function, event.instruction}, piece, access.access != emulator::Access::load};
      });
    }
  }

 private:
  const MadeUpMemory& original_;
  const MadeUpAddresses& addresses_;
  std::optional<StrayAccess>& stray_;
};

// In their variables, pinned buffers and output.
bool are_alike(const Device& original, const Device& rewrite) {
  const std::vector<NamedArray> theirs = rewrite.arrays();
  const auto correspond = [](const NamedArray& a, const NamedArray& b) {
    return a.name == b.name && a.contents.bytes.size() == b.contents.bytes.size();
  };
  return std::ranges::equal(original.arrays(), theirs, correspond) &&
         Differences(original, theirs, rewrite.execution(), std::nullopt).empty();
}

// Blocks run one after another, so a lost atomic or fence between them changes no result.
std::optional<isa::Diagnostic> new_race_in(const Workload& workload, const Contest& contest,
                                           emulator::LaunchOptions options) {
  options.sanitize = true;
  const auto finding_in = [&](const Code& code) {
    Device device(workload, code, contest.width());
    device.run([&](std::size_t) { return options; });
    return device.execution().fault;
  };
  std::optional<isa::Diagnostic> finding = finding_in(contest.rewrite);
  if (!finding || finding->kind != isa::ErrorKind::race || finding_in(contest.original)) return std::nullopt;
  return finding;
}

}  // namespace

Attempt attempt(const Contest& contest, const TrialMaker& maker, const Trial& trial, std::uint64_t most_work,
                bool look_for_races) {
  Workload workload = maker.workload_of(trial);
  FirstContents first(trial.flavour, maker.addresses());
  Attempt result;
  bool alike = true;
  bool rewrite_faulted = false;
  emulator::LaunchOptions in_step_options;
  for (const emulator::Schedule schedule : contest.schedules()) {
    const bool in_step = schedule == emulator::Schedule::in_step;
    if (rewrite_faulted || (!in_step && trial.block.count() <= isa::warp_size)) break;
    Exploration original(workload, contest.original, contest.width(), maker.uses(), first);
    original.run(contest.repeatable(schedule, most_work));
    result.work += original.work();
    result.fault = original.device().execution().fault;
    if (result.fault) return result;
    result.before.add(original.coverage());
    result.wrote_global_memory |= original.wrote_global_memory();

    for (const Contest::Way& way : contest.ways()) {
      Device rewrite(workload, contest.rewrite, contest.width(), way.options);
      const MadeUpMemory memory(first, rewrite.memory(), 2 * original.memory().page_count() + spare_pages);
      StrayWatch strays(original.memory(), maker.addresses(), result.stray);
      emulator::LaunchOptions options = contest.like(original.device().execution().launches.front(), schedule);
      if (in_step) in_step_options = options;
      if (in_step && !way.options.ignore_allocation) options.observers = {&result.after, &strays};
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
  if (look_for_races && !rewrite_faulted) result.new_race = new_race_in(workload, contest, in_step_options);
  if (!alike) result.suspect = std::move(workload);
  return result;
}

}  // namespace ptxemu::harness
