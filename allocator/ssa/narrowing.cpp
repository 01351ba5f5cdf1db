// Holding 32 bits where the code holds 64 that are made from them.
#include "allocator/ssa/narrowing.h"

#include <unordered_map>
#include <utility>

#include "allocator/code/instructions.h"
#include "allocator/ssa/recipes.h"

namespace ptxemu::allocator {
namespace {

using isa::Type;

bool is_integer(Type type) { return isa::kind_of(type) != isa::TypeKind::floating; }

// "ld.u32 %rd1" becomes "ld.u32 %r; cvt.u64.u32 %rd1, %r".
void split_widening_loads(const isa::Module& module, Code& code) {
  const auto widens = [&](const Op& op) {
    if (!op.has_instruction() || op.defs.size() != 1 || op.has_tie() || code.type(op.defs[0].value) != Type::b64)
      return false;
    const isa::Instruction& load = code.instruction(op);
    return load.opcode == isa::Opcode::ld && load.mnemonic.vector_size() == 1 &&
           is_integer(load.mnemonic.types().back()) && isa::bits_of(load.mnemonic.types().back()) <= 32;
  };
  for (Block& block : code.blocks) {
    for (Op& op : std::exchange(block.ops, {})) {
      if (!widens(op)) {
        block.ops.push_back(std::move(op));
        continue;
      }
      const Value wide = op.defs[0].value;
      const Value narrow = code.add_value(code.name(wide), Type::b32, code.values[wide].definition);
      const bool is_signed =
          isa::kind_of(code.instruction(op).mnemonic.types().back()) == isa::TypeKind::signed_integer;
      op.defs[0].value = narrow;
      block.ops.push_back(op);
      OpWriter(module, code, block.ops)
          .replacing(op.instruction)
          .add(make_instruction(is_signed ? "cvt.s64.s32" : "cvt.u64.u32",
                                {register_operand(wide), register_operand(narrow)}));
    }
  }
}

// Whether it is a plain cvt between integers that fill registers of these types.
bool converts(const Code& code, const Op* op, Type to, Type from) {
  if (op == nullptr || !op->has_instruction() || op->uses.size() != 1) return false;
  const isa::Mnemonic& mnemonic = code.instruction(*op).mnemonic;
  const auto types = mnemonic.types();
  return code.instruction(*op).opcode == isa::Opcode::cvt && mnemonic.modifiers().size() == 2 && types.size() == 2 &&
         std::ranges::all_of(types, is_integer) && bit_type(types[0]) == to && bit_type(types[1]) == from &&
         code.type(op->defs[0].value) == to && code.type(op->uses[0].value) == from;
}

void forward_low_halves(Code& code) {
  const Recipes recipes(code);
  const auto forward = [&](Value& value) {
    const Op* truncation = recipes.of(value);
    if (!converts(code, truncation, Type::b32, Type::b64)) return;
    const Op* extension = recipes.of(truncation->uses[0].value);
    if (converts(code, extension, Type::b64, Type::b32)) value = extension->uses[0].value;
  };
  for (Block& block : code.blocks) {
    for (Phi& phi : block.phis) std::ranges::for_each(phi.operands, forward);
    for (Op& op : block.ops) std::ranges::for_each(op.uses, forward, &Access::value);
  }
}

class Recomputer {
 public:
  explicit Recomputer(Code& code) : code_(code), recipes_(code), steps_(code.values.size()) {}

  void run() && {
    for (Block& block : code_.blocks) {
      recent_.clear();
      for (Op& op : std::exchange(block.ops, {})) {
        if (op.defs.size() == 1) measure(op.defs[0].value);
        // A step reads the originals, and is dead once all its readers have their own.
        if (op.defs.size() != 1 || steps_[op.defs[0].value] == 0) {
          for (Access& use : op.uses) use.value = at_hand(use.value, block.ops);
        }
        block.ops.push_back(std::move(op));
      }
    }
  }

 private:
  static constexpr std::uint32_t most_steps = 3;
  static constexpr std::size_t reuse_distance = 8;

  struct Copy {
    Value value = no_value;
    std::size_t last_used = 0;
  };

  void measure(Value value) {
    const Op* recipe = recipes_.of(value);
    if (recipe == nullptr || code_.width(value) != 2 || recipes_.length_from_nothing(value)) return;
    const auto varies = [&](const Access& use) { return !recipes_.length_from_nothing(use.value); };
    if (std::ranges::count_if(recipe->uses, varies) != 1) return;
    const Value source = std::ranges::find_if(recipe->uses, varies)->value;
    if (code_.width(source) == 1 || (steps_[source] > 0 && steps_[source] < most_steps))
      steps_[value] = steps_[source] + 1;
  }

  Value at_hand(Value value, std::vector<Op>& ops) {
    if (steps_[value] == 0) return value;
    if (const auto found = recent_.find(value);
        found != recent_.end() && ops.size() - found->second.last_used <= reuse_distance) {
      found->second.last_used = ops.size();
      return found->second.value;
    }
    Op step = *recipes_.of(value);
    step.kind = Op::Kind::instruction;
    for (Access& use : step.uses) use.value = at_hand(use.value, ops);
    const Value copy = step.defs[0].value = code_.add_version(value);
    ops.push_back(std::move(step));
    recent_[value] = {copy, ops.size()};
    return copy;
  }

  Code& code_;
  Recipes recipes_;
  std::vector<std::uint32_t> steps_;  // by value: from its 32-bit source, or 0 if it has none
  std::unordered_map<Value, Copy> recent_;
};

}  // namespace

void narrow_live_ranges(const isa::Module& module, Code& code) {
  split_widening_loads(module, code);
  forward_low_halves(code);
  Recomputer(code).run();
}

}  // namespace ptxemu::allocator
