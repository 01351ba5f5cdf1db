// Overwrites the starts of functions in a program or a library that the loader has mapped, but has not yet run.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ptxemu::cuda::auditor {

// x86-64 code, no longer than the alignment of functions.
using Stub = std::array<std::uint8_t, 16>;

Stub jump_to(std::uintptr_t target);
Stub return_zero();
// Prints once that the call is not implemented, and returns the error.
Stub refuse(std::string_view call, int error);

struct Patch {
  std::uint64_t function = 0;  // its address in the file
  Stub stub;
};

// `base` is where the file's address 0 is mapped. A function with no room is left as it is. Throws support::Error.
void apply(const std::vector<Patch>& patches, std::string_view elf, std::uintptr_t base);

}  // namespace ptxemu::cuda::auditor
