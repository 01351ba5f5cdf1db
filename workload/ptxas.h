// Asking NVIDIA's ptxas what it makes of a module, to show beside our own figures, or to answer as a driver would.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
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

std::vector<std::string> flags_for_cap(std::uint32_t cap);
// Compiles `text`, which is the module's or an edit of it. Throws support::Error.
std::string cubin_by_ptxas(const isa::Module& module, std::string_view text, const isa::Architecture& architecture,
                           std::vector<std::string> flags);

// Runs the ptxas on the PATH, on the file that `module` was read from, at each kernel's cap. Throws support::Error.
PtxasReport ask_ptxas(const isa::Module& module, const isa::Architecture& architecture,
                      std::span<const allocator::KernelReport> kernels);

// These two return nothing if there is no ptxas, or if it cannot tell.

// The registers that it gives a kernel. The kernel's own directives outrank `cap`.
std::optional<std::uint32_t> registers_by_ptxas(const isa::Module& module, const isa::Architecture& architecture,
                                                isa::FunctionId kernel, std::optional<std::uint32_t> cap);
// Its first complaint about the module.
std::optional<std::string> complaint_of_ptxas(const isa::Module& module, const isa::Architecture& architecture);

}  // namespace ptxemu::workload
