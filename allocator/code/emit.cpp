// Laying assigned blocks out as a function again.
//
// The input's blocks keep their order and their branches. Code for an edge that falls through follows the branch; code
// for one that is taken goes to the end of the function, and the branch makes a detour through it.
#include "allocator/code/emit.h"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

#include "allocator/code/function_writer.h"

namespace ptxemu::allocator {
namespace {

bool emits_nothing(const Op& op) {
  return op.kind == Op::Kind::undefined || op.kind == Op::Kind::resize ||
         (op.kind == Op::Kind::copy && op.defs[0].place == op.uses[0].place);
}

class Emitter {
 public:
  Emitter(const isa::Module& module, Code& code, const Frame& frame, Recording& recording)
      : code_(code),
        record_(recording.record),
        function_(recording.record.allocated),
        writer_(module, code, frame, recording) {
    for (const isa::Label& label : function_.labels) names_.insert(label.name);
    for (const isa::BranchTable& table : function_.branch_tables) names_.insert(table.name);
  }

  Clobbers run() && {
    std::vector<std::optional<BlockId>> in_text_order(code_.input_flow.blocks.size());
    for (BlockId id = 0; id < code_.blocks.size(); ++id) {
      if (const auto source = code_.blocks[id].source) in_text_order[*source] = id;
    }

    write_block(0);
    std::vector<std::uint32_t> starts;
    for (const std::optional<BlockId> id : in_text_order) {
      starts.push_back(position());
      if (!id) continue;
      write_block(*id);
      const std::optional<BlockId> next = code_.blocks[*id].falls_into;
      if (next && !code_.blocks[*next].source) write_block(*next);
    }
    for (const Detour& detour : detours_) {
      if (!detour.falls) write_block(detour.block, detour.target);
      function_.labels[detour.label].position = record_.blocks[detour.block].allocated_begin;
    }
    for (std::size_t label = 0; label < code_.function.labels.size(); ++label) {
      function_.labels[label].position = starts[source_of(label)];
    }
    return writer_.footprint();
  }

 private:
  struct Detour {
    BlockId block = 0;
    isa::LabelId label = 0;
    isa::LabelId target = 0;
    bool falls = false;  // the branch goes where control would fall anyway
  };

  std::uint32_t position() const { return static_cast<std::uint32_t>(function_.body.size()); }

  // The input's block that a label begins or stands in.
  isa::BlockId source_of(isa::LabelId label) const {
    const std::vector<isa::BasicBlock>& blocks = code_.input_flow.blocks;
    const auto after =
        std::ranges::upper_bound(blocks, code_.function.labels[label].position, {}, &isa::BasicBlock::begin);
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
    function_.labels.push_back({.name = fresh_name(stem), .position = at});
    return static_cast<isa::LabelId>(function_.labels.size() - 1);
  }

  void write_block(BlockId id, std::optional<isa::LabelId> detour_target = {}) {
    const Block& block = code_.blocks[id];
    const std::uint32_t begin = position();
    if (id == 0) writer_.write_prologue();
    if (detour_target) stand_at_branch(code_.blocks[block.predecessors[0]]);
    write_ops(block.ops);

    if (detour_target) {
      writer_.write_jump(*detour_target);
    } else if (block.jump) {
      writer_.write_input_jump(*block.jump);
    } else if (block.successors.empty() && runs_off(block)) {
      if (!detours_.empty()) writer_.write_return();
    } else if (position() == begin && block.is_join()) {
      // Without this a join would merge with the next block, and lanes would reconverge in another order.
      writer_.write_jump(add_label("next", begin + 1));
    } else if (code_.ends_in_branch(block)) {
      make_detours(block);
    }
    if (block.source && position() > begin) keep_pragmas(*block.source, function_.body[begin]);
    record_.blocks[id].allocated_begin = begin;
    record_.blocks[id].allocated_end = position();
  }

  bool runs_off(const Block& block) const {
    const isa::BasicBlock& input = code_.input_flow.blocks[*block.source];
    return input.begin == input.end;
  }

  void stand_at_branch(const Block& block) { writer_.stand_at(block.ops.back().instruction); }

  // A store belongs to the instruction before it, and other added code to the one after it.
  void write_ops(const std::vector<Op>& ops) {
    auto next = ops.begin();
    for (auto op = ops.begin(); op != ops.end(); ++op) {
      while (next != ops.end() && (next < op || next->kind != Op::Kind::instruction)) ++next;
      const bool follows_result = op->kind == Op::Kind::spill && op != ops.begin();
      if (next != ops.end() && !follows_result) writer_.stand_at(next->instruction);
      writer_.write(*op);
    }
  }

  void keep_pragmas(isa::BlockId source, isa::Instruction& first) const {
    const isa::BasicBlock& input = code_.input_flow.blocks[source];
    for (std::uint32_t i = input.begin; i < input.end; ++i) {
      const std::vector<std::string>& pragmas = code_.function.body[i].pragmas;
      first.pragmas.insert(first.pragmas.end(), pragmas.begin(), pragmas.end());
    }
  }

  // Points the branch that was just written at those of its edges that have code.
  void make_detours(const Block& block) {
    std::unordered_map<isa::BlockId, BlockId> edges;  // by the input's block that they lead to
    for (const BlockId id : block.successors) {
      const Block& edge = code_.blocks[id];
      if (!edge.source && !std::ranges::all_of(edge.ops, emits_nothing)) {
        edges[*code_.blocks[edge.successors[0]].source] = id;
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
        detours_.push_back({edge->second, label->second, target, block.falls_into == edge->second});
      }
      target = label->second;
    };
    for (isa::Operand& operand : function_.body.back().operands) {
      auto* symbol = operand.terms.front().as<isa::Symbol>();
      if (symbol != nullptr && symbol->kind == isa::Symbol::Kind::label) redirect(symbol->index);
      if (symbol != nullptr && symbol->kind == isa::Symbol::Kind::branch_table) {
        // Another brx.idx may share the table.
        isa::BranchTable table{fresh_name("table"), function_.branch_tables[symbol->index].targets};
        std::ranges::for_each(table.targets, redirect);
        symbol->index = static_cast<std::uint32_t>(function_.branch_tables.size());
        function_.branch_tables.push_back(std::move(table));
      }
    }
  }

  const Code& code_;
  AssignmentRecord& record_;
  isa::Function& function_;
  FunctionWriter writer_;
  std::vector<Detour> detours_;
  std::unordered_set<std::string> names_;
  std::uint32_t names_made_ = 0;
};

}  // namespace

Clobbers emit(const isa::Module& module, Code& code, const Frame& frame, Recording& recording) {
  return Emitter(module, code, frame, recording).run();
}

}  // namespace ptxemu::allocator
