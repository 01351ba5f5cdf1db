// Generating the shapes of a kernel's blocks and grids.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/types.h"
#include "verify/inputs/pins.h"
#include "verify/inputs/rng.h"
#include "verify/inputs/uses.h"

namespace ptxemu::verify {

// One version of a kernel.
struct KernelInModule {
  const isa::Module* module = nullptr;
  isa::FunctionId id = 0;
};

// The shapes respect the pins, and are such that the architecture can launch every version.
class Shapes {
 public:
  // `uses` must outlive this object.
  Shapes(const KernelUses& uses, std::span<const KernelInModule> versions, const isa::Architecture& architecture,
         const Pins& pins);

  isa::Dim3 block(Rng& rng) const;
  isa::Dim3 grid(Rng& rng) const;
  // The block with the most threads that has this many rows, or the fixed one.
  isa::Dim3 largest_block(std::uint32_t rows) const;
  bool has_fixed_block() const { return block_.has_value(); }
  // The nearest grid to `wanted` that can be launched, with no more than one cluster along an axis that is not read.
  isa::Dim3 grid_near(isa::Dim3 wanted) const;
  // Set where the kernel needs clusters, and leaves their shape to the launch.
  std::optional<isa::Dim3> cluster() const { return cluster_is_fixed_ ? std::nullopt : cluster_; }
  std::uint64_t dynamic_shared() const { return dynamic_shared_; }

 private:
  isa::Dim3 any_block(Rng& rng) const;

  const KernelUses& uses_;
  std::optional<isa::Dim3> grid_;
  std::optional<isa::Dim3> block_;
  std::optional<isa::Dim3> maxntid_;
  std::optional<isa::Dim3> cluster_;
  bool cluster_is_fixed_ = false;
  isa::Dim3 largest_block_;
  std::uint32_t most_threads_;
  std::uint64_t dynamic_shared_;
};

}  // namespace ptxemu::verify
