#include "workload/register_use.h"

#include <algorithm>
#include <array>

#include "allocator/input_pressure.h"
#include "isa/allocated_form.h"
#include "isa/instruction.h"

namespace ptxemu::workload {

std::vector<RegisterUse> register_uses(const isa::Module& module, const isa::CallGraph& calls,
                                       std::span<const isa::FunctionId> kernels) {
  const auto is_known = [&](isa::FunctionId id) {
    return std::ranges::count(module.functions[id].body, nullptr, &isa::Instruction::form) == 0;
  };
  std::vector<RegisterUse> uses;
  std::vector<bool> measured(module.functions.size());
  for (const isa::FunctionId kernel : kernels) {
    const std::vector<isa::FunctionId> reachable = calls.reachable_from(kernel);
    const bool is_labelled = module.functions[kernel].allocated_registers.has_value();
    uses.push_back({.allocated = is_labelled ? isa::allocated_registers(module, reachable) : std::nullopt});
    if (uses.back().allocated || !std::ranges::all_of(reachable, is_known)) continue;
    for (const isa::FunctionId id : reachable) measured[id] = true;
  }
  const std::vector<allocator::InputPressure> pressures = allocator::input_pressures(module, calls, measured);
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (measured[kernels[i]] && !uses[i].allocated) uses[i].max_live = pressures[kernels[i]].max_live;
  }
  return uses;
}

RegisterUse register_use(const isa::Module& module, isa::FunctionId kernel) {
  return register_uses(module, isa::CallGraph(module), std::array{kernel}).front();
}

}  // namespace ptxemu::workload
