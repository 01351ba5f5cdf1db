// The job `info`: what a module holds, and what of it does not run.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "allocator/local_variables.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "workload/gpu_choice.h"
#include "workload/register_use.h"

namespace ptxemu::jobs {

struct ParameterInfo {
  std::string name;
  std::string type;
  std::uint64_t bytes = 0;
};

struct KernelInfo {
  std::string kernel;
  std::uint32_t line = 0;
  std::vector<ParameterInfo> parameters;
  workload::RegisterUse registers;
  std::uint64_t static_shared_bytes = 0;
};

struct UnsupportedInfo {
  std::string function;
  std::uint32_t line = 0;
  std::string instruction;
  std::string reason;
};

struct InfoResult {
  bool is_machine_code = false;
  // These come from the module's header, where it has them.
  std::optional<std::string> version;
  std::optional<std::string> target;
  std::optional<std::uint32_t> address_size;
  std::string architecture;
  std::vector<KernelInfo> kernels;
  std::vector<allocator::LocalVariable> local_variables;
  std::vector<UnsupportedInfo> unsupported;
  std::optional<std::string> ops;
};

struct InfoOptions {
  workload::GpuChoice gpu;
  // Where to save the PTX that line numbers refer to.
  std::optional<support::Path> save_ptx;
  // The kernel whose decoded ops are listed.
  std::optional<std::string> ops_of;
};

// Throws support::Error.
InfoResult info(const support::Path& input, support::Warnings& warnings, const InfoOptions& options = {});

nlohmann::ordered_json json_of(const InfoResult& result);

}  // namespace ptxemu::jobs
