// The registers that a call can overwrite, as the callees' allocated text shows.
#include "allocator/checker/footprints.h"

namespace ptxemu::allocator::checker {
Footprint& operator|=(Footprint& a, const Footprint& b) {
  a.registers |= b.registers;
  a.predicates |= b.predicates;
  return a;
}

Footprint footprint_of(const isa::Register& reg) {
  Footprint footprint;
  if (!reg.physical) return footprint;
  const std::uint32_t number = reg.physical->number;
  if (reg.physical->is_predicate()) footprint.predicates.set(number);
  for (std::uint32_t word = 0; word < isa::words_of(reg.type); ++word) footprint.registers.set(number + word);
  return footprint;
}

bool Footprint::covers(const isa::Register& reg) const {
  const Footprint other = footprint_of(reg);
  return (registers & other.registers).any() || (predicates & other.predicates).any();
}

Footprints::Footprints(const isa::Module& input) : graph_(input), own_(input.functions.size()) {
  for (isa::FunctionId id = 0; id < own_.size(); ++id) {
    if (!input.functions[id].is_defined) continue;
    own_[id].registers.set();
    own_[id].predicates.set();
  }
}

void Footprints::note(isa::FunctionId id, const isa::Function& allocated) {
  std::vector<bool> seen(allocated.registers.size());
  own_[id] = {};
  for (const isa::Instruction& instruction : allocated.body) {
    isa::for_each_register(instruction, [&](isa::RegisterId reg, isa::Role role) {
      // An instruction that we do not know may write any of its operands.
      if (seen[reg] || (role == isa::Role::read && instruction.form != nullptr)) return;
      seen[reg] = true;
      own_[id] |= footprint_of(allocated.registers[reg]);
    });
  }
}

Footprint Footprints::of_call(std::optional<isa::FunctionId> callee) const {
  std::vector<isa::FunctionId> waiting = callee ? std::vector{*callee} : graph_.address_taken();
  std::vector<bool> seen(own_.size());
  Footprint all;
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
