#include "emulator/machine/call_stack.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/machine/fault.h"

namespace ptxemu::emulator {
namespace {

// Stack space for the return address, so that recursion without variables overflows too.
constexpr std::uint64_t call_overhead = 16;
// Saved registers are not on the simulated stack, but the host has to hold them.
constexpr std::uint64_t most_saved_bytes = 768 << 20;
constexpr std::uint64_t most_saved_rows = most_saved_bytes / sizeof(Row);

bool same_shape(std::span<const Slot> a, std::span<const Slot> b) {
  return std::ranges::equal(a, b, {}, &Slot::words, &Slot::words);
}

// The parameter slots that a call fills. A variadic function has room for more words than most calls pass.
std::span<const Slot> parameters_for(const exits::Call& call, const Routine& callee) {
  const std::span<const Slot> all = callee.parameters;
  if (call.arguments.size() >= all.size()) return all;
  const isa::Parameter last = callee.function->parameters.back();
  const bool variadic = last.space == isa::Space::param && callee.function->variables[last.index].is_unsized();
  return variadic ? all.first(call.arguments.size()) : all;
}

}  // namespace

Frame& CallStack::start(const LaneSet& lanes) {
  root_.routine = &program_.routines.front();
  if (root_.routine->frame_size != 0 || root_.routine->stack_top) {
    for (const std::uint32_t warp : lanes.warps()) open(root_, warp, lanes[warp]);
  }
  return root_;
}

Frame& CallStack::enter(Frame& caller, SegmentId site, const Routine& callee, const LaneSet& lanes) {
  const auto& call = std::get<exits::Call>(program_.segments[site].exit);
  const std::span<const Slot> parameters = parameters_for(call, callee);
  if (!same_shape(call.arguments, parameters) || !same_shape(call.results, callee.results)) {
    throw Fault(support::ErrorKind::trap, lanes.first(),
                fmt::format("the call does not match the signature of {}", callee.function->name));
  }
  const std::uint64_t base = isa::round_up(stack_top(caller, lanes) + call_overhead, callee.frame_alignment);
  const bool overflows = base + callee.frame_size > stack_limit;
  if (overflows || (caller.rows_saved_so_far + callee.saved.size()) * lanes.warp_count() > most_saved_rows) {
    const std::string limit =
        overflows ? fmt::format("a thread's stack holds {} KiB", stack_limit >> 10)
                  : fmt::format("a block's recursive calls may save {} MiB of registers", most_saved_bytes >> 20);
    throw Fault(support::ErrorKind::stack_overflow, lanes.first(),
                fmt::format("stack overflow in a call of {}, {} calls deep", callee.function->name, caller.depth + 1),
                limit + "; does the recursion end?");
  }
  Frame& frame = frame_for(caller, site, callee, base);
  frame.threads += lanes.thread_count();
  for (const std::uint32_t warp : lanes.warps()) {
    stash(call.arguments, in_transit_, warp, all_lanes);
    if (!callee.saved.empty()) {
      if (frame.saved.size() <= warp) frame.saved.resize(warp + 1);
      stash(callee.saved, frame.saved[warp], warp, lanes[warp]);
    }
    unstash(parameters, in_transit_, warp, lanes[warp]);
    open(frame, warp, lanes[warp]);
  }
  return frame;
}

void CallStack::leave(Frame& frame, const LaneSet& lanes) {
  const Routine& callee = *frame.routine;
  const auto& call = std::get<exits::Call>(program_.segments[frame.call_site].exit);
  for (const std::uint32_t warp : lanes.warps()) {
    for (const auto& [slot, offset] : callee.homed_results) {
      copy_lanes(registers_.row(warp, slot), local_.row(warp, frame.base + offset), lanes[warp]);
    }
    stash(callee.results, in_transit_, warp, all_lanes);
    if (!callee.saved.empty()) unstash(callee.saved, frame.saved[warp], warp, lanes[warp]);
    unstash(call.results, in_transit_, warp, lanes[warp]);
  }
  release(frame, lanes.thread_count());
}

void CallStack::unwind(Frame& frame, const LaneSet& lanes) {
  for (Frame* inner = &frame; inner->caller != nullptr; inner = inner->caller) release(*inner, lanes.thread_count());
}

Frame& CallStack::frame_for(Frame& caller, SegmentId site, const Routine& callee, std::uint64_t base) {
  for (Frame* frame : caller.callees) {
    if (frame->call_site == site && frame->routine == &callee && frame->base == base) return *frame;
  }
  if (unused_.empty()) unused_.push_back(&frames_.emplace_back());
  Frame& frame = *unused_.back();
  unused_.pop_back();
  frame.routine = &callee;
  frame.caller = &caller;
  const Frame& once = *caller.leap;
  frame.leap = caller.depth - once.depth == once.depth - once.leap->depth ? once.leap : &caller;
  frame.call_site = site;
  frame.depth = caller.depth + 1;
  frame.base = base;
  frame.rows_saved_so_far = caller.rows_saved_so_far + callee.saved.size();
  caller.callees.push_back(&frame);
  return frame;
}

// After alloca, threads have different stack tops. They still share the callee's frame, placed above the highest.
std::uint64_t CallStack::stack_top(const Frame& frame, const LaneSet& lanes) const {
  std::uint64_t top = frame.end();
  if (const auto slot = frame.routine->stack_top) {
    lanes.for_each_thread([&](ThreadId thread) { top = std::max(top, registers_.read(thread, *slot)); });
  }
  return top;
}

void CallStack::open(const Frame& frame, std::uint32_t warp, LaneMask mask) {
  local_.reserve(warp, frame.end());
  for (const auto& [slot, offset] : frame.routine->homed_parameters) {
    copy_lanes(local_.row(warp, frame.base + offset), registers_.row(warp, slot), mask);
  }
  if (const auto slot = frame.routine->stack_top) {
    for (const std::uint32_t lane : SetBits(mask)) registers_.write({warp, lane}, *slot, frame.end());
  }
}

void CallStack::release(Frame& frame, std::uint32_t threads) {
  frame.threads -= threads;
  if (frame.threads != 0) return;
  std::erase(frame.caller->callees, &frame);
  unused_.push_back(&frame);
}

// A predicate takes the first word of its row.
void CallStack::stash(std::span<const Slot> slots, std::vector<Row>& rows, std::uint32_t warp, LaneMask mask) {
  if (rows.size() < slots.size()) rows.resize(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].is_predicate()) {
      rows[i][0] = (rows[i][0] & ~mask) | (registers_.predicate(warp, slots[i]) & mask);
    } else {
      copy_lanes(rows[i], registers_.row(warp, slots[i]), mask);
    }
  }
}

void CallStack::unstash(std::span<const Slot> slots, const std::vector<Row>& rows, std::uint32_t warp, LaneMask mask) {
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].is_predicate()) {
      registers_.set_predicate(warp, slots[i], rows[i][0], mask);
    } else {
      copy_lanes(registers_.row(warp, slots[i]), rows[i], mask);
    }
  }
}

}  // namespace ptxemu::emulator
