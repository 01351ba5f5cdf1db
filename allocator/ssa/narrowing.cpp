// Narrowing: keeping a 32-bit value live instead of a 64-bit value that is computed from it.
#include "allocator/ssa/narrowing.h"

#include <unordered_map>
#include <utility>

#include "allocator/analysis/rematerialization.h"
#include "allocator/ir/instructions.h"

namespace ptxemu::allocator {
namespace {

using isa::Type;

bool is_integer(Type type) { return isa::kind_of(type) != isa::TypeKind::floating; }

// "ld.u32 %rd1" becomes "ld.u32 %r; cvt.u64.u32 %rd1, %r".
void split_widening_loads(const isa::Module& module, ir::Function& function) {
  const auto widens = [&](const Op& op) {
    if (!op.has_instruction() || op.defs.size() != 1 || op.has_tie() || function.type(op.defs[0].value) != Type::b64)
      return false;
    const isa::Instruction& load = function.instruction(op);
    return load.opcode == isa::Opcode::ld && load.mnemonic.vector_size() == 1 &&
           is_integer(load.mnemonic.types().back()) && isa::bits_of(load.mnemonic.types().back()) <= 32;
  };
  for (Block& block : function.blocks) {
    for (Op& op : std::exchange(block.ops, {})) {
      if (!widens(op)) {
        block.ops.push_back(std::move(op));
        continue;
      }
      const Value wide = op.defs[0].value;
      const Value narrow = function.add_value(function.name(wide), Type::b32, function.values[wide].definition);
      const bool is_signed =
          isa::kind_of(function.instruction(op).mnemonic.types().back()) == isa::TypeKind::signed_integer;
      op.defs[0].value = narrow;
      block.ops.push_back(op);
      OpWriter(module, function, block.ops)
          .replacing(op.instruction)
          .add(make_instruction(is_signed ? "cvt.s64.s32" : "cvt.u64.u32",
                                {register_operand(wide), register_operand(narrow)}));
    }
  }
}

// Whether it is a plain cvt between integers that fill registers of these types.
bool converts(const ir::Function& function, const Op* op, Type to, Type from) {
  if (op == nullptr || !op->has_instruction() || op->uses.size() != 1) return false;
  const isa::Mnemonic& mnemonic = function.instruction(*op).mnemonic;
  const auto types = mnemonic.types();
  return function.instruction(*op).opcode == isa::Opcode::cvt && mnemonic.modifiers().size() == 2 &&
         types.size() == 2 && std::ranges::all_of(types, is_integer) && bit_type(types[0]) == to &&
         bit_type(types[1]) == from && function.type(op->defs[0].value) == to &&
         function.type(op->uses[0].value) == from;
}

void forward_low_halves(ir::Function& function) {
  const Rematerialization remat(function);
  const auto forward = [&](Value& value) {
    const Op* truncation = remat.of(value);
    if (!converts(function, truncation, Type::b32, Type::b64)) return;
    const Op* extension = remat.of(truncation->uses[0].value);
    if (converts(function, extension, Type::b64, Type::b32)) value = extension->uses[0].value;
  };
  for (Block& block : function.blocks) {
    for (Phi& phi : block.phis) std::ranges::for_each(phi.operands, forward);
    for (Op& op : block.ops) std::ranges::for_each(op.uses, forward, &ValueRef::value);
  }
}

class Recomputer {
 public:
  explicit Recomputer(ir::Function& function) : function_(function), remat_(function), steps_(function.values.size()) {}

  void run() && {
    for (Block& block : function_.blocks) {
      recent_.clear();
      for (Op& op : std::exchange(block.ops, {})) {
        if (op.defs.size() == 1) measure(op.defs[0].value);
        // An operation of a recomputed chain keeps its original sources. It becomes dead once all its readers have
        // their own copies.
        if (op.defs.size() != 1 || steps_[op.defs[0].value] == 0) {
          for (ValueRef& use : op.uses) use.value = recompute(use.value, block.ops);
        }
        block.ops.push_back(std::move(op));
      }
    }
  }

 private:
  static constexpr std::uint32_t most_steps = 3;
  static constexpr std::size_t reuse_distance = 8;

  struct Recomputed {
    Value value = no_value;
    std::size_t last_used = 0;
  };

  void measure(Value value) {
    const Op* remat_op = remat_.of(value);
    if (remat_op == nullptr || function_.width(value) != 2 || remat_.length_from_nothing(value)) return;
    const auto varies = [&](const ValueRef& use) { return !remat_.length_from_nothing(use.value); };
    if (std::ranges::count_if(remat_op->uses, varies) != 1) return;
    const Value source = std::ranges::find_if(remat_op->uses, varies)->value;
    if (function_.width(source) == 1 || (steps_[source] > 0 && steps_[source] < most_steps))
      steps_[value] = steps_[source] + 1;
  }

  Value recompute(Value value, std::vector<Op>& ops) {
    if (steps_[value] == 0) return value;
    if (const auto found = recent_.find(value);
        found != recent_.end() && ops.size() - found->second.last_used <= reuse_distance) {
      found->second.last_used = ops.size();
      return found->second.value;
    }
    Op step = *remat_.of(value);
    step.kind = Op::Kind::instruction;
    for (ValueRef& use : step.uses) use.value = recompute(use.value, ops);
    const Value copy = step.defs[0].value = function_.add_version(value);
    ops.push_back(std::move(step));
    recent_[value] = {copy, ops.size()};
    return copy;
  }

  ir::Function& function_;
  Rematerialization remat_;
  std::vector<std::uint32_t> steps_;  // by value: operations from its 32-bit source, or 0 if it has none
  std::unordered_map<Value, Recomputed> recent_;
};

}  // namespace

void narrow_live_ranges(const isa::Module& module, ir::Function& function) {
  split_widening_loads(module, function);
  forward_low_halves(function);
  Recomputer(function).run();
}

}  // namespace ptxemu::allocator
