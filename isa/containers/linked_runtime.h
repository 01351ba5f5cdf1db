// Finds NVIDIA's CUDA runtime in a host's program or library, as CUDA 12 and 13 are seen to look on x86-64.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "isa/containers/elf.h"

namespace ptxemu::isa {

struct LinkedRuntime {
  enum class State : std::uint8_t {
    absent,
    found,
    stripped,  // it is there, but its functions cannot be told apart
    other_version,
  };

  State state = State::absent;
  // Its calls and what nvcc's host code calls, by address, if it is found. The program's own functions may lie
  // before or after them, if they are named alike.
  std::vector<ElfSymbol> functions;
};

// Throws support::Error if the file is damaged.
LinkedRuntime runtime_in(std::string_view elf);

}  // namespace ptxemu::isa
