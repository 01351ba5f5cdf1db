// The default allocator: the passes on SSA form, in order.
#include "allocator/ssa/pipeline.h"

#include <utility>

#include "allocator/analysis/liveness.h"

#include "allocator/ssa/assignment.h"
#include "allocator/ssa/construction.h"
#include "allocator/ssa/motion.h"
#include "allocator/ssa/narrowing.h"
#include "allocator/ssa/predicate_fitting.h"
#include "allocator/ssa/promotion.h"
#include "allocator/ssa/spiller.h"
#include "isa/allocated_form.h"

namespace ptxemu::allocator {
namespace {

// Rounds clobber counts up to the widest value, so that values that fit above a callee by count also fit by alignment.
void align_clobbers(ir::Function& function) {
  const std::uint32_t widest =
      function.values.empty() ? 1 : std::ranges::max(function.values, {}, &ValueInfo::width).width;
  for (Block& block : function.blocks) {
    for (Op& op : block.ops) op.clobbers.registers = isa::round_up(op.clobbers.registers, widest);
  }
}

// An operation overwrites its tied sources, so it is given copies of them. A copy of a value that dies there costs
// nothing.
void copy_tied_sources(ir::Function& function) {
  for (Block& block : function.blocks) {
    for (Op& op : std::exchange(block.ops, {})) {
      for (ValueRef& use : op.uses) {
        if (!use.tied) continue;
        const Value source = std::exchange(use.value, function.add_version(use.value));
        block.ops.push_back(Op::transfer(Op::Kind::copy, {use.value}, {source}));
      }
      block.ops.push_back(std::move(op));
    }
  }
}

}  // namespace

void prepare_ssa(const isa::Module& module, ir::Function& function) {
  promote_local_arrays(module, function);
  mark_invariant_loads(module, function);
  define_unwritten(function);
  convert_to_ssa(function);
  remove_dead_values(function);
  align_clobbers(function);
  if (pressure_of(function, File::general) > function.cap) {
    narrow_live_ranges(module, function);
    remove_dead_values(function);
    move_toward_uses(function);
  }
  fit_predicates(module, function);
}

void assign_on_ssa(ir::Function& function) {
  copy_tied_sources(function);
  const Liveness liveness = liveness_of(function);
  const Rematerialization remat(function);
  Webs webs(function, liveness, remat);
  std::uint32_t pressure = std::ranges::max(block_pressures(function, liveness, File::general));
  if (pressure > function.cap) {
    spill(function, liveness, remat, webs);
    pressure = pressure_of(function, File::general);
  }

  // A spare register saves copies. Only kernels get one, since a register that a callee clobbers is lost to all its
  // callers.
  const std::uint32_t spare = function.ptx.is_kernel ? 1 : 0;
  assign_registers(function, webs, File::general,
                   {.limit = std::min(function.cap, pressure + spare), .cap = function.cap});
  assign_registers(function, webs, File::predicate,
                   {.limit = isa::physical_predicates, .cap = isa::physical_predicates});
}

}  // namespace ptxemu::allocator
