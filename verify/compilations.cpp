#include "verify/compilations.h"

#include "support/process.h"
#include "workload/ptxas_allocation.h"

namespace ptxemu::verify {

Compilations::Compilations(const isa::RunnableModule& original, const isa::RunnableModule& rewrite)
    : original_(original),
      rewrite_(rewrite),
      can_settle_fusion_(rewrite.module.is_machine_code && !original.module.is_machine_code &&
                         lets_ptxas_fuse(original.module) && support::find_program("ptxas")) {}

const isa::RunnableModule& Compilations::operator[](Fusion fusion) const {
  const bool fuses = fusion == Fusion::by_ptxas;
  if (fuses && rewrite_.allocated_from) return rewrite_;
  const std::scoped_lock lock(mutex_);
  std::optional<isa::RunnableModule>& compiled = compiled_[fuses ? 1 : 0];
  if (!compiled) compiled = workload::compile_like(rewrite_, original_.module, fuses);
  return *compiled;
}

}  // namespace ptxemu::verify
