// Pins: the parts of a generated launch that the user fixes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/types.h"
#include "workload/workload.h"

namespace ptxemu::verify {

struct Pins {
  std::optional<std::string> kernel;
  std::optional<isa::Dim3> grid;
  std::optional<isa::Dim3> block;
  std::optional<isa::Dim3> cluster;
  std::optional<std::uint64_t> dynamic_shared;
  // Values as --arg takes them, each for the next parameter. "auto" leaves that parameter generated. A prefix such as
  // "2=" or "NAME=" selects another parameter.
  std::vector<std::string> arguments;

  bool shape_a_launch() const { return grid || block || cluster || dynamic_shared || !arguments.empty(); }
};

struct PinnedArguments {
  std::vector<std::optional<workload::Argument>> values;  // by parameter
  std::vector<workload::Buffer> buffers;
};

// These throw support::Error.
std::vector<isa::FunctionId> kernels_chosen(const isa::Module& module, const Pins& pins);
PinnedArguments pinned_arguments(const isa::Function& kernel, const Pins& pins);

}  // namespace ptxemu::verify
