// Running NVIDIA's disassembler.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/files.h"

namespace ptxemu::workload {

// Looks on the PATH, in the CUDA toolkit, among the Python packages of this process, and among those of the
// python3 on the PATH.
const std::optional<support::Path>& find_nvdisasm();

// The listing of the sections that start with these symbols, from the user's cache if it is there. `name` stands for
// the cubin in messages. Throws support::Error.
std::string disassemble(const std::string& name, std::string_view cubin, std::span<const std::uint32_t> functions);

}  // namespace ptxemu::workload
