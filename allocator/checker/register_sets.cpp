// The registers that a call can overwrite, as the callees' allocated text shows.
#include "allocator/checker/register_sets.h"

namespace ptxemu::allocator::checker {
PhysicalSet& operator|=(PhysicalSet& a, const PhysicalSet& b) {
  a.registers |= b.registers;
  a.predicates |= b.predicates;
  return a;
}

PhysicalSet physical_set_of(const isa::Register& reg) {
  PhysicalSet set;
  if (!reg.physical) return set;
  const std::uint32_t number = reg.physical->number;
  if (reg.physical->is_predicate()) set.predicates.set(number);
  for (std::uint32_t word = 0; word < isa::words_of(reg.type); ++word) set.registers.set(number + word);
  return set;
}

bool PhysicalSet::covers(const isa::Register& reg) const {
  const PhysicalSet other = physical_set_of(reg);
  return (registers & other.registers).any() || (predicates & other.predicates).any();
}

CalleeWrites::CalleeWrites(const isa::Module& input) : graph_(input), own_(input.functions.size()) {
  for (isa::FunctionId id = 0; id < own_.size(); ++id) {
    if (!input.functions[id].is_defined) continue;
    own_[id].registers.set();
    own_[id].predicates.set();
  }
}

void CalleeWrites::note(isa::FunctionId id, const isa::Function& allocated) {
  std::vector<bool> seen(allocated.registers.size());
  own_[id] = {};
  for (const isa::Instruction& instruction : allocated.body) {
    isa::for_each_register(instruction, [&](isa::RegisterId reg, isa::Role role) {
      // An instruction that we do not know may write any of its operands.
      if (seen[reg] || (role == isa::Role::read && instruction.form != nullptr)) return;
      seen[reg] = true;
      own_[id] |= physical_set_of(allocated.registers[reg]);
    });
  }
}

PhysicalSet CalleeWrites::of_call(std::optional<isa::FunctionId> callee) const {
  std::vector<isa::FunctionId> waiting = callee ? std::vector{*callee} : graph_.address_taken();
  std::vector<bool> seen(own_.size());
  PhysicalSet all;
  while (!waiting.empty()) {
    const isa::FunctionId id = waiting.back();
    waiting.pop_back();
    if (seen[id]) continue;
    seen[id] = true;
    all |= own_[id];
    waiting.insert(waiting.end(), graph_.callees(id).begin(), graph_.callees(id).end());
  }
  return all;
}

}  // namespace ptxemu::allocator::checker
