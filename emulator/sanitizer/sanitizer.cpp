#include "emulator/sanitizer/sanitizer.h"

#include <optional>
#include <utility>

#include "emulator/machine/fault.h"
#include "emulator/sanitizer/races/detector.h"
#include "emulator/sanitizer/values/tracker.h"

namespace ptxemu::emulator {
namespace {

// No memory that a single access can reach is larger, so such an access is about to fault.
constexpr std::uint32_t largest_access = 1 << 24;

// What lasts for one launch.
struct Watch {
  Watch(const LaunchContext& context, sanitizer::ByteShadow& global, sanitizer::Findings& findings)
      : reporter(context, findings),
        footprint(context.program.host),
        races(context, reporter),
        values(context, global, reporter) {}

  sanitizer::Reporter reporter;
  sanitizer::Footprint footprint;
  sanitizer::RaceDetector races;
  sanitizer::ValueTracker values;
  std::uint64_t issued_since_finding = 0;
};

}  // namespace

struct Sanitizer::State {
  std::uint64_t patience = 0;
  sanitizer::ByteShadow global{true};
  sanitizer::Findings findings;
  std::optional<Watch> watch;
};

Sanitizer::Sanitizer(std::uint64_t patience) : state_(std::make_unique<State>()) { state_->patience = patience; }
Sanitizer::~Sanitizer() = default;

void Sanitizer::mark_unwritten(std::uint64_t address, std::uint64_t size) { state_->global.mark(address, size, false); }
void Sanitizer::mark_written(std::uint64_t address, std::uint64_t size) { state_->global.mark(address, size, true); }

void Sanitizer::copy_state(std::uint64_t to, std::uint64_t from, std::uint64_t size) {
  // The ranges may overlap, so all of the source is read first: as the offsets and sizes of its unwritten stretches.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> gaps;
  sanitizer::for_each_line(from, size, [&](std::uint64_t line, sanitizer::ByteMask bytes) {
    for (bytes &= state_->global.unwritten(line); bytes != 0;) {
      const std::uint32_t first = std::countr_zero(bytes);
      const std::uint32_t count = std::countr_one(bytes >> first);
      const std::uint64_t offset = line * sanitizer::line_size + first - from;
      if (gaps.empty() || gaps.back().first + gaps.back().second != offset) gaps.emplace_back(offset, 0);
      gaps.back().second += count;
      bytes &= ~sanitizer::bit_range(first, count);
    }
  });
  mark_written(to, size);
  for (const auto& [offset, count] : gaps) mark_unwritten(to + offset, count);
}

std::vector<Finding> Sanitizer::take_findings() { return std::exchange(state_->findings.fresh, {}); }

void Sanitizer::on_launch(const LaunchEvent& event) {
  state_->watch.emplace(*event.context, state_->global, state_->findings);
}

void Sanitizer::on_block_start(std::uint64_t block) {
  state_->watch->races.start_block(block);
  state_->watch->values.start_block(block);
}

void Sanitizer::on_block_end(std::uint64_t block) {
  state_->watch->races.end_block(block);
  state_->watch->values.end_block(block);
}

void Sanitizer::on_access(const WarpEvent& warp, const AccessEvent& event) {
  const bool is_common = event.space == isa::Space::global || event.space == isa::Space::shared;
  if ((!is_common && event.space != isa::Space::local) || event.size > largest_access) return;
  Watch& watch = *state_->watch;
  const std::span<const sanitizer::Run> runs = watch.footprint.runs_of(event);
  if (is_common && !event.spill) watch.races.access(warp, event, runs);
  watch.values.access(warp, event, runs);
}

void Sanitizer::on_issue(const BlockEvent& event, std::uint32_t instruction) {
  Watch& watch = *state_->watch;
  watch.races.issue(event, instruction);
  watch.values.issue(event, instruction);
  if (!state_->findings.fresh.empty() && ++watch.issued_since_finding > state_->patience) {
    const isa::Diagnostic& first = state_->findings.fresh.front().diagnostic;
    throw Fault(first.kind, std::nullopt, first.message, first.hint);
  }
}

void Sanitizer::on_call(const BlockEvent& event) { state_->watch->values.call(event); }
void Sanitizer::on_return(const BlockEvent& event) { state_->watch->values.return_from(event); }

void Sanitizer::on_meeting(const BlockEvent& event, const Slot& members) {
  Watch& watch = *state_->watch;
  for (const std::uint32_t warp : event.lanes.warps()) {
    const Row& masks = event.registers.row(warp, members);
    watch.races.meet(event, warp, masks, watch.values.meet(event, warp, masks));
  }
}

void Sanitizer::on_barrier(const BlockEvent& event, const BarrierEvent& barrier) {
  state_->watch->races.barrier(event, barrier);
}

void Sanitizer::on_mbarrier(std::uint64_t block, ThreadId thread, const MbarrierEvent& event) {
  state_->watch->races.mbarrier(block, thread, event);
}

void Sanitizer::on_heap(const WarpEvent& warp, const HeapEvent& event) {
  state_->watch->races.heap(warp, event);
  state_->global.mark(event.address, event.size, event.freed);
}

}  // namespace ptxemu::emulator
