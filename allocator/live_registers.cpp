// The allocator's liveness by instruction, for reports and profiles.
#include "allocator/live_registers.h"

#include "allocator/analysis/liveness.h"
#include "allocator/ir/lower.h"
#include "allocator/passes/linkage.h"

namespace ptxemu::allocator {

std::vector<LiveRegisters> live_registers(const isa::Module& module, const isa::Function& input) {
  ir::Function function = lower(input);
  // Allocated code has these copies already.
  if (!input.allocated_registers) copy_signature_registers(module, function);
  define_unwritten(function);
  const Liveness liveness = liveness_of(function);

  std::vector<LiveRegisters> result(input.body.size());
  ValueSet live(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    if (block.jump) {
      live.assign(liveness.out[id]);
      result[*block.jump] = {live.width(File::general), live.width(File::general)};
    }
    walk_backward(block.ops, liveness.out[id], live, [&](const Op& op, const ValueSet& after) {
      if (!op.has_instruction() || op.instruction >= result.size()) return;
      const OpPressure at_op = pressure_at(function, op, after, File::general);
      result[op.instruction] = {at_op.peak(), at_op.through};
    });
  }
  return result;
}

}  // namespace ptxemu::allocator
