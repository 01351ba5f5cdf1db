// What ptxas makes of an original, to tell its fusion from a fault in a rewrite that is machine code.
#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "isa/runnable_module.h"
#include "verify/arithmetic_variants.h"

namespace ptxemu::verify {

class Compilations {
 public:
  // The arguments must outlive this.
  Compilations(const isa::RunnableModule& original, const isa::RunnableModule& rewrite);

  // Whether there is any fusion to settle, and a ptxas to settle it.
  bool can_settle_fusion() const { return can_settle_fusion_; }
  // For Fusion::by_ptxas and Fusion::forbidden_to_ptxas. Each is compiled on first use. Throws support::Error.
  const isa::RunnableModule& operator[](Fusion fusion) const;

 private:
  const isa::RunnableModule& original_;
  const isa::RunnableModule& rewrite_;
  bool can_settle_fusion_;
  mutable std::mutex mutex_;
  mutable std::array<std::optional<isa::RunnableModule>, 2> compiled_;  // by whether ptxas may fuse
};

}  // namespace ptxemu::verify
