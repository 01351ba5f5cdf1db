// Asking NVIDIA's ptxas what it makes of a module, to show beside our own figures.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "allocator/allocate.h"
#include "isa/architecture.h"
#include "isa/module.h"

namespace ptxemu::workload {

// What `ptxas -v` says of a kernel. Spills include its callees'.
struct PtxasFigures {
  std::string architecture;
  std::uint32_t registers = 0;
  std::uint64_t frame_bytes = 0;
  std::uint64_t static_spill_store_bytes = 0;
  std::uint64_t static_spill_load_bytes = 0;
};

using PtxasReport = std::map<std::string, PtxasFigures>;  // by kernel

// Runs the ptxas on the PATH, on the file that `module` was read from, at each kernel's cap. Throws support::Error.
PtxasReport ask_ptxas(const isa::Module& module, const isa::Architecture& architecture,
                      std::span<const allocator::KernelReport> kernels);

}  // namespace ptxemu::workload
