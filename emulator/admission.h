// Whether a GPU would accept a launch, and how it would fit the blocks on its SMs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "emulator/machine/launch.h"
#include "emulator/machine/program.h"

namespace ptxemu::emulator {

struct AdmittedLaunch {
  // The launch with the kernel's cluster directives applied, and its grid in blocks.
  Launch launch;
  std::uint32_t blocks_per_sm = 0;
  // The register count that setmaxnreg starts from, if the kernel's directives bound it.
  std::optional<std::uint32_t> registers_at_entry;
};

// Both functions throw support::Error if the launch is refused.
AdmittedLaunch admit(const Program& program, const Launch& launch, const isa::Architecture& gpu);
// The part of admit()'s checks that needs no decoded kernel.
void check_shape(const std::string& kernel, isa::Dim3 grid, isa::Dim3 block, const isa::Architecture& gpu);

}  // namespace ptxemu::emulator
