// Recording the function as it is before assignment, for the checker.
#include "allocator/emit/recording.h"

#include <functional>
#include <utility>

namespace ptxemu::allocator {
namespace {

std::vector<Alias> ties_of(const Op& op) {
  std::vector<Alias> ties;
  for (const ValueRef& def : op.defs) {
    if (def.tied && def.value != op.use_named(def.name).value)
      ties.push_back({def.value, op.use_named(def.name).value});
  }
  return ties;
}

std::vector<Alias> phis_after(const ir::Function& function, BlockId id) {
  std::vector<Alias> aliases;
  if (!function.is_join_edge(function.blocks[id])) return aliases;
  const Block& join = function.blocks[function.blocks[id].successors[0]];
  const std::size_t edge = join.edge_from(id);
  for (const Phi& phi : join.phis) {
    const Value operand = phi.operands[edge];
    aliases.push_back({phi.result, operand == no_value ? std::nullopt : std::optional(operand)});
  }
  return aliases;
}

}  // namespace

Recording start_recording(ir::Function& function) {
  Recording recording;
  isa::Function& before = recording.record.before;
  before = without_body(function.ptx);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Block& block = function.blocks[id];
    const auto begin = static_cast<std::uint32_t>(before.body.size());
    for (Op& op : block.ops) {
      if (!op.has_instruction()) continue;
      op.recorded = static_cast<std::uint32_t>(before.body.size());
      before.body.push_back(instantiate(function, op, std::mem_fn(&ValueRef::value), std::identity{}));
      recording.ties.push_back(ties_of(op));
    }
    recording.record.blocks.push_back({.before_begin = begin,
                                       .before_end = static_cast<std::uint32_t>(before.body.size()),
                                       .aliases = phis_after(function, id),
                                       .successors{block.successors.begin(), block.successors.end()}});
  }
  return recording;
}

isa::Function without_body(isa::Function& function) {
  std::vector<isa::Instruction> body = std::exchange(function.body, {});
  isa::Function header = function;
  function.body = std::move(body);
  return header;
}

}  // namespace ptxemu::allocator
