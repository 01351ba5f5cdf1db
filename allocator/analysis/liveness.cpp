// Which values are live where, and how many registers they need.
#include "allocator/analysis/liveness.h"

#include <algorithm>
#include <utility>

namespace ptxemu::allocator {
namespace {

using BlockList = boost::container::small_vector<BlockId, 2>;

struct MentioningBlocks {
  BlockList written;
  BlockList read_first;   // before any write in the block
  BlockList read_by_phi;  // at the block's end

  bool is_written_last_in(BlockId block) const { return !written.empty() && written.back() == block; }
};

void note(BlockList& list, BlockId block) {
  if (list.empty() || list.back() != block) list.push_back(block);
}

std::vector<MentioningBlocks> mentions_of(const ir::Function& function) {
  std::vector<MentioningBlocks> mentions(function.values.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    for (const Phi& phi : block.phis) {
      note(mentions[phi.result].written, id);
      for (std::size_t edge = 0; edge < phi.operands.size(); ++edge) {
        if (phi.operands[edge] != no_value) note(mentions[phi.operands[edge]].read_by_phi, block.predecessors[edge]);
      }
    }
    for (const Op& op : block.ops) {
      for (const ValueRef& use : op.uses) {
        if (!mentions[use.value].is_written_last_in(id)) note(mentions[use.value].read_first, id);
      }
      for (const ValueRef& def : op.defs) note(mentions[def.value].written, id);
    }
  }
  return mentions;
}

// For each block, the earliest block that control can reach from it: itself, or the header of its outermost loop.
std::vector<BlockId> first_reachable(const ir::Function& function) {
  std::vector<BlockId> first(function.blocks.size());
  for (BlockId id = first.size(); id-- > 0;) {
    first[id] = id;
    for (const BlockId next : function.blocks[id].successors)
      first[id] = std::min(first[id], next <= id ? next : first[next]);
  }
  for (BlockId& id : first) id = first[id];
  return first;
}

// Lists are built in order of value, so a value that is there already is the last.
bool append_once(std::vector<Value>& list, Value value) {
  if (!list.empty() && list.back() == value) return false;
  list.push_back(value);
  return true;
}

// For each block, those of its live-in values that some path has written.
std::vector<std::vector<Value>> maybe_written(const ir::Function& function, const Liveness& liveness) {
  const std::vector<MentioningBlocks> mentions = mentions_of(function);
  std::vector<std::vector<Value>> written(function.blocks.size());
  for (Value value = 0; value < mentions.size(); ++value) {
    BlockList work = mentions[value].written;
    while (!work.empty()) {
      const Block& block = function.blocks[work.back()];
      work.pop_back();
      for (const BlockId next : block.successors) {
        if (std::ranges::binary_search(liveness.in[next], value) && append_once(written[next], value)) {
          work.push_back(next);
        }
      }
    }
  }
  return written;
}

}  // namespace

Liveness liveness_of(const ir::Function& function, std::optional<File> only) {
  Liveness liveness;
  liveness.in.resize(function.blocks.size());
  liveness.out.resize(function.blocks.size());
  const std::vector<MentioningBlocks> mentions = mentions_of(function);
  std::vector<Value> last_written(function.blocks.size(), no_value);
  const std::vector<BlockId> first = first_reachable(function);
  std::vector<BlockId> live_in;
  for (Value value = 0; value < mentions.size(); ++value) {
    if (only && function.file(value) != *only) continue;
    // No write reaches a block before `earliest`, so a read of garbage is not followed back to the entry.
    BlockId earliest = no_value;
    for (const BlockId block : mentions[value].written) earliest = std::min(earliest, first[block]);
    const auto mark_live_out = [&](BlockId block) {
      if (block < earliest) return;
      if (append_once(liveness.out[block], value) && last_written[block] != value) live_in.push_back(block);
    };
    for (const BlockId block : mentions[value].written) last_written[block] = value;
    live_in.assign(mentions[value].read_first.begin(), mentions[value].read_first.end());
    for (const BlockId block : mentions[value].read_by_phi) mark_live_out(block);
    while (!live_in.empty()) {
      const BlockId block = live_in.back();
      live_in.pop_back();
      if (!append_once(liveness.in[block], value)) continue;
      for (const BlockId predecessor : function.blocks[block].predecessors) mark_live_out(predecessor);
    }
  }
  return liveness;
}

void define_unwritten(ir::Function& function) {
  const Liveness liveness = liveness_of(function);

  const std::vector<std::vector<Value>> written_at_entry = maybe_written(function, liveness);
  ValueSet written(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Block& block = function.blocks[id];
    const auto define = [&](Value value) {
      if (!written.contains(value)) block.ops.push_back(Op::undefined(value));
      written.insert(value);
    };
    written.assign(written_at_entry[id]);
    for (Op& op : std::exchange(block.ops, {})) {
      for (const ValueRef& use : op.uses) define(use.value);
      for (const ValueRef& def : op.defs) written.insert(def.value);
      block.ops.push_back(std::move(op));
    }
    if (function.is_join_edge(block)) std::ranges::for_each(written_at_entry[block.successors[0]], define);
  }
}

void ValueSet::insert(Value value) {
  if (contains(value)) return;
  if (value >= positions_.size()) positions_.resize(function_.values.size(), absent);
  positions_[value] = static_cast<std::uint32_t>(values_.size());
  values_.push_back(value);
  widths_[static_cast<std::size_t>(function_.file(value))] += function_.width(value);
}

void ValueSet::erase(Value value) {
  if (!contains(value)) return;
  positions_[values_.back()] = positions_[value];
  values_[positions_[value]] = values_.back();
  values_.pop_back();
  positions_[value] = absent;
  widths_[static_cast<std::size_t>(function_.file(value))] -= function_.width(value);
}

void ValueSet::assign(const std::vector<Value>& values) {
  while (!values_.empty()) erase(values_.back());
  for (const Value value : values) insert(value);
}

void ValueSet::step_back(const Op& op) {
  for (const ValueRef& def : op.defs) erase(def.value);
  for (const ValueRef& use : op.uses) insert(use.value);
}

OpPressure pressure_at(const ir::Function& function, const Op& op, const ValueSet& live_after, File file) {
  std::uint32_t through = live_after.width(file);
  std::uint32_t results = 0;
  for (const ValueRef& def : op.defs) {
    if (function.file(def.value) != file) continue;
    results += function.width(def.value);
    if (live_after.contains(def.value)) through -= function.width(def.value);
  }
  std::uint32_t sources = 0;
  for (auto use = op.uses.begin(); use != op.uses.end(); ++use) {
    const auto same = [&](const ValueRef& other) { return other.value == use->value; };
    const bool is_through = live_after.contains(use->value) && std::ranges::none_of(op.defs, same);
    if (function.file(use->value) == file && !is_through && std::none_of(op.uses.begin(), use, same)) {
      sources += function.width(use->value);
    }
  }
  return {through, through + sources, through + results, through == 0 ? 0 : through + op.clobbered(file)};
}

std::vector<std::uint32_t> block_pressures(const ir::Function& function, const Liveness& liveness, File file) {
  std::vector<std::uint32_t> pressures;
  ValueSet live(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    const auto reserved_in = [&](AllocatableSetId allocatable) {
      return file == File::general ? function.reserved_in(allocatable) : 0;
    };
    std::uint32_t peak = 0;
    std::uint32_t in_set = 0;  // the peak since the walk last passed a change of allocatable set
    walk_backward(block.ops, liveness.out[id], live, [&](const Op& op, const ValueSet& after) {
      const std::uint32_t at_op = pressure_at(function, op, after, file).peak();
      in_set = std::max(in_set, at_op);
      if (op.kind == Op::Kind::change_allocatable)
        peak = std::max(peak, std::exchange(in_set, at_op) + reserved_in(op.allocatable));
    });
    pressures.push_back(std::max(peak, std::max(in_set, live.width(file)) + reserved_in(block.allocatable)));
  }
  return pressures;
}

std::uint32_t pressure_of(const ir::Function& function, File file) {
  return std::ranges::max(block_pressures(function, liveness_of(function, file), file));
}

ProgramPoints::ProgramPoints(const ir::Function& function) : entries{0} {
  for (const Block& block : function.blocks) entries.push_back(entries.back() + 2 * block.ops.size() + 2);
}

std::vector<Interval> intervals_of(const ir::Function& function, File file) {
  const Liveness liveness = liveness_of(function, file);
  const ProgramPoints positions(function);
  std::vector<Interval> intervals(function.values.size());
  const auto extend = [&](Value value, std::uint32_t position) {
    intervals[value] = {std::min(intervals[value].first, position), position};
  };
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const std::vector<Op>& ops = function.blocks[id].ops;
    for (const Value value : liveness.in[id]) extend(value, positions.entry(id));
    for (std::size_t i = 0; i < ops.size(); ++i) {
      for (const ValueRef& use : ops[i].uses) extend(use.value, positions.read(id, i));
      for (const ValueRef& def : ops[i].defs) extend(def.value, positions.write(id, i));
    }
    for (const Value value : liveness.out[id]) extend(value, positions.exit(id));
  }
  return intervals;
}

std::vector<Value> by_start(const ir::Function& function, const std::vector<Interval>& intervals, File file) {
  std::vector<Value> values;
  for (Value value = 0; value < intervals.size(); ++value) {
    if (function.file(value) == file && !intervals[value].empty()) values.push_back(value);
  }
  std::ranges::stable_sort(values, {}, [&](Value value) { return intervals[value].first; });
  return values;
}

}  // namespace ptxemu::allocator
