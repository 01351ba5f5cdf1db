// Where a function's spill slots lie in local and shared memory.
#include "allocator/code/frame.h"

#include <map>
#include <utility>

#include "allocator/code/liveness.h"

namespace ptxemu::allocator {
namespace {

constexpr std::uint32_t word_bytes = 4;

// Memory for slots of one width, which take turns in it.
struct Cell {
  std::uint32_t width = 0;
  double traffic = 0;  // for each word
  std::vector<Value> slots;
};

std::vector<double> traffic_of(const Code& code) {
  std::vector<double> traffic(code.values.size());
  for (const Block& block : code.blocks) {
    const double frequency = code.frequency(block);
    for (const Op& op : block.ops) {
      if (op.kind == Op::Kind::spill) traffic[op.defs[0].value] += frequency;
      if (op.kind == Op::Kind::reload) traffic[op.uses[0].value] += frequency;
    }
  }
  return traffic;
}

std::vector<Cell> cells_of(const Code& code) {
  const std::vector<Interval> intervals = intervals_of(code, File::memory);
  const std::vector<double> traffic = traffic_of(code);
  std::vector<Cell> cells;
  std::map<std::uint32_t, std::multimap<std::uint32_t, std::size_t>> taken_until;  // by width, then last position
  for (const Value slot : by_start(code, intervals, File::memory)) {
    if (traffic[slot] == 0) continue;
    auto& candidates = taken_until[code.width(slot)];
    std::size_t cell = cells.size();
    if (!candidates.empty() && candidates.begin()->first < intervals[slot].first) {
      cell = candidates.extract(candidates.begin()).mapped();
    } else {
      cells.push_back({.width = code.width(slot)});
    }
    cells[cell].slots.push_back(slot);
    cells[cell].traffic += traffic[slot];
    candidates.emplace(intervals[slot].last, cell);
  }
  return cells;
}

bool any_call_clobbers(const Code& code, Place place) {
  return std::ranges::any_of(code.blocks, [&](const Block& block) {
    return std::ranges::any_of(block.ops, [&](const Op& op) { return op.clobbers.registers > place; });
  });
}

}  // namespace

Frame lay_out_frame(const Code& code, const SharedRoom& room, Place shared_base) {
  Frame frame{.row_bytes = room.row_bytes(), .shared_base = shared_base};
  if (std::ranges::count(code.values, File::memory, &ValueInfo::file) == 0) return frame;
  frame.slots.resize(code.values.size());

  std::vector<Cell> cells = cells_of(code);
  std::ranges::stable_sort(cells, std::greater{}, &Cell::traffic);
  std::vector<Cell> local;
  std::uint32_t rows = 0;
  for (Cell& cell : cells) {
    if (cell.width > 2 || rows + cell.width > room.rows()) {
      local.push_back(std::move(cell));
      continue;
    }
    for (const Value slot : cell.slots) frame.slots[slot] = {.shared = true, .offset = rows * frame.row_bytes};
    rows += cell.width;
  }
  frame.shared_bytes = isa::round_up(rows * frame.row_bytes, SharedRoom::padding);

  std::ranges::stable_sort(local, std::greater{}, &Cell::width);
  for (const Cell& cell : local) {
    for (const Value slot : cell.slots) frame.slots[slot] = {.offset = frame.local_bytes};
    frame.local_bytes += cell.width * word_bytes;
    frame.local_alignment = std::max(frame.local_alignment, cell.width * word_bytes);
  }
  if (rows > 0 && any_call_clobbers(code, shared_base)) {
    frame.saved_base = std::exchange(frame.local_bytes, frame.local_bytes + word_bytes);
  }
  return frame;
}

}  // namespace ptxemu::allocator
