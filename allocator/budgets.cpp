// The registers and the shared memory that each function may use.
#include "allocator/budgets.h"

#include <fmt/core.h>

#include <set>

#include "allocator/calls.h"
#include "allocator/ir/instructions.h"

namespace ptxemu::allocator {
namespace {

template <class T>
T setting_for(isa::FunctionId kernel, const std::map<isa::FunctionId, T>& own, const T& common) {
  const auto found = own.find(kernel);
  return found == own.end() ? common : found->second;
}

std::optional<std::uint32_t> declared_threads(const isa::Tuning& tuning) {
  const std::optional<isa::Dim3> block = tuning.reqntid ? tuning.reqntid : tuning.maxntid;
  if (!block) return std::nullopt;
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(block->count(), no_value));
}

Cap cap_of(const isa::Function& kernel, std::uint32_t requested, const BlockShape& block,
           const isa::Architecture& architecture) {
  const std::uint32_t ceiling = std::min({requested, architecture.max_registers_per_thread, most_registers});
  Cap cap{.registers = ceiling, .ceiling = ceiling};
  // As in ptxas, a directive that cannot be met is ignored.
  const auto lower_to = [&](std::uint32_t registers, std::string_view directive) {
    if (registers > 0 && registers < cap.registers)
      cap = {registers, fmt::format("{} of {}", directive, kernel.name), ceiling};
  };
  const isa::Tuning& tuning = kernel.tuning;
  lower_to(tuning.maxnreg.value_or(0), ".maxnreg");
  if (const auto threads = declared_threads(tuning)) {
    lower_to(isa::max_registers_for(architecture, *threads), tuning.reqntid ? ".reqntid" : ".maxntid");
    lower_to(isa::max_registers_for(architecture, *threads, tuning.minnctapersm.value_or(1)), ".minnctapersm");
  }
  if (block.threads) lower_to(isa::max_registers_for(architecture, *block.threads), "block size");
  return cap;
}

// Returns an upper bound that holds in whatever order the variables are laid out.
std::uint64_t static_shared_bytes(const isa::Module& module, const std::vector<isa::FunctionId>& functions) {
  std::set<const isa::Variable*> variables;
  for (const isa::FunctionId id : functions) {
    const isa::Function& function = module.functions[id];
    for (const isa::Variable& variable : function.variables) variables.insert(&variable);
    for (const isa::Instruction& instruction : function.body) {
      for_each_term<isa::Symbol>(instruction,
                                 [&](isa::Symbol symbol) { variables.insert(module.variable(function, symbol)); });
    }
  }
  std::erase_if(variables, [](const isa::Variable* variable) {
    return variable == nullptr || variable->space != isa::Space::shared || variable->is_unsized();
  });
  std::uint32_t alignment = 16;
  for (const isa::Variable* variable : variables) alignment = std::max(alignment, variable->alignment());
  std::uint64_t bytes = 0;
  for (const isa::Variable* variable : variables) bytes += isa::round_up(variable->size(), alignment);
  return bytes;
}

}  // namespace

Budgets::Budgets(const isa::Module& module, const isa::CallGraph& graph, const Options& options)
    : kernels_(module.functions.size()),
      caps_(module.functions.size(), {.registers = std::min(options.max_registers, most_registers)}),
      threads_(module.functions.size()),
      free_shared_(module.functions.size()) {
  const isa::Architecture& architecture =
      options.architecture != nullptr ? *options.architecture : isa::architecture_for(module.sm());
  for (isa::FunctionId id = 0; id < module.functions.size(); ++id) {
    const isa::Function& kernel = module.functions[id];
    if (!kernel.is_kernel || !has_code(kernel)) continue;
    const std::vector<isa::FunctionId> reached = graph.reachable_from(id);
    const BlockShape block = setting_for(id, options.kernel_blocks, options.block);
    const Cap cap =
        cap_of(kernel, setting_for(id, options.kernel_max_registers, options.max_registers), block, architecture);
    for (const isa::FunctionId function : reached) {
      if (kernels_[function].empty() || cap.registers < caps_[function].registers) caps_[function] = cap;
      kernels_[function].push_back(id);
    }

    threads_[id] = declared_threads(kernel.tuning);
    if (block.threads && !kernel.tuning.reqntid)
      threads_[id] = std::min(*block.threads, threads_[id].value_or(no_value));
    if (options.spill_to != SpillSpace::shared || !threads_[id]) continue;
    const std::uint64_t limit = architecture.max_static_shared();
    const std::uint64_t used =
        std::min(limit, static_shared_bytes(module, reached)) + std::min(limit, block.dynamic_shared_bytes);
    free_shared_[id] = (limit - std::min(limit, used)) / SharedBudget::padding * SharedBudget::padding;
  }
}

void Budgets::lower_cap(isa::FunctionId function, const Cap& cap) {
  if (cap.registers < caps_[function].registers) caps_[function] = cap;
}

SharedBudget Budgets::shared_budget(isa::FunctionId function) const {
  if (kernels_[function].empty()) return {};
  SharedBudget budget{.bytes = std::numeric_limits<std::uint64_t>::max()};
  for (const isa::FunctionId kernel : kernels_[function]) {
    budget = {std::max(budget.threads, threads_[kernel].value_or(0)), std::min(budget.bytes, free_shared_[kernel])};
  }
  return budget;
}

void Budgets::take_shared(isa::FunctionId function, std::uint64_t bytes) {
  for (const isa::FunctionId kernel : kernels_[function]) free_shared_[kernel] -= bytes;
}

}  // namespace ptxemu::allocator
