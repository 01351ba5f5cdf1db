// Cuts a body into blocks, finds their loops, and orders them. Nothing here recurses, so a large function cannot
// overflow the stack.
#include "isa/control_flow.h"

#include <ranges>
#include <utility>

#include "isa/machine_code.h"

namespace ptxemu::isa {
namespace {

constexpr BlockId no_block = UINT32_MAX;

bool falls_through(const Instruction& instruction) {
  if (!ends_basic_block(instruction.control)) return true;
  const bool steps_decide = instruction.machine && instruction.machine->reads_guard;
  return (steps_decide ? as_ptx(instruction) : instruction).guard.has_value();
}

// The positions in the body that an instruction can branch to.
boost::container::small_vector<std::uint32_t, 1> targets_of(const Function& function, const Instruction& instruction) {
  boost::container::small_vector<std::uint32_t, 1> positions;
  if (!is_jump(instruction.control) || instruction.operands.empty()) return positions;
  for (const Term& term : instruction.operands.back().terms) {
    const auto* symbol = term.as<Symbol>();
    if (symbol && symbol->kind == Symbol::Kind::label) positions.push_back(function.labels[symbol->index].position);
    if (symbol && symbol->kind == Symbol::Kind::branch_table) {
      for (const LabelId label : function.branch_tables[symbol->index].targets) {
        positions.push_back(function.labels[label].position);
      }
    }
  }
  return positions;
}

// Whether a block begins at each position, the one past the last instruction included.
std::vector<bool> find_leaders(const Function& function) {
  const std::vector<Instruction>& body = function.body;
  std::vector<bool> leads(body.size() + 1);
  leads.front() = true;
  for (std::size_t position = 0; position < body.size(); ++position) {
    const Instruction& instruction = body[position];
    for (const std::uint32_t target : targets_of(function, instruction)) leads[target] = true;
    const bool is_last = position + 1 == body.size();
    if (is_last ? falls_through(instruction) : ends_basic_block(instruction.control)) leads[position + 1] = true;
  }
  return leads;
}

std::vector<BasicBlock> find_blocks(const Function& function) {
  const std::vector<bool> leads = find_leaders(function);
  std::vector<BasicBlock> blocks;
  std::vector<BlockId> block_at(leads.size());
  for (std::uint32_t position = 0; position < leads.size(); ++position) {
    if (leads[position]) blocks.push_back({.begin = position, .end = position});
    if (position < function.body.size()) ++blocks.back().end;
    block_at[position] = static_cast<BlockId>(blocks.size() - 1);
  }
  for (BlockId id = 0; id < blocks.size(); ++id) {
    BasicBlock& block = blocks[id];
    if (block.begin == block.end) continue;
    const Instruction& last = function.body[block.end - 1];
    for (const std::uint32_t target : targets_of(function, last)) block.successors.push_back(block_at[target]);
    if (falls_through(last)) block.successors.push_back(id + 1);
    for (const BlockId successor : block.successors) blocks[successor].predecessors.push_back(id);
  }
  return blocks;
}

// A depth-first walk from the entry.
struct DepthFirstWalk {
  std::vector<BlockId> preorder;
  std::vector<BlockId> postorder;
  // A block and its descendants are preorder[first, past).
  std::vector<std::uint32_t> first;
  std::vector<std::uint32_t> past;

  explicit DepthFirstWalk(const std::vector<BasicBlock>& blocks) : first(blocks.size(), no_block), past(blocks.size()) {
    std::vector<std::pair<BlockId, std::size_t>> path;
    const auto enter = [&](BlockId block) {
      first[block] = static_cast<std::uint32_t>(preorder.size());
      preorder.push_back(block);
      path.emplace_back(block, 0);
    };
    enter(0);
    while (!path.empty()) {
      auto& [block, next] = path.back();
      if (next < blocks[block].successors.size()) {
        const BlockId successor = blocks[block].successors[next++];
        if (!reached(successor)) enter(successor);
      } else {
        past[block] = static_cast<std::uint32_t>(preorder.size());
        postorder.push_back(block);
        path.pop_back();
      }
    }
  }

  bool reached(BlockId block) const { return first[block] != no_block; }
  bool is_within(BlockId block, BlockId ancestor) const {
    return first[ancestor] <= first[block] && first[block] < past[ancestor];
  }
};

// Havlak's algorithm. A header's loop holds those of its descendants that lead back to it. Inner loops are found first,
// and from then on a loop's header stands for all of it.
class LoopForest {
 public:
  LoopForest(const std::vector<BasicBlock>& blocks, const DepthFirstWalk& walk)
      : enclosing_header_(blocks.size(), no_block), is_header_(blocks.size()), entries_(blocks.size()) {
    for (BlockId block = 0; block < blocks.size(); ++block) merged_into_.push_back(block);
    for (const BlockId block : walk.preorder | std::views::reverse) {
      gather_loop(block, {blocks[block].predecessors.begin(), blocks[block].predecessors.end()}, walk);
    }
  }

  bool is_header(BlockId block) const { return is_header_[block]; }
  // The header of the innermost loop around a block, not counting the one that it heads.
  BlockId enclosing_header(BlockId block) const { return enclosing_header_[block]; }

 private:
  // Follows edges backward from the header, for as long as they stay among its descendants.
  void gather_loop(BlockId header, std::vector<BlockId> sources, const DepthFirstWalk& walk) {
    while (!sources.empty()) {
      const BlockId source = sources.back();
      sources.pop_back();
      if (!walk.is_within(source, header)) {
        if (walk.reached(source)) entries_[header].push_back(source);
        continue;
      }
      is_header_[header] = true;
      const BlockId member = representative(source);
      if (member == header) continue;
      enclosing_header_[member] = merged_into_[member] = header;
      const std::vector<BlockId> entries = std::move(entries_[member]);
      sources.insert(sources.end(), entries.begin(), entries.end());
    }
  }

  BlockId representative(BlockId block) {
    while (merged_into_[block] != block) block = merged_into_[block] = merged_into_[merged_into_[block]];
    return block;
  }

  std::vector<BlockId> enclosing_header_;
  std::vector<bool> is_header_;
  // The sources of the edges that enter a block, or the loop that it heads, from outside.
  std::vector<std::vector<BlockId>> entries_;
  std::vector<BlockId> merged_into_;
};

// Reverse postorder, but with each loop's blocks gathered right after its header.
void lay_out(ControlFlowGraph& graph, const DepthFirstWalk& walk, const LoopForest& forest) {
  // What is left to place in each header's loop, and in no loop; the next is at the back.
  std::vector<std::vector<BlockId>> members(graph.blocks.size());
  std::vector<BlockId> outermost;
  for (const BlockId block : walk.postorder) {
    const BlockId header = forest.enclosing_header(block);
    (header == no_block ? outermost : members[header]).push_back(block);
  }
  std::optional<LoopId> loop;
  while (loop || !outermost.empty()) {
    const auto placed = static_cast<std::uint32_t>(graph.order.size());
    std::vector<BlockId>& waiting = loop ? members[graph.loops[*loop].header] : outermost;
    if (waiting.empty()) {
      graph.loops[*loop].end = placed;
      loop = graph.loops[*loop].parent;
      continue;
    }
    const BlockId block = waiting.back();
    waiting.pop_back();
    if (forest.is_header(block)) {
      const std::uint32_t depth = loop ? graph.loops[*loop].depth + 1 : 1;
      graph.loops.push_back({.header = block, .parent = loop, .depth = depth, .begin = placed});
      loop = static_cast<LoopId>(graph.loops.size() - 1);
    }
    graph.blocks[block].loop = loop;
    graph.order.push_back(block);
  }
}

}  // namespace

ControlFlowGraph control_flow_of(const Function& function) {
  ControlFlowGraph graph{.blocks = find_blocks(function)};
  const DepthFirstWalk walk(graph.blocks);
  lay_out(graph, walk, LoopForest(graph.blocks, walk));
  return graph;
}

}  // namespace ptxemu::isa
