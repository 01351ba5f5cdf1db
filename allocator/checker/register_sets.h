// The registers that a call can overwrite, as the callees' allocated text shows.
#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "isa/allocated_form.h"
#include "isa/call_graph.h"
#include "isa/module.h"

namespace ptxemu::allocator::checker {

// A set of physical registers, general and predicate.
struct PhysicalSet {
  std::bitset<256> registers;
  std::bitset<isa::physical_predicates> predicates;

  // Whether the set includes any part of a physical register.
  bool covers(const isa::Register& reg) const;
};

PhysicalSet& operator|=(PhysicalSet& a, const PhysicalSet& b);
// Empty for a .reg parameter, which is in neither file.
PhysicalSet physical_set_of(const isa::Register& reg);

// What each function's allocated text writes. One that has not been noted is taken to write everything.
class CalleeWrites {
 public:
  explicit CalleeWrites(const isa::Module& input);

  void note(isa::FunctionId id, const isa::Function& allocated);
  // `callee` is absent for an indirect call.
  PhysicalSet of_call(std::optional<isa::FunctionId> callee) const;
  bool is_recursive(isa::FunctionId id) const { return graph_.is_recursive(id); }

 private:
  isa::CallGraph graph_;
  std::vector<PhysicalSet> own_;  // by function, its callees left out
};

}  // namespace ptxemu::allocator::checker
