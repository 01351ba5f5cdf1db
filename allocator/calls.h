// What each call instruction can reach.
#pragma once

#include <vector>

#include "isa/call_graph.h"
#include "isa/module.h"

namespace ptxemu::allocator {

inline bool has_code(const isa::Function& function) { return function.is_defined && !function.alias_of; }

// The functions that a call can reach; none if the instruction is not a call.
inline std::vector<isa::FunctionId> callees_of(const isa::Module& module, const isa::CallGraph& graph,
                                               const isa::Instruction& instruction) {
  if (instruction.control != isa::ControlFlow::call) return {};
  const isa::Term* callee = isa::call_operands(instruction).callee;
  const auto* symbol = callee != nullptr ? callee->as<isa::Symbol>() : nullptr;
  if (symbol == nullptr || symbol->kind != isa::Symbol::Kind::function) return graph.address_taken();
  return {module.resolve_alias(symbol->index)};
}

}  // namespace ptxemu::allocator
