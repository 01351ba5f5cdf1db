// The registers that a call can overwrite, as the callees' allocated text shows.
#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "isa/allocated_form.h"
#include "isa/call_graph.h"
#include "isa/module.h"

namespace ptxemu::allocator::checker {

struct Footprint {
  std::bitset<256> registers;
  std::bitset<isa::physical_predicates> predicates;

  // Whether it takes in any part of a physical register.
  bool covers(const isa::Register& reg) const;
};

Footprint& operator|=(Footprint& a, const Footprint& b);
// Empty for a .reg parameter, which is in neither file.
Footprint footprint_of(const isa::Register& reg);

class Footprints {
 public:
  explicit Footprints(const isa::Module& input);

  void note(isa::FunctionId id, const isa::Function& allocated);
  // No callee stands for an indirect call.
  Footprint of_call(std::optional<isa::FunctionId> callee) const;
  bool is_recursive(isa::FunctionId id) const { return graph_.is_recursive(id); }

 private:
  isa::CallGraph graph_;
  std::vector<Footprint> own_;  // by function, its callees left out
};

}  // namespace ptxemu::allocator::checker
