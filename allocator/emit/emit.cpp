// Turning assigned IR blocks back into a PTX function.
//
// The input's blocks keep their order and their branches. Code for a fall-through edge follows the branch. Code for a
// taken edge goes to the end of the function, and the branch is redirected to it.
#include "allocator/emit/emit.h"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

#include "allocator/emit/function_writer.h"

namespace ptxemu::allocator {
namespace {

bool emits_nothing(const Op& op) {
  return op.kind == Op::Kind::undefined || op.kind == Op::Kind::change_allocatable ||
         (op.kind == Op::Kind::copy && op.defs[0].reg == op.uses[0].reg);
}

class Emitter {
 public:
  Emitter(const isa::Module& module, ir::Function& function, const SpillFrame& frame, Recording& recording)
      : function_(function),
        record_(recording.record),
        allocated_(recording.record.allocated),
        writer_(module, function, frame, recording) {
    for (const isa::Label& label : allocated_.labels) names_.insert(label.name);
    for (const isa::BranchTable& table : allocated_.branch_tables) names_.insert(table.name);
  }

  Clobbers run() && {
    std::vector<std::optional<BlockId>> in_text_order(function_.input_flow.blocks.size());
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      if (const auto source = function_.blocks[id].source) in_text_order[*source] = id;
    }

    write_block(0);
    std::vector<std::uint32_t> starts;
    for (const std::optional<BlockId> id : in_text_order) {
      starts.push_back(position());
      if (!id) continue;
      write_block(*id);
      const std::optional<BlockId> next = function_.blocks[*id].falls_into;
      if (next && !function_.blocks[*next].source) write_block(*next);
    }
    for (const SplitEdge& edge : split_edges_) {
      if (!edge.falls) write_block(edge.block, edge.target);
      allocated_.labels[edge.label].position = record_.blocks[edge.block].allocated_begin;
    }
    for (std::size_t label = 0; label < function_.ptx.labels.size(); ++label) {
      allocated_.labels[label].position = starts[source_of(label)];
    }
    return writer_.named_registers();
  }

 private:
  struct SplitEdge {
    BlockId block = 0;
    isa::LabelId label = 0;
    isa::LabelId target = 0;
    bool falls = false;  // the branch goes where control would fall anyway
  };

  std::uint32_t position() const { return static_cast<std::uint32_t>(allocated_.body.size()); }

  // The input's block that a label begins or stands in.
  isa::BlockId source_of(isa::LabelId label) const {
    const std::vector<isa::BasicBlock>& blocks = function_.input_flow.blocks;
    const auto after =
        std::ranges::upper_bound(blocks, function_.ptx.labels[label].position, {}, &isa::BasicBlock::begin);
    return static_cast<isa::BlockId>(after - blocks.begin() - 1);
  }

  std::string fresh_name(std::string_view stem) {
    std::string name;
    do {
      name = fmt::format("$ptxemu_{}_{}", stem, names_made_++);
    } while (!names_.insert(name).second);
    return name;
  }

  isa::LabelId add_label(std::string_view stem, std::uint32_t at = 0) {
    allocated_.labels.push_back({.name = fresh_name(stem), .position = at});
    return static_cast<isa::LabelId>(allocated_.labels.size() - 1);
  }

  void write_block(BlockId id, std::optional<isa::LabelId> jump_target = {}) {
    const Block& block = function_.blocks[id];
    const std::uint32_t begin = position();
    if (id == 0) writer_.write_prologue();
    if (jump_target) anchor_at_branch(function_.blocks[block.predecessors[0]]);
    write_ops(block.ops);

    if (jump_target) {
      writer_.write_jump(*jump_target);
    } else if (block.jump) {
      writer_.write_input_jump(*block.jump);
    } else if (block.successors.empty() && runs_off(block)) {
      if (!split_edges_.empty()) writer_.write_return();
    } else if (position() == begin && block.is_join()) {
      // Without this a join would merge with the next block, and lanes would reconverge in another order.
      writer_.write_jump(add_label("next", begin + 1));
    } else if (function_.ends_in_branch(block)) {
      redirect_to_split_edges(block);
    }
    if (block.source && position() > begin) keep_pragmas(*block.source, allocated_.body[begin]);
    record_.blocks[id].allocated_begin = begin;
    record_.blocks[id].allocated_end = position();
  }

  bool runs_off(const Block& block) const {
    const isa::BasicBlock& input = function_.input_flow.blocks[*block.source];
    return input.begin == input.end;
  }

  void anchor_at_branch(const Block& block) { writer_.anchor_at(block.ops.back().instruction); }

  // A store belongs to the instruction before it, and other added code to the one after it.
  void write_ops(const std::vector<Op>& ops) {
    auto next = ops.begin();
    for (auto op = ops.begin(); op != ops.end(); ++op) {
      while (next != ops.end() && (next < op || next->kind != Op::Kind::instruction)) ++next;
      const bool follows_result = op->kind == Op::Kind::spill && op != ops.begin();
      if (next != ops.end() && !follows_result) writer_.anchor_at(next->instruction);
      writer_.write(*op);
    }
  }

  void keep_pragmas(isa::BlockId source, isa::Instruction& first) const {
    const isa::BasicBlock& input = function_.input_flow.blocks[source];
    for (std::uint32_t i = input.begin; i < input.end; ++i) {
      const std::vector<std::string>& pragmas = function_.ptx.body[i].pragmas;
      first.pragmas.insert(first.pragmas.end(), pragmas.begin(), pragmas.end());
    }
  }

  // Points the branch that was just written at those of its edges that have code.
  void redirect_to_split_edges(const Block& block) {
    std::unordered_map<isa::BlockId, BlockId> edges;  // by the input's block that they lead to
    for (const BlockId id : block.successors) {
      const Block& edge = function_.blocks[id];
      if (!edge.source && !std::ranges::all_of(edge.ops, emits_nothing)) {
        edges[*function_.blocks[edge.successors[0]].source] = id;
      }
    }
    if (edges.empty()) return;

    std::unordered_map<BlockId, isa::LabelId> labels;
    const auto redirect = [&](isa::LabelId& target) {
      const auto edge = edges.find(source_of(target));
      if (edge == edges.end()) return;
      const auto [label, is_new] = labels.try_emplace(edge->second);
      if (is_new) {
        label->second = add_label("edge");
        split_edges_.push_back({edge->second, label->second, target, block.falls_into == edge->second});
      }
      target = label->second;
    };
    for (isa::Operand& operand : allocated_.body.back().operands) {
      auto* symbol = operand.terms.front().as<isa::Symbol>();
      if (symbol != nullptr && symbol->kind == isa::Symbol::Kind::label) redirect(symbol->index);
      if (symbol != nullptr && symbol->kind == isa::Symbol::Kind::branch_table) {
        // Another brx.idx may share the table.
        isa::BranchTable table{fresh_name("table"), allocated_.branch_tables[symbol->index].targets};
        std::ranges::for_each(table.targets, redirect);
        symbol->index = static_cast<std::uint32_t>(allocated_.branch_tables.size());
        allocated_.branch_tables.push_back(std::move(table));
      }
    }
  }

  const ir::Function& function_;
  AssignmentRecord& record_;
  isa::Function& allocated_;
  FunctionWriter writer_;
  std::vector<SplitEdge> split_edges_;
  std::unordered_set<std::string> names_;
  std::uint32_t names_made_ = 0;
};

}  // namespace

Clobbers emit(const isa::Module& module, ir::Function& function, const SpillFrame& frame, Recording& recording) {
  return Emitter(module, function, frame, recording).run();
}

}  // namespace ptxemu::allocator
