// Coalescing: groups of values that should share a register and a slot, and are never live at the same time.
#pragma once

#include <vector>

#include "allocator/analysis/liveness.h"
#include "allocator/analysis/rematerialization.h"
#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Phis, copies and ties join values into a web, unless their live ranges overlap. A web has one spill slot, and its
// values ask for one register.
class Webs {
 public:
  Webs(const ir::Function& function, const Liveness& liveness, const Rematerialization& remat);

  // The value that represents a web. A value that was added later is a web of its own.
  Value leader(Value value) const { return value < leaders_.size() ? leaders_[value] : value; }
  // The web's spill slot, which is created on first use.
  Value slot(ir::Function& function, Value value);

 private:
  std::vector<Value> leaders_;
  std::vector<Value> slots_;  // by leader
};

}  // namespace ptxemu::allocator
