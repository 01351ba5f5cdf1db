// Reading a module, and finding things in it by the names that users know.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/files.h"
#include "harness/input/gpu_choice.h"
#include "harness/input/mangled_names.h"
#include "harness/outcome.h"
#include "isa/architecture.h"
#include "isa/module.h"
#include "traces/filter.h"

namespace ptxemu::harness {

// The architecture that a program runs on, and whose PTX is taken from a binary, unless another is chosen.
inline constexpr std::uint32_t default_hosted_sm = 80;

// Parsed and validated. Of a binary, it is all the PTX that suits the GPU best, joined. Throws isa::Error.
isa::Module read_module(const Path& path, Warnings& warnings, const GpuChoice& gpu = {});

// Of the GPU that runs the module. It lasts as long as `choice`, or for ever if that has no file.
const isa::Architecture& architecture_of(const isa::Module& module, const GpuChoice& choice);

std::vector<isa::FunctionId> kernels_of(const isa::Module& module);
// By its mangled name or a plain one, with or without namespaces and template arguments. The empty name stands for a
// module's only kernel. Throws isa::Error.
isa::FunctionId find_kernel(const isa::Module& module, std::string_view name);
// Whether the filter lets a kernel with this mangled name through. A plain name selects all that share it.
bool is_selected(const traces::Filter& filter, const std::string& kernel);
// As it is declared: "u64", "b8[24]".
std::string type_text(const isa::Variable& variable);

bool has_allocated_code(const isa::Module& module);
// The size of the register file that a kernel and its callees use; nothing unless they are all allocated.
std::optional<std::uint32_t> allocated_registers(const isa::Module& module, isa::FunctionId kernel);
// The same, given the functions that the kernel can reach.
std::optional<std::uint32_t> allocated_registers(const isa::Module& module, std::span<const isa::FunctionId> functions);

}  // namespace ptxemu::harness
