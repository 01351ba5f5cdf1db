// The tracker's handling of ops and calls.
#include "sanitizer/values/tracker.h"

#include <fmt/core.h>

#include "emulator/machine/block_memory.h"
#include "emulator/machine/call_stack.h"
#include "emulator/machine/driver_memory.h"
#include "sanitizer/values/collectives.h"

namespace ptxemu::sanitizer {
namespace {

using Kind = ShadowRule::Kind;

std::uint32_t tainted_warps(const WordShadow& shadow, const std::vector<ShadowRegister>& registers) {
  std::uint32_t warps = 0;
  for (const ShadowRegister reg : registers) warps |= shadow.tainted_warps(reg);
  return warps;
}

const emulator::exits::Call& call_of(const emulator::Program& program, const emulator::Frame& callee) {
  return std::get<emulator::exits::Call>(program.segments[callee.call_site].exit);
}

ShadowRegister local_word(std::uint64_t address) { return static_cast<ShadowRegister>(address / 4); }

}  // namespace

ValueTracker::ValueTracker(const emulator::LaunchContext& context, ByteShadow& global, Reporter& reporter)
    : context_(context),
      global_(global),
      reporter_(reporter),
      layout_(context.program),
      rules_(context.program, layout_),
      shared_variables_(emulator::shared_variables_of(context)) {
  in_transit_.reset(context.warps_per_block(), 0, false);
}

void ValueTracker::start_block(std::uint64_t block) {
  BlockShadow& state = blocks_[block];
  const std::uint32_t warps = context_.warps_per_block();
  state.registers.reset(warps, layout_.count(), false);
  for (const ShadowRegister reg : layout_.untouched_at_start()) state.registers.make_untouched(reg);
  state.local.reset(warps, 0, true);
  state.shared.reset();
  state.shared.mark(emulator::reserved_shared_address_of(context_), emulator::reserved_shared_size, true);
  // An atomic on a narrow element takes in the rest of its word, which may lie outside the variable.
  for (const memory::Allocation& variable : shared_variables_) {
    const std::uint64_t end = variable.address + variable.size;
    state.shared.mark(variable.address - variable.address % 4, variable.address % 4, true);
    state.shared.mark(end, isa::round_up(end, 4) - end, true);
  }
  state.warps.resize(warps);
}

void ValueTracker::issue(const emulator::BlockEvent& event, InstructionIndex site) {
  const std::optional<emulator::Slot>& guard = context_.program.instructions[site].guard;
  if (guard) apply(event, rules_.guards[site], event.lanes);
  if (rules_.ignored[site].reads.empty()) return;
  apply(event, rules_.ignored[site], guard ? event.registers.lanes_where(event.lanes, *guard) : event.lanes);
}

void ValueTracker::run(const emulator::BlockEvent& event, const emulator::Op& op) {
  running_ = &rules_.ops[&op - context_.program.ops.data()];
  if (op.instruction != nullptr) return apply(event, *running_, event.lanes);
  // The body of a system function has no line of its own, so a finding is reported at its call.
  TaintRule at_call = *running_;
  at_call.site = rules_.exits[event.frame.call_site].site;
  apply(event, at_call, event.lanes);
}

void ValueTracker::leave(const emulator::BlockEvent& event, const emulator::Segment& segment) {
  const TaintRule& rule = rules_.exits[&segment - context_.program.segments.data()];
  if (rule.op == nullptr) return apply(event, rule, event.lanes);
  // A collective's results are computed only when all of its lanes have arrived.
  BlockShadow& block = blocks_[event.block];
  for (const std::uint32_t warp : event.lanes.warps()) {
    const WarpValues values{block.registers, warp, rule};
    require(values, event.block, values.tainted(rule.reads) & event.lanes[warp]);
    for (const std::uint32_t lane : emulator::SetBits(event.lanes[warp])) block.warps[warp].collectives[lane] = &rule;
    if (rule.shadow.layout == ShadowRule::AccessLayout::pieces)
      emulator::blend_lanes(block.warps[warp].accessed, {}, event.lanes[warp]);
  }
}

void ValueTracker::apply(const emulator::BlockEvent& event, const TaintRule& rule, const emulator::LaneSet& lanes) {
  BlockShadow& block = blocks_[event.block];
  // A shuffle may read a lane that takes no part.
  const std::uint32_t reading = rule.shadow.kind == Kind::shuffle ? ~0U : tainted_warps(block.registers, rule.reads);
  if ((reading | tainted_warps(block.registers, rule.writes)) == 0) return;
  for (const std::uint32_t warp : lanes.warps()) {
    const WarpValues values{block.registers, warp, rule};
    if ((reading & emulator::lane_bit[warp]) == 0) {
      values.clean_results(lanes[warp]);
    } else {
      apply_in_warp(block, event, values, lanes[warp]);
    }
  }
}

void ValueTracker::apply_in_warp(BlockShadow& block, const emulator::BlockEvent& event, const WarpValues& values,
                                 emulator::LaneMask lanes) {
  const TaintRule& rule = values.rule;
  const emulator::LaneMask tainted = values.tainted(rule.reads) & lanes;
  require(values, event.block, tainted);
  switch (rule.shadow.kind) {
    case Kind::copy:
      for (const std::uint32_t lane : emulator::SetBits(tainted)) values.copy(lane);
      return values.clean_results(lanes & ~tainted);
    case Kind::compute:
      for (const std::uint32_t lane : emulator::SetBits(tainted)) values.compute(lane, event.registers);
      return values.clean_results(lanes & ~tainted);
    // Without .sync, the members are the lanes that happen to be together.
    case Kind::shuffle:
    case Kind::ballot:
    case Kind::reduce: {
      emulator::Lanes<const TaintRule*> rules;
      rules.fill(&rule);
      return run_collective(
          {block.registers, event.registers, values.warp, lanes, rules, emulator::select_lanes(emulator::all_lanes)});
    }
    case Kind::atomic:
    case Kind::exchange: note_tainted_operands(block.warps[values.warp], values, tainted); [[fallthrough]];
    default: values.clean_results(lanes);
  }
}

void ValueTracker::require(const WarpValues& values, std::uint64_t block, emulator::LaneMask lanes) {
  for (const auto& [operand, use, may_be_padding] : values.rule.required) {
    for (const std::uint32_t lane : emulator::SetBits(lanes)) {
      const Taint taint = values.read(operand, lane);
      if (taint.bits != 0 && !(may_be_padding && taint.origin.may_be_padding))
        report({values.rule.site, block, emulator::ThreadId{values.warp, lane}.linear(), use}, taint.origin);
    }
  }
}

void ValueTracker::note_tainted_operands(Warp& warp, const WarpValues& values, emulator::LaneMask lanes) {
  warp.operand_origins.resize(isa::warp_size);
  for (const std::uint32_t lane : emulator::SetBits(lanes)) {
    for (const ShadowOperand& source : values.rule.data) {
      for (std::uint32_t byte = 0; byte < source.size; ++byte) {
        const Taint taint = values.read_byte(source, byte, lane);
        if (taint.bits == 0) continue;
        warp.tainted_operands |= emulator::lane_bit[lane];
        warp.operand_origins[lane] = taint.origin.computed();
      }
    }
  }
}

void ValueTracker::report(const ThreadAction& use, const FirstRead& origin) {
  if (reporter_.has_reported_use(use.site, origin.site)) return;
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
                                               const emulator::Row& members) {
  BlockShadow& block = blocks_[event.block];
  const emulator::Lanes<const TaintRule*>& rules = block.warps[warp].collectives;
  run_collective({block.registers, event.registers, warp, event.lanes[warp], rules, members});
  running_ = rules[*emulator::SetBits(event.lanes[warp])];
  return running_->site;
}

void ValueTracker::stash(const WordShadow& from, std::span<const emulator::Slot> slots, WordShadow& to,
                         const emulator::LaneSet& lanes) const {
  to.grow(static_cast<ShadowRegister>(slots.size()));
  for (ShadowRegister i = 0; i < slots.size(); ++i) {
    const ShadowRegister reg = layout_.of(slots[i]);
    for (const std::uint32_t warp : lanes.warps()) to.copy(i, from, reg, warp, lanes[warp]);
  }
}

void ValueTracker::unstash(WordShadow& to, std::span<const emulator::Slot> slots, const WordShadow& from,
                           const emulator::LaneSet& lanes) const {
  for (ShadowRegister i = 0; i < slots.size(); ++i) {
    const ShadowRegister reg = layout_.of(slots[i]);
    for (const std::uint32_t warp : lanes.warps()) to.copy(reg, from, i, warp, lanes[warp]);
  }
}

// The carry flag is not preserved across calls.
void ValueTracker::forget_carry(BlockShadow& block, const emulator::LaneSet& lanes) const {
  const std::optional<emulator::Slot>& carry = context_.program.carry;
  if (!carry) return;
  for (const std::uint32_t warp : lanes.warps()) block.registers.make_untouched(layout_.of(*carry), warp, lanes[warp]);
}

// Moves taint just as CallStack::enter moves values.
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
  const ShadowRegister end = local_word(frame.end() + 3);
  block.local.grow(end);
  for (const std::uint32_t warp : event.lanes.warps()) {
    for (const ShadowRegister reg : layout_.untouched_in(callee))
      block.registers.make_untouched(reg, warp, event.lanes[warp]);
    for (ShadowRegister reg = local_word(frame.base); reg < end; ++reg)
      block.local.make_untouched(reg, warp, event.lanes[warp]);
  }
  forget_carry(block, event.lanes);
  unstash(block.registers, std::span(callee.parameters).first(arguments.size()), in_transit_, event.lanes);
  for (const auto& [slot, offset] : callee.homed_parameters) {
    for (const std::uint32_t warp : event.lanes.warps()) {
      block.local.copy(local_word(frame.base + offset), block.registers, layout_.of(slot), warp, event.lanes[warp]);
    }
  }
}

void ValueTracker::return_from(const emulator::BlockEvent& event) {
  BlockShadow& block = blocks_[event.block];
  const emulator::Frame& frame = event.frame;
  const emulator::Routine& callee = *frame.routine;
  for (const auto& [slot, offset] : callee.homed_results) {
    for (const std::uint32_t warp : event.lanes.warps()) {
      block.registers.copy(layout_.of(slot), block.local, local_word(frame.base + offset), warp, event.lanes[warp]);
    }
  }
  forget_carry(block, event.lanes);
  stash(block.registers, callee.results, in_transit_, event.lanes);
  if (!callee.saved.empty()) unstash(block.registers, callee.saved, block.saved.at(&frame), event.lanes);
  unstash(block.registers, call_of(context_.program, frame).results, in_transit_, event.lanes);
}

}  // namespace ptxemu::sanitizer
