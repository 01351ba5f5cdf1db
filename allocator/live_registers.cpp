// The allocator's liveness, by instruction, for those who only want to show it.
#include "allocator/live_registers.h"

#include "allocator/code/linkage.h"
#include "allocator/code/liveness.h"
#include "allocator/code/lower.h"

namespace ptxemu::allocator {

std::vector<LiveRegisters> live_registers(const isa::Module& module, const isa::Function& function) {
  Code code = lower(function);
  // Allocated code has these copies already.
  if (!function.allocated_registers) copy_signature_registers(module, code);
  define_unwritten(code);
  const Liveness liveness = liveness_of(code);

  std::vector<LiveRegisters> result(function.body.size());
  ValueSet live(code);
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    const Block& block = code.blocks[id];
    if (block.jump) {
      live.assign(liveness.out[id]);
      result[*block.jump] = {live.width(File::general), live.width(File::general)};
    }
    walk_backward(block.ops, liveness.out[id], live, [&](const Op& op, const ValueSet& after) {
      if (!op.has_instruction() || op.instruction >= result.size()) return;
      const Demand demand = demand_of(code, op, after, File::general);
      result[op.instruction] = {demand.peak(), demand.through};
    });
  }
  return result;
}

}  // namespace ptxemu::allocator
