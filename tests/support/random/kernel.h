// Random kernels that end, have no races, and use nothing that they have not written.
#pragma once

#include <cstdint>
#include <string>

#include "isa/types.h"

namespace ptxemu::test {

// The module's one kernel is `random_kernel(out, scale)`. Each thread writes `bytes_per_thread` of `out`.
struct RandomKernel {
  static constexpr std::uint32_t bytes_per_thread = 16;

  std::string text;
  isa::Dim3 block;
};

// A seed gives the same text with every compiler. The kernel's own body has a little over `instructions`.
RandomKernel random_kernel(std::uint64_t seed, std::uint32_t instructions = 100);

}  // namespace ptxemu::test
