// A module and a rewrite of it, with the architecture and the criteria that they are compared under.
#pragma once

#include <vector>

#include "isa/architecture.h"
#include "isa/runnable_module.h"
#include "memory/generic_addresses.h"
#include "verify/arithmetic_variants.h"
#include "verify/compilations.h"
#include "verify/criteria.h"
#include "verify/runner.h"

namespace ptxemu::verify {

struct ModulePair {
  // The arguments must outlive the pair.
  ModulePair(const isa::RunnableModule& before, const isa::RunnableModule& after, const isa::Architecture& gpu,
             const Criteria& asked);

  // Whether we had the rewrite allocated, and it is not someone else's file. An allocator does not change
  // synchronisation or addresses, so only its results are compared.
  bool is_ours() const { return rewrite.allocated_from != nullptr; }
  bool needs(Check check) const { return !is_ours() && criteria.runs(check); }
  // The address width that suits both modules.
  memory::AddressWidth width() const;
  std::vector<RunMode> modes() const;
  // Whether the rounding of the sides' instructions can be set against each other.
  bool has_comparable_code() const { return !original.module.is_machine_code && !rewrite.module.is_machine_code; }
  const isa::RunnableModule& original_with(Arithmetic arithmetic) const;

  const isa::RunnableModule& original;
  const isa::RunnableModule& rewrite;
  const isa::Architecture& architecture;
  const Criteria& criteria;
  // By one of our allocators, or a file whose origin comments show that it is such an allocation of the original.
  bool is_allocation;
  ArithmeticVariants original_variants;
  ArithmeticVariants rewrite_variants;
  Compilations compilations;
};

}  // namespace ptxemu::verify
