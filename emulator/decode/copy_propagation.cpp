#include "emulator/decode/copy_propagation.h"

#include <optional>

namespace ptxemu::emulator {
namespace {

bool may_be_a_copy(const isa::Instruction& instruction) {
  const isa::Opcode opcode = instruction.opcode;
  return !instruction.guard && (opcode == isa::Opcode::mov || opcode == isa::Opcode::ld || opcode == isa::Opcode::cvta);
}

}  // namespace

std::vector<bool> copy_candidates(const isa::Function& function, const isa::ControlFlowGraph& graph) {
  std::vector<bool> possible(function.registers.size(), !function.allocated_registers);
  for (isa::RegisterId id = 0; id < possible.size(); ++id) {
    if (function.registers[id].module_scope) possible[id] = false;
  }
  for (const auto* signature : {&function.parameters, &function.results}) {
    for (const isa::Parameter parameter : *signature) {
      if (parameter.space == isa::Space::reg) possible[parameter.index] = false;
    }
  }

  // A write is known to dominate a read if it is earlier in the same block, or in the entry block.
  std::vector<std::optional<isa::BlockId>> written_in(possible.size());
  for (const isa::BlockId block : graph.order) {
    for (std::uint32_t index = graph.blocks[block].begin; index < graph.blocks[block].end; ++index) {
      const isa::Instruction& instruction = function.body[index];
      isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role role) {
        if (role != isa::Role::write && written_in[id] != block && written_in[id] != graph.order.front())
          possible[id] = false;
      });
      isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role role) {
        if (role == isa::Role::read) return;
        if (written_in[id] || !may_be_a_copy(instruction)) possible[id] = false;
        written_in[id] = block;
      });
    }
  }
  return possible;
}

}  // namespace ptxemu::emulator
