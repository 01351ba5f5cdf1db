// Which functions can call which.
#pragma once

#include <vector>

#include "isa/module.h"

namespace ptxemu::isa {

// Aliases are resolved, and an indirect call may reach any .func whose address is taken.
class CallGraph {
 public:
  explicit CallGraph(const Module& module);

  // The .funcs that an initialiser, a .calltargets list or any instruction but a direct call names, in module order.
  const std::vector<FunctionId>& address_taken() const { return address_taken_; }
  // The list has no repeats, and includes functions that are only declared.
  const std::vector<FunctionId>& callees(FunctionId caller) const { return callees_[caller]; }
  // `root` first, then all that it can reach, in module order.
  std::vector<FunctionId> reachable_from(FunctionId root) const;
  bool is_recursive(FunctionId function) const { return recursive_[function]; }
  // Every function, grouped with those that it is mutually recursive with; callees come before their callers.
  const std::vector<std::vector<FunctionId>>& components() const { return components_; }

 private:
  std::vector<FunctionId> address_taken_;
  std::vector<std::vector<FunctionId>> callees_;
  std::vector<bool> recursive_;
  std::vector<std::vector<FunctionId>> components_;
};

}  // namespace ptxemu::isa
