#include "verify/module_pair.h"

#include <algorithm>

#include "isa/allocated_form.h"
#include "memory/generic_addresses.h"
#include "verify/origins.h"

namespace ptxemu::verify {

ModulePair::ModulePair(const isa::RunnableModule& before, const isa::RunnableModule& after,
                       const isa::Architecture& gpu, const Criteria& asked)
    : original(before),
      rewrite(after),
      architecture(gpu),
      criteria(asked),
      is_allocation(has_comparable_code() && (is_ours() || is_allocation_of(before.module, after.module))),
      original_variants(before, !is_allocation && asked.runs(Check::rounding)),
      rewrite_variants(after, !is_allocation && asked.runs(Check::rounding)),
      compilations(before, after) {}

const isa::RunnableModule& ModulePair::original_with(Arithmetic arithmetic) const {
  return arithmetic.fusion >= Fusion::by_ptxas ? compilations[arithmetic.fusion] : original_variants[arithmetic];
}

memory::AddressWidth ModulePair::width() const {
  return std::min(memory::address_width_of(original.module), memory::address_width_of(rewrite.module));
}

std::vector<RunMode> ModulePair::modes() const {
  if (is_ours() && rewrite.module.is_machine_code) return {compiled_mode};
  const std::string when = is_ours() ? "after allocation" : "in " + rewrite.module.source->file;
  if (rewrite.module.is_machine_code || !isa::has_allocated_code(rewrite.module)) return {{when}};
  return modes_of_allocated_code(when);
}

}  // namespace ptxemu::verify
