// Registers that a function shares with others: those in its signature, and those at module scope.
#include "allocator/passes/linkage.h"

#include <fmt/core.h>

#include <utility>

#include "allocator/ir/instructions.h"
#include "isa/allocated_form.h"

namespace ptxemu::allocator {
namespace {

struct SignatureCopy {
  Value outer = no_value;
  Value inner = no_value;
};

std::vector<SignatureCopy> detach(ir::Function& function, std::vector<isa::Parameter>& parameters) {
  std::vector<SignatureCopy> copies;
  for (isa::Parameter& parameter : parameters) {
    if (parameter.space != isa::Space::reg) continue;
    const SignatureCopy copy{.outer = function.add_version(parameter.index), .inner = parameter.index};
    // Names such as %R0 are reserved for physical registers.
    std::string& name = function.ptx.registers[copy.outer].name;
    if (name.starts_with("%R") || name.starts_with("%P")) name.replace(0, 1, "%signature_");
    parameter.index = copy.outer;
    copies.push_back(copy);
  }
  return copies;
}

// The variable that holds a module-scope register. A '%' can only begin a name, so '$' replaces it.
isa::Operand home_of(isa::Module& module, const ir::Function& function, Value value) {
  const std::string& name = function.name(value);
  const isa::Variable home{
      .name = fmt::format("{}{}{}", isa::spill_array_prefix, name[0] == '%' ? "$" : "_", name.substr(name[0] == '%')),
      .space = isa::Space::local,
      .type = function.file(value) == File::predicate ? isa::Type::b32 : function.type(value)};
  const auto index = static_cast<std::uint32_t>(std::ranges::find(module.variables, home.name, &isa::Variable::name) -
                                                module.variables.begin());
  if (index == module.variables.size()) module.variables.push_back(home);
  return address_operand(symbol_operand({.kind = isa::Symbol::Kind::module_variable, .index = index}));
}

Value word_for(ir::Function& function, Value value) {
  return function.file(value) == File::predicate ? function.add_value(function.name(value), isa::Type::b32) : value;
}

}  // namespace

void copy_signature_registers(const isa::Module& module, ir::Function& function) {
  const auto copy = [&](std::vector<Op>& ops, std::optional<std::uint32_t> anchor, Value to, Value from) -> Op& {
    Op& op = OpWriter(module, function, ops)
                 .for_value(anchor, isa::Origin::Kind::copy, from)
                 .add(make_copy(function.type(to), register_operand(to), register_operand(from)));
    op.movable = false;
    return op;
  };
  for (const auto& [outer, inner] : detach(function, function.ptx.parameters)) {
    copy(function.blocks.front().ops, std::nullopt, inner, outer).uses.clear();
  }

  const std::vector<SignatureCopy> results = detach(function, function.ptx.results);
  for (Block& block : function.blocks) {
    const bool returns = !block.ops.empty() && function.instruction(block.ops.back()).control == isa::ControlFlow::ret;
    const bool runs_off = block.ops.empty() && block.successors.empty();
    if (!returns && !runs_off) continue;
    const auto anchor = returns ? std::optional(block.ops.back().instruction) : std::nullopt;
    std::vector<Op> copies;
    for (const auto& [outer, inner] : results) copy(copies, anchor, outer, inner).defs.clear();
    block.ops.insert(block.ops.end() - (returns ? 1 : 0), copies.begin(), copies.end());
  }
}

void move_module_registers_to_memory(isa::Module& module, ir::Function& function) {
  if (std::ranges::none_of(function.ptx.registers, &isa::Register::module_scope)) return;
  const auto is_shared = [&](const ValueRef& ref) { return function.ptx.registers[ref.value].module_scope; };
  for (Block& block : function.blocks) {
    OpWriter writer(module, function, block.ops);
    for (const Op& op : std::exchange(block.ops, {})) {
      for (const ValueRef& use : op.uses) {
        if (!is_shared(use)) continue;
        const Value word = word_for(function, use.value);
        writer.for_value(op.instruction, isa::Origin::Kind::reload, use.value)
            .add(make_instruction(typed("ld.local", function.type(word)),
                                  {register_operand(word), home_of(module, function, use.value)}));
        if (word != use.value) writer.add(make_predicate_restore(use.value, word));
      }
      block.ops.push_back(op);
      for (const ValueRef& def : op.defs) {
        if (!is_shared(def)) continue;
        const Value word = word_for(function, def.value);
        writer.for_value(op.instruction, isa::Origin::Kind::spill, def.value);
        if (word != def.value) writer.add(make_predicate_save(word, def.value));
        writer.add(make_instruction(typed("st.local", function.type(word)),
                                    {home_of(module, function, def.value), register_operand(word)}));
      }
    }
  }
}

}  // namespace ptxemu::allocator
