// Coalescing: groups of values that are best kept in one place, and never need it at the same time.
#pragma once

#include <vector>

#include "allocator/code/code.h"
#include "allocator/code/liveness.h"
#include "allocator/ssa/recipes.h"

namespace ptxemu::allocator {

// Phis, copies and ties join values into a web, unless their live ranges overlap. A web has one spill slot, and its
// values ask for one register.
class Webs {
 public:
  Webs(const Code& code, const Liveness& liveness, const Recipes& recipes);

  // The same for all of a web's values. A value that was added later is a web of its own.
  Value leader(Value value) const { return value < leaders_.size() ? leaders_[value] : value; }
  // Made on first need.
  Value slot(Code& code, Value value);

 private:
  std::vector<Value> leaders_;
  std::vector<Value> slots_;  // by leader
};

}  // namespace ptxemu::allocator
