#include "sanitizer/sanitizer.h"

#include <optional>
#include <utility>

#include "emulator/machine/fault.h"
#include "sanitizer/collective_rules.h"
#include "sanitizer/races/detector.h"
#include "sanitizer/streams/use_recorder.h"
#include "sanitizer/values/tracker.h"

namespace ptxemu::sanitizer {
namespace {

// No valid access is larger than this, so a larger one is about to fault.
constexpr std::uint32_t largest_access = 1 << 24;

// The sanitizer's state for one launch.
struct LaunchState {
  LaunchState(const emulator::LaunchContext& context, ByteShadow& global, Findings& findings, const Checks& checks)
      : reporter(context, findings),
        footprint(context.program.host),
        races(context, reporter, checks.strong_accesses),
        values(context, global, reporter),
        collectives(context.program, reporter) {
    if (checks.memory_use) use.emplace(context);
  }

  Reporter reporter;
  Footprint footprint;
  RaceDetector races;
  ValueTracker values;
  CollectiveRules collectives;
  std::optional<UseRecorder> use;
  std::uint64_t issued_since_finding = 0;
};

}  // namespace

struct Sanitizer::State {
  Checks checks;
  ByteShadow global{true};
  Findings findings;
  std::optional<LaunchState> launch;
};

Sanitizer::Sanitizer(const Checks& checks) : state_(std::make_unique<State>()) { state_->checks = checks; }
Sanitizer::~Sanitizer() = default;

void Sanitizer::mark_unwritten(std::uint64_t address, std::uint64_t size) { state_->global.mark(address, size, false); }
void Sanitizer::mark_written(std::uint64_t address, std::uint64_t size) { state_->global.mark(address, size, true); }

void Sanitizer::copy_state(std::uint64_t to, std::uint64_t from, std::uint64_t size) {
  // The ranges may overlap, so first collect the offset and size of each stretch of the source.
  const auto stretches = [&](ByteMask (ByteShadow::*which)(std::uint64_t)) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> found;
    for_each_line(from, size, [&](std::uint64_t line, ByteMask bytes) {
      for (bytes &= (state_->global.*which)(line); bytes != 0;) {
        const std::uint32_t first = std::countr_zero(bytes);
        const std::uint32_t count = std::countr_one(bytes >> first);
        const std::uint64_t offset = line * line_size + first - from;
        if (found.empty() || found.back().first + found.back().second != offset) found.emplace_back(offset, 0);
        found.back().second += count;
        bytes &= ~bit_range(first, count);
      }
    });
    return found;
  };
  const auto gaps = stretches(&ByteShadow::unwritten);
  const auto padding = stretches(&ByteShadow::padding);
  mark_written(to, size);
  for (const auto& [offset, count] : gaps) mark_unwritten(to + offset, count);
  for (const auto& [offset, count] : padding) {
    for_each_line(to + offset, count,
                  [this](std::uint64_t line, ByteMask bytes) { state_->global.mark_padding(line, bytes); });
  }
}

std::vector<Finding> Sanitizer::take_findings() { return std::exchange(state_->findings.fresh, {}); }
std::vector<Finding> Sanitizer::take_unordered() { return std::exchange(state_->findings.unordered, {}); }

MemoryUse Sanitizer::memory_use() const { return state_->launch->use->result(); }

void Sanitizer::on_launch(const emulator::LaunchEvent& event) {
  state_->launch.emplace(*event.context, state_->global, state_->findings, state_->checks);
}

void Sanitizer::on_block_start(std::uint64_t block) {
  state_->launch->races.start_block(block);
  state_->launch->values.start_block(block);
  state_->launch->collectives.start_block(block);
  if (state_->launch->use) state_->launch->use->start_block(block);
}

void Sanitizer::on_block_end(std::uint64_t block) {
  state_->launch->races.end_block(block);
  state_->launch->values.end_block(block);
  state_->launch->collectives.end_block(block);
  if (state_->launch->use) state_->launch->use->end_block(block);
}

void Sanitizer::on_access(const emulator::WarpEvent& warp, const emulator::AccessEvent& event) {
  const bool is_common = event.space == isa::Space::global || event.space == isa::Space::shared;
  if ((!is_common && event.space != isa::Space::local) || event.size > largest_access) return;
  LaunchState& launch = *state_->launch;
  const std::span<const LaneRun> runs = launch.footprint.runs_of(event);
  if (is_common && !event.spill) launch.races.access(warp, event, runs);
  launch.values.access(warp, event, runs);
  if (launch.use && event.space == isa::Space::global) launch.use->access(warp, event, runs);
}

void Sanitizer::on_issue(const emulator::BlockEvent& event, std::uint32_t instruction) {
  LaunchState& launch = *state_->launch;
  launch.races.issue(event, instruction);
  launch.values.issue(event, instruction);
  if (launch.use) launch.use->issue(event, instruction);
  if (!state_->findings.fresh.empty() && ++launch.issued_since_finding > state_->checks.patience) {
    const support::Diagnostic& first = state_->findings.fresh.front().diagnostic;
    throw emulator::Fault(first.kind, std::nullopt, first.message, first.hint);
  }
}

void Sanitizer::on_op(const emulator::BlockEvent& event, const emulator::Op& op) {
  state_->launch->races.run(event, op);
  state_->launch->values.run(event, op);
}

void Sanitizer::on_exit(const emulator::BlockEvent& event, const emulator::Segment& segment) {
  state_->launch->values.leave(event, segment);
  state_->launch->collectives.leave(event, segment);
}

void Sanitizer::on_call(const emulator::BlockEvent& event) { state_->launch->values.call(event); }
void Sanitizer::on_return(const emulator::BlockEvent& event) { state_->launch->values.return_from(event); }

void Sanitizer::on_collective(const emulator::BlockEvent& event, const emulator::Slot& members) {
  LaunchState& launch = *state_->launch;
  for (const std::uint32_t warp : event.lanes.warps()) {
    const emulator::Row& masks = event.registers.row(warp, members);
    const InstructionIndex site = launch.values.join_collective(event, warp, masks);
    launch.races.join_collective(event, warp, masks, site);
    launch.collectives.check_members(event, warp, masks, site);
  }
  launch.collectives.meet(event);
}

void Sanitizer::on_barrier(const emulator::BlockEvent& event, const emulator::BarrierEvent& barrier) {
  state_->launch->races.barrier(event, barrier);
  state_->launch->collectives.meet(event);
}

void Sanitizer::on_mbarrier(std::uint64_t block, emulator::ThreadId thread, const emulator::MbarrierEvent& event) {
  state_->launch->races.mbarrier(block, thread, event);
}

void Sanitizer::on_heap(const emulator::WarpEvent& warp, const emulator::HeapEvent& event) {
  state_->launch->races.heap(warp, event);
  state_->global.mark(event.address, event.size, event.freed);
}

}  // namespace ptxemu::sanitizer
