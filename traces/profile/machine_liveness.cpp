// All functions share one set of registers, so calls and returns are edges like any others.
#include "traces/profile/machine_liveness.h"

#include <bitset>
#include <ranges>

#include "isa/call_graph.h"
#include "isa/control_flow.h"

namespace ptxemu::traces {
namespace {

using Registers = std::bitset<256>;

struct Node {
  Registers reads;
  Registers writes;
  bool is_guarded = false;
  std::vector<std::size_t> successors;
  std::vector<isa::FunctionId> callees;

  // Two guarded writes may define a register between them. Without `written`, it would seem live from the start.
  Registers written;
  Registers live_before;
  Registers live_after;
};

class Solver {
 public:
  Solver(const isa::Module& module, std::span<const isa::FunctionId> functions) {
    for (const isa::FunctionId id : functions) add(id, module.functions[id]);
    const isa::CallGraph calls(module);
    for (const isa::FunctionId id : functions) {
      for (const isa::FunctionId callee : calls.reachable_from(id)) routines_[id].named |= routines_[callee].own;
    }
    for (std::size_t index = 0; index + 1 < nodes_.size(); ++index) link_call(index);
    while (spread_writes()) continue;
    while (spread_reads()) continue;
  }

  MachineLiveness result() const {
    MachineLiveness liveness;
    for (const auto& [id, routine] : routines_) {
      std::vector<allocator::LiveRegisters>& counts = liveness[id];
      for (const Node& node : std::span(nodes_).subspan(routine.first, routine.size)) {
        Registers kept = node.live_after & node.written & ~node.writes & routine.named;
        for (const isa::FunctionId callee : node.callees) kept &= ~routines_.at(callee).named;
        const auto count = [&](const Registers& live) {
          return static_cast<std::uint32_t>((live & routine.named).count());
        };
        counts.push_back(
            {std::max(count(node.live_before & node.written), count((node.live_after & node.written) | node.writes)),
             count(kept)});
      }
    }
    return liveness;
  }

 private:
  struct Routine {
    std::size_t first = 0;
    std::size_t size = 0;
    std::vector<std::size_t> returns;
    Registers own;
    Registers named;  // by it or its callees
    // Of a function that the driver supplies.
    Registers arguments;
    Registers results;
  };

  static Registers registers_in(const isa::Register& reg) {
    Registers registers;
    if (reg.physical->register_class != isa::RegisterClass::general) return registers;
    return registers.flip() >> (registers.size() - isa::words_of(reg.type)) << reg.physical->number;
  }

  void add(isa::FunctionId id, const isa::Function& function) {
    Routine& routine = routines_[id] = {.first = nodes_.size(), .size = function.body.size()};
    if (function.body.empty()) {
      for (const isa::Parameter each : function.parameters)
        routine.arguments |= registers_in(function.registers[each.index]);
      for (const isa::Parameter each : function.results)
        routine.results |= registers_in(function.registers[each.index]);
      return;
    }
    for (const isa::Instruction& instruction : function.body) {
      if (instruction.control == isa::ControlFlow::ret) routine.returns.push_back(nodes_.size());
      Node& node =
          nodes_.emplace_back(Node{.is_guarded = instruction.guard.has_value(), .successors = {nodes_.size() + 1}});
      isa::for_each_register(instruction, [&](isa::RegisterId reg, isa::Role role) {
        (role == isa::Role::read ? node.reads : node.writes) |= registers_in(function.registers[reg]);
      });
      routine.own |= node.reads | node.writes;
      if (instruction.control != isa::ControlFlow::call) continue;
      for (const isa::Term& term : instruction.operands.back().terms)
        node.callees.push_back(term.as<isa::Symbol>()->index);
    }
    const isa::ControlFlowGraph graph = isa::control_flow_of(function);
    for (const isa::BasicBlock& block : graph.blocks) {
      if (block.begin == block.end) continue;
      std::vector<std::size_t>& successors = nodes_[routine.first + block.end - 1].successors = {};
      for (const isa::BlockId next : block.successors) {
        if (graph.blocks[next].begin < routine.size) successors.push_back(routine.first + graph.blocks[next].begin);
      }
    }
  }

  void link_call(std::size_t index) {
    for (const isa::FunctionId id : nodes_[index].callees) {
      const Routine& callee = routines_[id];
      nodes_[index].reads |= callee.arguments;
      nodes_[index].writes |= callee.results;
      if (callee.size != 0) nodes_[index].successors.push_back(callee.first);
      for (const std::size_t each : callee.returns) nodes_[each].successors.push_back(index + 1);
    }
  }

  // These return whether anything changed.
  bool spread_writes() {
    bool changed = false;
    for (const Node& node : nodes_) {
      for (const std::size_t next : node.successors) {
        const Registers written = nodes_[next].written | node.written | node.writes;
        changed |= std::exchange(nodes_[next].written, written) != written;
      }
    }
    return changed;
  }

  bool spread_reads() {
    bool changed = false;
    for (Node& node : nodes_ | std::views::reverse) {
      node.live_after.reset();
      for (const std::size_t next : node.successors)
        node.live_after |= nodes_[next].live_before & mask_of_edge(node, next);
      const Registers live = node.reads | (node.is_guarded ? node.live_after : node.live_after & ~node.writes);
      changed |= std::exchange(node.live_before, live) != live;
    }
    return changed;
  }

  // What a callee names goes through its code, and the rest goes straight past the call.
  Registers mask_of_edge(const Node& node, std::size_t next) const {
    if (node.callees.size() != 1 || node.is_guarded) return ~Registers();
    const Routine& callee = routines_.at(node.callees.front());
    return callee.size != 0 && next == callee.first ? callee.named : ~callee.named;
  }

  std::map<isa::FunctionId, Routine> routines_;
  std::vector<Node> nodes_;
};

}  // namespace

MachineLiveness machine_liveness(const isa::Module& module, std::span<const isa::FunctionId> functions) {
  return Solver(module, functions).result();
}

}  // namespace ptxemu::traces
