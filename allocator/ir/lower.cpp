// Building the IR of a PTX function.
#include "allocator/ir/lower.h"

#include <unordered_set>
#include <utility>

#include "allocator/ir/instructions.h"

namespace ptxemu::allocator {
namespace {

bool is_jump(const isa::Instruction& instruction) {
  return instruction.control == isa::ControlFlow::jump && !instruction.guard;
}

class IrBuilder {
 public:
  explicit IrBuilder(const isa::Function& function) {
    function_.ptx = function;
    function_.input_flow = isa::control_flow_of(function);
  }

  ir::Function run() && {
    for (isa::Register& reg : std::exchange(function_.ptx.registers, {})) {
      const Value value = function_.add_value(std::move(reg.name), reg.type);
      function_.ptx.registers[value].module_scope = reg.module_scope;
    }
    count_entries();
    function_.blocks.emplace_back();
    edges_.push_back({.from = 0, .to = 0, .falls = true});
    for (const isa::BlockId source : flow().order) add_block(source);
    for (const Edge& edge : edges_) link(edge);
    for (Block& block : function_.blocks) std::ranges::sort(block.predecessors);
    note_definitions();
    return std::move(function_);
  }

 private:
  // An edge ends at a block of the input, or else at the block that splits it.
  struct Edge {
    BlockId from = 0;
    isa::BlockId to = 0;
    std::optional<BlockId> split;
    bool falls = false;
  };

  const isa::ControlFlowGraph& flow() const { return function_.input_flow; }

  std::vector<isa::BlockId> distinct_successors(isa::BlockId source) const {
    std::unordered_set<isa::BlockId> seen;
    std::vector<isa::BlockId> successors;
    for (const isa::BlockId next : flow().blocks[source].successors) {
      if (seen.insert(next).second) successors.push_back(next);
    }
    return successors;
  }

  void count_entries() {
    lowered_.resize(flow().blocks.size());
    entries_.resize(flow().blocks.size());
    entries_[0] = 1;
    for (const isa::BlockId source : flow().order) {
      for (const isa::BlockId next : distinct_successors(source)) ++entries_[next];
    }
  }

  void add_block(isa::BlockId source) {
    const isa::BasicBlock& input = flow().blocks[source];
    const auto id = static_cast<BlockId>(function_.blocks.size());
    lowered_[source] = id;
    Block block{.loop = input.loop, .source = source};
    for (std::uint32_t i = input.begin; i < input.end; ++i) {
      if (is_jump(function_.ptx.body[i])) {
        block.jump = i;
      } else {
        block.ops.push_back(op_for(function_, i));
      }
    }
    const bool branches = function_.ends_in_branch(block);
    const bool falls = branches ? function_.instruction(block.ops.back()).guard.has_value() : !block.jump;
    function_.blocks.push_back(std::move(block));

    for (const isa::BlockId next : distinct_successors(source)) {
      Edge edge{.from = id, .to = next, .falls = falls && next == source + 1};
      if (branches && entries_[next] > 1) {
        edge.split = static_cast<BlockId>(function_.blocks.size());
        function_.blocks.push_back({.loop = common_loop(input.loop, flow().blocks[next].loop)});
        edges_.push_back({.from = *edge.split, .to = next, .falls = edge.falls});
      }
      edges_.push_back(edge);
    }
  }

  std::optional<isa::LoopId> common_loop(std::optional<isa::LoopId> a, std::optional<isa::LoopId> b) const {
    while (a && b && a != b) {
      if (flow().loops[*a].depth < flow().loops[*b].depth) std::swap(a, b);
      a = flow().loops[*a].parent;
    }
    return a == b ? a : std::nullopt;
  }

  void link(const Edge& edge) {
    const BlockId to = edge.split.value_or(lowered_[edge.to]);
    function_.blocks[edge.from].successors.push_back(to);
    function_.blocks[to].predecessors.push_back(edge.from);
    if (edge.falls) function_.blocks[edge.from].falls_into = to;
  }

  void note_definitions() {
    for (const Block& block : function_.blocks) {
      for (const Op& op : block.ops) {
        for (const ValueRef& def : op.defs) {
          std::optional<std::uint32_t>& first = function_.values[def.value].definition;
          first = std::min(first.value_or(op.instruction), op.instruction);
        }
      }
    }
  }

  ir::Function function_;
  std::vector<Edge> edges_;
  // By block of the input.
  std::vector<BlockId> lowered_;
  std::vector<std::uint32_t> entries_;
};

}  // namespace

ir::Function lower(const isa::Function& function) { return IrBuilder(function).run(); }

}  // namespace ptxemu::allocator
