// Reading a module, and finding things in it by the names that users know.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "workload/gpu_choice.h"

namespace ptxemu::workload {

// The architecture that a program runs on, and whose PTX is taken from a binary, unless another is chosen.
inline constexpr std::uint32_t default_hosted_sm = 80;

// Parses and validates a module, after compiling it if it is a .cu file. For a binary, links all the PTX that suits the
// GPU best, or else takes its machine code. If `kernels` has any names, only those are disassembled. Throws
// support::Error.
isa::Module read_module(const support::Path& path, support::Warnings& warnings, const GpuChoice& gpu = {},
                        std::span<const std::string> kernels = {});
// The same for a module that is to be compared with `original`. A cubin stands for its machine code, and a side that is
// machine code gets the other's types.
isa::Module read_rewrite(const support::Path& path, isa::Module& original, support::Warnings& warnings, GpuChoice gpu);
// Throws support::Error if the module is machine code. `why` is the hint.
void require_ptx(const isa::Module& module, std::string why);
// Throws support::Error if the GPU is to take machine code, and none of the modules is any.
void require_code_as_chosen(const GpuChoice& gpu, std::initializer_list<const isa::Module*> modules);

// Whether the GPU runs the images' machine code: it prefers that, or they have no PTX.
bool takes_machine_code(std::span<const std::string_view> images, const GpuChoice& gpu);
// The cubins that a GPU runs: those of the newest target of its generation that is no newer than itself. If no GPU is
// chosen, any target will do. Throws isa::NoCodeError if there is none.
std::vector<std::string> cubins_to_run(const std::string& name, std::span<const std::string_view> images,
                                       std::optional<std::uint32_t> sm);

// The architecture of the GPU that runs the module. It lasts as long as `choice`, or for ever if that has no file.
const isa::Architecture& architecture_of(const isa::Module& module, const GpuChoice& choice);
// The same for two modules that are compared. Machine code runs on only one generation, so it decides.
inline const isa::Architecture& architecture_of(const isa::Module& original, const isa::Module& rewrite,
                                                const GpuChoice& choice) {
  return architecture_of(rewrite.is_machine_code && !original.is_machine_code ? rewrite : original, choice);
}

std::vector<isa::FunctionId> kernels_of(const isa::Module& module);
// Finds a kernel by its mangled name or a plain one, with or without namespaces and template arguments. The empty name
// stands for a module's only kernel. Throws support::Error.
isa::FunctionId find_kernel(const isa::Module& module, std::string_view name);
// The type as it is declared: "u64", "b8[24]".
std::string type_text(const isa::Variable& variable);

}  // namespace ptxemu::workload
