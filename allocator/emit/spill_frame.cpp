// Where a function's spill slots lie in local and shared memory.
#include "allocator/emit/spill_frame.h"

#include <map>
#include <utility>

#include "allocator/analysis/liveness.h"

namespace ptxemu::allocator {
namespace {

constexpr std::uint32_t word_bytes = 4;

// Slots of one width that are never live together, and so share their memory.
struct SlotGroup {
  std::uint32_t width = 0;
  double traffic = 0;  // the weighted count of spills and reloads
  std::vector<Value> slots;
};

std::vector<double> traffic_of(const ir::Function& function) {
  std::vector<double> traffic(function.values.size());
  for (const Block& block : function.blocks) {
    const double frequency = function.frequency(block);
    for (const Op& op : block.ops) {
      if (op.kind == Op::Kind::spill) traffic[op.defs[0].value] += frequency;
      if (op.kind == Op::Kind::reload) traffic[op.uses[0].value] += frequency;
    }
  }
  return traffic;
}

std::vector<SlotGroup> slot_groups_of(const ir::Function& function) {
  const std::vector<Interval> intervals = intervals_of(function, File::memory);
  const std::vector<double> traffic = traffic_of(function);
  std::vector<SlotGroup> groups;
  std::map<std::uint32_t, std::multimap<std::uint32_t, std::size_t>> taken_until;  // by width, then last position
  for (const Value slot : by_start(function, intervals, File::memory)) {
    if (traffic[slot] == 0) continue;
    auto& candidates = taken_until[function.width(slot)];
    std::size_t group = groups.size();
    if (!candidates.empty() && candidates.begin()->first < intervals[slot].first) {
      group = candidates.extract(candidates.begin()).mapped();
    } else {
      groups.push_back({.width = function.width(slot)});
    }
    groups[group].slots.push_back(slot);
    groups[group].traffic += traffic[slot];
    candidates.emplace(intervals[slot].last, group);
  }
  return groups;
}

bool any_call_clobbers(const ir::Function& function, RegisterNumber reg) {
  return std::ranges::any_of(function.blocks, [&](const Block& block) {
    return std::ranges::any_of(block.ops, [&](const Op& op) { return op.clobbers.registers > reg; });
  });
}

}  // namespace

SpillFrame lay_out_frame(const ir::Function& function, const SharedBudget& budget, RegisterNumber shared_base) {
  SpillFrame frame{.row_bytes = budget.row_bytes(), .shared_base = shared_base};
  if (std::ranges::count(function.values, File::memory, &ValueInfo::file) == 0) return frame;
  frame.slots.resize(function.values.size());

  std::vector<SlotGroup> groups = slot_groups_of(function);
  std::ranges::stable_sort(groups, std::greater{}, &SlotGroup::traffic);
  std::vector<SlotGroup> local;
  std::uint32_t rows = 0;
  for (SlotGroup& group : groups) {
    if (group.width > 2 || rows + group.width > budget.rows()) {
      local.push_back(std::move(group));
      continue;
    }
    for (const Value slot : group.slots) frame.slots[slot] = {.shared = true, .offset = rows * frame.row_bytes};
    rows += group.width;
  }
  frame.shared_bytes = isa::round_up(rows * frame.row_bytes, SharedBudget::padding);

  std::ranges::stable_sort(local, std::greater{}, &SlotGroup::width);
  for (const SlotGroup& group : local) {
    for (const Value slot : group.slots) frame.slots[slot] = {.offset = frame.local_bytes};
    frame.local_bytes += group.width * word_bytes;
    frame.local_alignment = std::max(frame.local_alignment, group.width * word_bytes);
  }
  if (rows > 0 && any_call_clobbers(function, shared_base)) {
    frame.saved_base = std::exchange(frame.local_bytes, frame.local_bytes + word_bytes);
  }
  return frame;
}

}  // namespace ptxemu::allocator
