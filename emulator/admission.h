// What a GPU would refuse to launch, and how it would fit the rest on its SMs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "emulator/machine/launch.h"
#include "emulator/machine/program.h"

namespace ptxemu::emulator {

struct AdmittedLaunch {
  // With the cluster that the kernel's directives give it, and its grid in blocks.
  Launch launch;
  std::uint32_t blocks_per_sm = 0;
  // What setmaxnreg counts from, if the kernel's directives bound it.
  std::optional<std::uint32_t> registers_at_entry;
};

// Both throw support::Error.
AdmittedLaunch admit(const Program& program, const Launch& launch, const isa::Architecture& gpu);
// The part of that which needs no decoded kernel.
void check_shape(const std::string& kernel, isa::Dim3 grid, isa::Dim3 block, const isa::Architecture& gpu);

}  // namespace ptxemu::emulator
