// Builds the call graph, and finds its recursive groups.
#include "isa/call_graph.h"

#include <algorithm>
#include <utility>

namespace ptxemu::isa {
namespace {

using FunctionList = std::vector<FunctionId>;

void sort_without_repeats(FunctionList& functions) {
  std::ranges::sort(functions);
  functions.erase(std::ranges::unique(functions).begin(), functions.end());
}

void add_if_device_function(const Module& module, const Symbol* symbol, FunctionList& list) {
  if (symbol && symbol->kind == Symbol::Kind::function && !module.functions[symbol->index].is_kernel) {
    list.push_back(module.resolve_alias(symbol->index));
  }
}

// Null unless the instruction is a call in PTX.
const Term* callee_of(const Instruction& instruction) {
  return instruction.control == ControlFlow::call && !instruction.machine ? call_operands(instruction).callee : nullptr;
}

FunctionList find_address_taken(const Module& module) {
  FunctionList taken;
  const auto add_initial_values = [&](const std::vector<Variable>& variables) {
    for (const Variable& variable : variables) {
      for (const InitialValue& value : variable.initializer) {
        if (const auto* address = std::get_if<InitialAddress>(&value))
          add_if_device_function(module, &address->symbol, taken);
      }
    }
  };
  add_initial_values(module.variables);
  for (const Function& function : module.functions) {
    add_initial_values(function.variables);
    for (const CallTargets& targets : function.call_targets) {
      for (const FunctionId target : targets.functions) taken.push_back(module.resolve_alias(target));
    }
    for (const Instruction& instruction : function.body) {
      const Term* callee = callee_of(instruction);
      for (const Operand& operand : instruction.operands) {
        for (const Term& term : operand.terms) {
          if (&term != callee) add_if_device_function(module, term.as<Symbol>(), taken);
        }
      }
    }
  }
  sort_without_repeats(taken);
  return taken;
}

FunctionList find_callees(const Module& module, const Function& caller, const FunctionList& address_taken) {
  FunctionList callees;
  bool calls_indirectly = false;
  for (const Instruction& instruction : caller.body) {
    // A call in machine code ends with a list of all that it may reach.
    if (instruction.machine && instruction.control == ControlFlow::call) {
      for (const Term& term : instruction.operands.back().terms)
        add_if_device_function(module, term.as<Symbol>(), callees);
    }
    if (const Term* callee = callee_of(instruction)) {
      add_if_device_function(module, callee->as<Symbol>(), callees);
      calls_indirectly |= callee->as<RegisterRef>() != nullptr;
    }
  }
  if (calls_indirectly) callees.insert(callees.end(), address_taken.begin(), address_taken.end());
  sort_without_repeats(callees);
  return callees;
}

// Tarjan's algorithm, with an explicit stack so that a long chain of calls cannot overflow the host's.
std::vector<FunctionList> find_components(const std::vector<FunctionList>& callees) {
  // A function's rank is its lowlink: the earliest position in `open`, counted from 1, that it is known to reach.
  constexpr std::size_t unvisited = 0;
  constexpr std::size_t closed = SIZE_MAX;
  struct Visit {
    FunctionId function;
    std::size_t place;
    std::size_t next_callee = 0;
  };
  std::vector<std::size_t> rank(callees.size(), unvisited);
  FunctionList open;
  std::vector<Visit> path;
  std::vector<FunctionList> components;
  const auto enter = [&](FunctionId function) {
    open.push_back(function);
    rank[function] = open.size();
    path.push_back({function, open.size()});
  };
  for (FunctionId root = 0; root < callees.size(); ++root) {
    if (rank[root] == unvisited) enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.next_callee < callees[visit.function].size()) {
        const FunctionId callee = callees[visit.function][visit.next_callee];
        if (rank[callee] == unvisited) {
          enter(callee);
        } else {
          rank[visit.function] = std::min(rank[visit.function], rank[callee]);
          ++visit.next_callee;
        }
        continue;
      }
      if (rank[visit.function] == visit.place) {
        FunctionList& members =
            components.emplace_back(open.begin() + static_cast<std::ptrdiff_t>(visit.place - 1), open.end());
        open.resize(visit.place - 1);
        for (const FunctionId member : members) rank[member] = closed;
        std::ranges::sort(members);
      }
      path.pop_back();
    }
  }
  return components;
}

}  // namespace

CallGraph::CallGraph(const Module& module)
    : address_taken_(find_address_taken(module)), recursive_(module.functions.size()) {
  for (const Function& function : module.functions) callees_.push_back(find_callees(module, function, address_taken_));
  components_ = find_components(callees_);
  for (const FunctionList& members : components_) {
    for (const FunctionId member : members) {
      recursive_[member] = members.size() > 1 || std::ranges::binary_search(callees_[member], member);
    }
  }
}

std::vector<FunctionId> CallGraph::reachable_from(FunctionId root) const {
  FunctionList reached{root};
  std::vector<bool> seen(callees_.size());
  seen[root] = true;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const FunctionId callee : callees_[reached[next]]) {
      if (!seen[callee]) reached.push_back(callee);
      seen[callee] = true;
    }
  }
  std::sort(reached.begin() + 1, reached.end());
  return reached;
}

}  // namespace ptxemu::isa
