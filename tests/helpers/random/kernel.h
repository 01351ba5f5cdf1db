// Random kernels that end, have no races, and use nothing that they have not written.
#pragma once

#include <cstdint>
#include <string>

#include "isa/types.h"

namespace ptxemu::test {

// The module's one kernel is `random_kernel(out, scale)`. Each thread writes `bytes_per_thread` of `out`.
struct RandomKernel {
  static constexpr std::uint32_t bytes_per_thread = 16;
  static constexpr std::uint32_t scale = 0x9e3779b9;  // its bits decide the branches that all threads take together
  static constexpr std::uint32_t usual_length = 60;

  std::string text;
  isa::Dim3 block;
};

// A seed gives the same text with every compiler. The kernel's own body has a little over `instructions`.
RandomKernel random_kernel(std::uint64_t seed, std::uint32_t instructions = RandomKernel::usual_length);

}  // namespace ptxemu::test
