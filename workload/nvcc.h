// Compiling a user's .cu file with the nvcc on the PATH, with line information.
#pragma once

#include <string>

#include "support/files.h"
#include "workload/gpu_choice.h"

namespace ptxemu::workload {

// By its name.
bool is_cuda_source(const support::Path& path);

// These throw support::Error.

// Its PTX, or its cubin if the GPU prefers machine code.
std::string compile_device_code(const support::Path& source, const GpuChoice& gpu);
void compile_program(const support::Path& source, const support::Path& program, const GpuChoice& gpu);

}  // namespace ptxemu::workload
