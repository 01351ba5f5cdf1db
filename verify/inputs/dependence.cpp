#include "verify/inputs/dependence.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <vector>

#include "isa/control_flow.h"
#include "isa/opcode.h"

namespace ptxemu::verify {
namespace {

using isa::Instruction;
using isa::RegisterId;
using Registers = boost::dynamic_bitset<>;

bool is_access(const Instruction& instruction) {
  return instruction.memory.space != isa::Space::param &&
         std::ranges::count(instruction.operands, isa::Operand::Shape::address, &isa::Operand::shape) != 0;
}

// A flow of values through one function's registers, without regard to the order of its instructions.
class RegisterFlow {
 public:
  explicit RegisterFlow(const isa::Function& function)
      : forward_(function.registers.size()), backward_(forward_.size()) {
    for (const Instruction& instruction : function.body) {
      if (is_access(instruction)) continue;
      isa::for_each_register(instruction, [&](RegisterId result, isa::Role role) {
        if (role == isa::Role::read) return;
        isa::for_each_register(instruction, [&](RegisterId source, isa::Role its_role) {
          if (its_role != isa::Role::read) return;
          forward_[source].push_back(result);
          backward_[result].push_back(source);
        });
      });
    }
  }

  Registers results_of(const Registers& sources) const { return closure(sources, forward_); }
  Registers sources_of(const Registers& results) const { return closure(results, backward_); }

 private:
  using Edges = std::vector<std::vector<RegisterId>>;

  static Registers closure(Registers reached, const Edges& edges) {
    std::vector<std::size_t> open;
    for (std::size_t id = reached.find_first(); id < reached.size(); id = reached.find_next(id)) open.push_back(id);
    while (!open.empty()) {
      const std::size_t id = open.back();
      open.pop_back();
      for (const RegisterId next : edges[id]) {
        if (!reached.test_set(next)) open.push_back(next);
      }
    }
    return reached;
  }

  Edges forward_;
  Edges backward_;
};

template <class Visitor>
void for_each_in_address(const Instruction& access, Visitor visit) {
  for (const isa::Operand& operand : access.operands) {
    for (const isa::Term& term : operand.terms) {
      const auto* reference = term.as<isa::RegisterRef>();
      if (reference != nullptr && operand.shape == isa::Operand::Shape::address) visit(reference->id);
    }
  }
}

bool has_in(const Registers& registers, const Instruction& instruction, isa::Role role) {
  bool found = false;
  isa::for_each_register(instruction,
                         [&](RegisterId id, isa::Role its_role) { found |= its_role == role && registers[id]; });
  return found;
}

void add_to(Registers& registers, const Instruction& instruction, isa::Role role) {
  isa::for_each_register(instruction, [&](RegisterId id, isa::Role its_role) {
    if (its_role == role) registers.set(id);
  });
}

bool reads_special_register(const Instruction& instruction) {
  return std::ranges::any_of(instruction.operands, [](const isa::Operand& operand) {
    return !operand.terms.empty() && operand.terms.front().as<isa::SpecialRegister>() != nullptr;
  });
}

const isa::Variable* parameter_read_by(const Instruction& instruction, const isa::Module& module,
                                       const isa::Function& kernel) {
  if (instruction.opcode != isa::Opcode::ld || instruction.memory.space != isa::Space::param) return nullptr;
  const auto* symbol = instruction.operands[1].terms.front().as<isa::Symbol>();
  const bool is_kernels =
      symbol != nullptr && std::ranges::count(kernel.parameters, symbol->index, &isa::Parameter::index) != 0;
  return is_kernels ? module.variable(kernel, *symbol) : nullptr;
}

// The blocks that a branch on data leads to, however far on.
boost::dynamic_bitset<> blocks_after_data_branches(const isa::Function& kernel, const isa::ControlFlowGraph& graph,
                                                   const Registers& data) {
  boost::dynamic_bitset<> reached(graph.blocks.size());
  std::vector<isa::BlockId> open;
  for (const isa::BasicBlock& block : graph.blocks) {
    if (block.begin == block.end) continue;
    const Instruction& last = kernel.body[block.end - 1];
    if (isa::ends_basic_block(last.control) && has_in(data, last, isa::Role::read))
      open.insert(open.end(), block.successors.begin(), block.successors.end());
  }
  while (!open.empty()) {
    const isa::BlockId id = open.back();
    open.pop_back();
    if (!reached.test_set(id))
      open.insert(open.end(), graph.blocks[id].successors.begin(), graph.blocks[id].successors.end());
  }
  return reached;
}

void classify_accesses(const isa::Function& kernel, const Registers& data, Dependences& result) {
  const isa::ControlFlowGraph graph = isa::control_flow_of(kernel);
  const boost::dynamic_bitset<> conditional = blocks_after_data_branches(kernel, graph, data);
  for (isa::BlockId id = 0; id < graph.blocks.size(); ++id) {
    for (std::uint32_t index = graph.blocks[id].begin; index < graph.blocks[id].end; ++index) {
      const Instruction& access = kernel.body[index];
      if (!is_access(access)) continue;
      DataDependence& dependence = result.accesses[&access];
      if (conditional[id] || (access.guard && data[access.guard->predicate])) dependence = DataDependence::control;
      for_each_in_address(access, [&](RegisterId base) {
        if (data[base]) dependence = DataDependence::address;
      });
      if (access.memory.space == isa::Space::generic || access.mnemonic.has("global"))
        result.most = std::max(result.most, dependence);
    }
  }
}

}  // namespace

Dependences dependences_of(const isa::Module& module, const isa::Function& kernel) {
  Dependences result;
  if (kernel.body.empty()) return result;
  const RegisterFlow flow(kernel);
  Registers data(kernel.registers.size());
  Registers steering = data;
  Registers bounds = data;
  Registers written = data;
  // What differs from thread to thread, or from one iteration to the next.
  Registers counters = data;
  for (const Instruction& instruction : kernel.body) {
    const bool loads = instruction.effects.reads_memory || instruction.control == isa::ControlFlow::call;
    if (loads && parameter_read_by(instruction, module, kernel) == nullptr) add_to(data, instruction, isa::Role::write);
    isa::for_each_register(instruction, [&](RegisterId id, isa::Role role) {
      if (role != isa::Role::read && (written.test_set(id) || reads_special_register(instruction))) counters.set(id);
    });
    if (instruction.guard) steering.set(instruction.guard->predicate);
    for_each_in_address(instruction, [&](RegisterId id) { steering.set(id); });
  }
  data = flow.results_of(data);
  counters = flow.results_of(counters);
  steering = flow.sources_of(steering);
  for (const Instruction& instruction : kernel.body) {
    if (has_in(steering, instruction, isa::Role::write)) result.steering.insert(&instruction);
    if (instruction.opcode == isa::Opcode::setp && has_in(counters, instruction, isa::Role::read) &&
        !has_in(data, instruction, isa::Role::read))
      add_to(bounds, instruction, isa::Role::read);
  }
  bounds = flow.sources_of(bounds);
  for (const Instruction& load : kernel.body) {
    const isa::Variable* parameter = parameter_read_by(load, module, kernel);
    for (std::size_t k = 0; parameter != nullptr && k < load.operands[0].terms.size(); ++k) {
      const auto* reference = load.operands[0].terms[k].as<isa::RegisterRef>();
      if (reference != nullptr && bounds[reference->id])
        result.bounds.emplace(parameter, load.operands[1].offset + k * isa::bytes_of(load.operands[0].type));
    }
  }
  classify_accesses(kernel, data, result);
  return result;
}

}  // namespace ptxemu::verify
