// Rematerialization: which values can be recomputed instead of being kept or spilled.
#include "allocator/analysis/rematerialization.h"

#include <array>
#include <set>

#include "allocator/ir/instructions.h"

namespace ptxemu::allocator {
namespace {

// The variable that an ld names, if the load is unordered, aligned and within that variable.
const isa::Variable* plainly_loaded(const isa::Module& module, const isa::Function& function,
                                    const isa::Instruction& load) {
  if (load.form == nullptr || load.opcode != isa::Opcode::ld || load.effects.ordered) return nullptr;
  const isa::Operand& address = load.operands[1];
  const auto* symbol = address.terms.front().as<isa::Symbol>();
  if (address.shape != isa::Operand::Shape::address || symbol == nullptr || address.offset < 0) return nullptr;
  const isa::Variable* variable = module.variable(function, *symbol);
  const std::uint64_t bytes = load.mnemonic.vector_size() * isa::bytes_of(load.mnemonic.types().back());
  const auto offset = static_cast<std::uint64_t>(address.offset);
  if (variable == nullptr || variable->space != load.memory.space) return nullptr;
  return offset + bytes <= variable->size() && offset % bytes == 0 && variable->alignment() >= bytes ? variable
                                                                                                     : nullptr;
}

std::set<const isa::Variable*> unchanging_parameters(const isa::Module& module, const isa::Function& function) {
  std::set<const isa::Variable*> parameters;
  for (const isa::Parameter& parameter : function.parameters) {
    if (parameter.space == isa::Space::param) parameters.insert(&function.variables[parameter.index]);
  }
  if (function.is_kernel) return parameters;
  for (const isa::Instruction& instruction : function.body) {
    if (instruction.opcode == isa::Opcode::ld) continue;
    for_each_term<isa::Symbol>(instruction,
                               [&](isa::Symbol symbol) { parameters.erase(module.variable(function, symbol)); });
  }
  return parameters;
}

bool is_cheap(const ir::Function& function, const Op& op) {
  using enum isa::Opcode;
  static constexpr std::array cheap{abs, add, and_, bfe,   bfi, cvt,  cvta, fma,  ld,  lop3, mad, mad24, max,
                                    min, mov, mul,  mul24, neg, not_, or_,  prmt, shf, shl,  shr, sub,   xor_};
  const auto is_general = [&](const ValueRef& ref) { return function.file(ref.value) == File::general; };
  if (!op.movable || op.defs.size() != 1 || op.has_tie()) return false;
  if (!is_general(op.defs[0]) || !std::ranges::all_of(op.uses, is_general)) return false;
  return op.kind == Op::Kind::undefined ||
         (op.has_instruction() && std::ranges::count(cheap, function.instruction(op).opcode) != 0);
}

}  // namespace

void mark_invariant_loads(const isa::Module& module, ir::Function& function) {
  const std::set<const isa::Variable*> parameters = unchanging_parameters(module, function.ptx);
  for (Block& block : function.blocks) {
    for (Op& op : block.ops) {
      if (!op.has_instruction() || names_pinned_value(function, op)) continue;
      const isa::Variable* variable = plainly_loaded(module, function.ptx, function.instruction(op));
      op.movable |= variable != nullptr && (variable->space == isa::Space::constant || parameters.contains(variable));
    }
  }
}

Rematerialization::Rematerialization(const ir::Function& function)
    : indexes_(function.values.size()), lengths_(function.values.size()) {
  for (const Block& block : function.blocks) {
    for (const Op& op : block.ops) {
      if (!is_cheap(function, op)) continue;
      const Value value = op.defs[0].value;
      indexes_[value] = ops_.size();
      ops_.push_back(op);
      if (op.has_instruction()) ops_.back().kind = Op::Kind::rematerialization;
      lengths_[value] = measure(value);
    }
  }
}

std::optional<std::uint32_t> Rematerialization::measure(Value value) const {
  if (!std::ranges::all_of(of(value)->uses, [&](const ValueRef& use) { return lengths_[use.value].has_value(); }))
    return {};
  boost::container::small_vector<Value, longest> steps = {value};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const ValueRef& use : of(steps[i])->uses) {
      if (std::ranges::count(steps, use.value) == 0) steps.push_back(use.value);
    }
    if (steps.size() > longest) return std::nullopt;
  }
  return steps.size();
}

}  // namespace ptxemu::allocator
