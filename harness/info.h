// The job `info`: what a module holds, and what of it does not run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/files.h"
#include "harness/input/gpu_choice.h"
#include "harness/local_variables.h"
#include "harness/outcome.h"
#include "isa/module.h"

namespace ptxemu::harness {

// The registers that a kernel takes, callees included.
struct RegisterUse {
  // Only one is set, and neither if the kernel can reach an instruction that we do not know.
  std::optional<std::uint32_t> allocated;
  std::optional<std::uint32_t> max_live;
};

RegisterUse register_use(const isa::Module& module, isa::FunctionId kernel);

struct ParameterInfo {
  std::string name;
  std::string type;
  std::uint64_t bytes = 0;
};

struct KernelInfo {
  std::string kernel;
  std::uint32_t line = 0;
  std::vector<ParameterInfo> parameters;
  RegisterUse registers;
  std::uint64_t static_shared_bytes = 0;
};

struct UnsupportedInfo {
  std::string function;
  std::uint32_t line = 0;
  std::string instruction;
  std::string reason;
};

struct InfoResult {
  // As the header has them, if it does.
  std::optional<std::string> version;
  std::optional<std::string> target;
  std::optional<std::uint32_t> address_size;
  std::string architecture;
  std::vector<KernelInfo> kernels;
  std::vector<LocalVariable> local_variables;
  std::vector<UnsupportedInfo> unsupported;
};

struct InfoOptions {
  GpuChoice gpu;
  // Where the text goes that line numbers refer to.
  std::optional<Path> save_ptx;
};

// Throws isa::Error.
InfoResult info(const Path& input, Warnings& warnings, const InfoOptions& options = {});

}  // namespace ptxemu::harness
