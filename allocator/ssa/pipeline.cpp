// The default allocator: the passes on SSA form, in order.
#include "allocator/ssa/pipeline.h"

#include <utility>

#include "allocator/code/liveness.h"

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

// With this, the registers above a callee's hold whatever fits there by count.
void align_clobbers(Code& code) {
  const std::uint32_t widest = code.values.empty() ? 1 : std::ranges::max(code.values, {}, &ValueInfo::width).width;
  for (Block& block : code.blocks) {
    for (Op& op : block.ops) op.clobbers.registers = isa::round_up(op.clobbers.registers, widest);
  }
}

// An operation destroys its tied sources, so it gets copies. A copy of a value that dies there costs nothing.
void copy_tied_sources(Code& code) {
  for (Block& block : code.blocks) {
    for (Op& op : std::exchange(block.ops, {})) {
      for (Access& use : op.uses) {
        if (!use.tied) continue;
        const Value source = std::exchange(use.value, code.add_version(use.value));
        block.ops.push_back(Op::transfer(Op::Kind::copy, {use.value}, {source}));
      }
      block.ops.push_back(std::move(op));
    }
  }
}

}  // namespace

void prepare_ssa(const isa::Module& module, Code& code) {
  promote_local_arrays(module, code);
  mark_invariant_loads(module, code);
  define_unwritten(code);
  convert_to_ssa(code);
  remove_dead_values(code);
  align_clobbers(code);
  if (pressure_of(code, File::general) > code.cap) {
    narrow_live_ranges(module, code);
    remove_dead_values(code);
    move_toward_uses(code);
  }
  fit_predicates(module, code);
}

void assign_on_ssa(Code& code) {
  copy_tied_sources(code);
  const Liveness liveness = liveness_of(code);
  const Recipes recipes(code);
  Webs webs(code, liveness, recipes);
  std::uint32_t pressure = std::ranges::max(block_pressures(code, liveness, File::general));
  if (pressure > code.cap) {
    spill(code, liveness, recipes, webs);
    pressure = pressure_of(code, File::general);
  }

  // A spare register saves copies, but one that a callee takes is lost to all its callers.
  const std::uint32_t spare = code.function.is_kernel ? 1 : 0;
  assign_registers(code, webs, File::general, {.limit = std::min(code.cap, pressure + spare), .cap = code.cap});
  assign_registers(code, webs, File::predicate, {.limit = isa::physical_predicates, .cap = isa::physical_predicates});
}

}  // namespace ptxemu::allocator
