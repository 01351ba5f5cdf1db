// The tracker's part in instructions and calls.
#include "sanitizer/values/tracker.h"

#include <fmt/core.h>

#include "emulator/machine/call_stack.h"
#include "emulator/machine/driver_memory.h"
#include "sanitizer/values/collectives.h"

namespace ptxemu::sanitizer {
namespace {

using Kind = TaintRule::Kind;

std::uint32_t tainted_warps(const WordShadow& shadow, const std::vector<ShadowRegister>& cells) {
  std::uint32_t warps = 0;
  for (const ShadowRegister cell : cells) warps |= shadow.tainted_warps(cell);
  return warps;
}

const emulator::exits::Call& call_of(const emulator::Program& program, const emulator::Frame& callee) {
  return std::get<emulator::exits::Call>(program.segments[callee.call_site].exit);
}

ShadowRegister local_cell(std::uint64_t address) { return static_cast<ShadowRegister>(address / 4); }

}  // namespace

ValueTracker::ValueTracker(const emulator::LaunchContext& context, ByteShadow& global, Reporter& reporter)
    : context_(context),
      global_(global),
      reporter_(reporter),
      layout_(context.program),
      flows_(flows_of(context.program, layout_)) {
  in_transit_.reset(context.warps_per_block(), 0, false);
}

void ValueTracker::start_block(std::uint64_t block) {
  BlockShadow& state = blocks_[block];
  const std::uint32_t warps = context_.warps_per_block();
  state.registers.reset(warps, layout_.count(), false);
  for (const ShadowRegister cell : layout_.untouched_at_start()) state.registers.make_untouched(cell);
  state.local.reset(warps, 0, true);
  state.shared.reset();
  state.shared.mark(emulator::reserved_shared_address, emulator::reserved_shared_size, true);
  state.warps.resize(warps);
}

void ValueTracker::issue(const emulator::BlockEvent& event, InstructionIndex site) {
  BlockShadow& block = blocks_[event.block];
  const TaintRule& flow = flows_[site];
  const std::uint32_t reading = tainted_warps(block.registers, flow.reads);
  const std::uint32_t stale = tainted_warps(block.registers, flow.writes);
  const bool is_special = flow.collective != nullptr || flow.kind == Kind::shuffle || flow.merges ||
                          flow.layout == TaintRule::Layout::pieces;
  if ((reading | stale) == 0 && !is_special) return;

  const std::optional<emulator::Slot>& guard = context_.program.instructions[site].guard;
  for (const std::uint32_t warp : event.lanes.warps()) {
    const WarpValues values{block.registers, warp, site, flow};
    const LaneMask lanes = event.lanes[warp] & (guard ? event.registers.predicate(warp, *guard) : all_lanes);
    const bool tainted = (reading & lane_bit[warp]) != 0 && (values.tainted(flow.reads) & event.lanes[warp]) != 0;
    if (!tainted && !is_special) {
      values.clean_results(lanes);
      continue;
    }
    if (tainted && flow.guard) demand(values, event.block, *flow.guard, event.lanes[warp]);
    if (lanes != 0) issue_in_warp(block, event, values, lanes);
  }
}

void ValueTracker::issue_in_warp(BlockShadow& block, const emulator::BlockEvent& event, const WarpValues& values,
                                 LaneMask lanes) {
  const TaintRule& flow = values.flow;
  Warp& warp = block.warps[values.warp];
  const LaneMask tainted = values.tainted(flow.reads) & lanes;
  for (const TaintRule::RequiredOperand& each : flow.demands) demand(values, event.block, each, tainted);
  if (flow.layout == TaintRule::Layout::pieces) emulator::blend_lanes(warp.accessed, {}, lanes);

  Row sites;
  sites.fill(values.site);
  if (flow.collective != nullptr) return emulator::copy_lanes(warp.collective_sites, sites, lanes);
  switch (flow.kind) {
    case Kind::move: {
      const LaneMask slow = flow.merges ? tainted | (values.tainted(flow.writes) & lanes) : tainted;
      for (const std::uint32_t lane : SetBits(slow)) values.move(lane);
      return values.clean_results(lanes & ~slow);
    }
    case Kind::compute:
      for (const std::uint32_t lane : SetBits(tainted)) values.compute(lane, event.registers);
      return values.clean_results(lanes & ~tainted);
    case Kind::shuffle:
    case Kind::ballot:
    case Kind::reduce:
      return run_collective({context_.program, flows_, block.registers, event.registers, values.warp, lanes, sites,
                             emulator::select_lanes(all_lanes)});
    case Kind::atomic: note_spoilers(warp, values, tainted); [[fallthrough]];
    default: values.clean_results(lanes);
  }
}

void ValueTracker::demand(const WarpValues& values, std::uint64_t block, const TaintRule::RequiredOperand& demand,
                          LaneMask lanes) {
  for (const std::uint32_t lane : SetBits(lanes)) {
    const Taint taint = values.read(demand.field, lane);
    if (taint.bits != 0) report({values.site, block, ThreadId{values.warp, lane}.linear(), demand.use}, taint.origin);
  }
}

void ValueTracker::note_spoilers(Warp& warp, const WarpValues& values, LaneMask lanes) {
  warp.spoilers.resize(warp_size);
  for (const std::uint32_t lane : SetBits(lanes)) {
    for (const Field& source : values.flow.sources) {
      const Taint taint = values.read(source, lane);
      if (taint.bits == 0) continue;
      warp.spoiling |= lane_bit[lane];
      warp.spoilers[lane] = taint.origin;
    }
  }
}

void ValueTracker::report(const ThreadAction& use, const FirstRead& origin) {
  if (reporter_.has_met(support::ErrorKind::uninitialized, use.site, origin.site)) return;
  Finding::Object object{.space = origin.space, .offset = origin.where};
  switch (origin.space) {
    case isa::Space::reg:
      object = {.name = layout_.name_of(static_cast<ShadowRegister>(origin.where), origin.site)};
      break;
    case isa::Space::generic:
      object = {.name = fmt::format("lane {}, which takes no part in the shuffle", origin.where)};
      break;
    case isa::Space::local: object.name = origin.variable != nullptr ? origin.variable->name : "the stack"; break;
    default: object.name = "freed memory"; object = reporter_.object_at(origin.space, origin.where).value_or(object);
  }
  reporter_.uninitialized(use, {origin.site, use.block, origin.thread, "read"}, object);
}

InstructionIndex ValueTracker::join_collective(const emulator::BlockEvent& event, std::uint32_t warp,
                                               const Row& members) {
  BlockShadow& block = blocks_[event.block];
  const Row& sites = block.warps[warp].collective_sites;
  run_collective({context_.program, flows_, block.registers, event.registers, warp, event.lanes[warp], sites, members});
  return sites[*SetBits(event.lanes[warp])];
}

void ValueTracker::stash(const WordShadow& from, std::span<const emulator::Slot> slots, WordShadow& to,
                         const emulator::LaneSet& lanes) const {
  to.grow(static_cast<ShadowRegister>(slots.size()));
  for (ShadowRegister i = 0; i < slots.size(); ++i) {
    const ShadowRegister cell = layout_.of(slots[i]);
    for (const std::uint32_t warp : lanes.warps()) to.copy(i, from, cell, warp, lanes[warp]);
  }
}

void ValueTracker::unstash(WordShadow& to, std::span<const emulator::Slot> slots, const WordShadow& from,
                           const emulator::LaneSet& lanes) const {
  for (ShadowRegister i = 0; i < slots.size(); ++i) {
    const ShadowRegister cell = layout_.of(slots[i]);
    if (cell == ShadowLayout::none) continue;
    for (const std::uint32_t warp : lanes.warps()) to.copy(cell, from, i, warp, lanes[warp]);
  }
}

// As CallStack::enter does with the values.
void ValueTracker::call(const emulator::BlockEvent& event) {
  BlockShadow& block = blocks_[event.block];
  const emulator::Frame& frame = event.frame;
  const emulator::Routine& callee = *frame.routine;
  const std::vector<emulator::Slot>& arguments = call_of(context_.program, frame).arguments;
  stash(block.registers, arguments, in_transit_, event.lanes);
  if (!callee.saved.empty()) {
    const auto [saved, is_new] = block.saved.try_emplace(&frame);
    if (is_new) saved->second.reset(context_.warps_per_block(), 0, false);
    stash(block.registers, callee.saved, saved->second, event.lanes);
  }
  const ShadowRegister end = local_cell(frame.end() + 3);
  block.local.grow(end);
  for (const std::uint32_t warp : event.lanes.warps()) {
    for (const ShadowRegister cell : layout_.untouched_in(callee))
      block.registers.make_untouched(cell, warp, event.lanes[warp]);
    for (ShadowRegister cell = local_cell(frame.base); cell < end; ++cell)
      block.local.make_untouched(cell, warp, event.lanes[warp]);
  }
  unstash(block.registers, std::span(callee.parameters).first(arguments.size()), in_transit_, event.lanes);
  for (const auto& [slot, offset] : callee.homed_parameters) {
    for (const std::uint32_t warp : event.lanes.warps()) {
      block.local.copy(local_cell(frame.base + offset), block.registers, layout_.of(slot), warp, event.lanes[warp]);
    }
  }
}

void ValueTracker::return_from(const emulator::BlockEvent& event) {
  BlockShadow& block = blocks_[event.block];
  const emulator::Frame& frame = event.frame;
  const emulator::Routine& callee = *frame.routine;
  for (const auto& [slot, offset] : callee.homed_results) {
    for (const std::uint32_t warp : event.lanes.warps()) {
      block.registers.copy(layout_.of(slot), block.local, local_cell(frame.base + offset), warp, event.lanes[warp]);
    }
  }
  stash(block.registers, callee.results, in_transit_, event.lanes);
  if (!callee.saved.empty()) unstash(block.registers, callee.saved, block.saved.at(&frame), event.lanes);
  unstash(block.registers, call_of(context_.program, frame).results, in_transit_, event.lanes);
}

}  // namespace ptxemu::sanitizer
