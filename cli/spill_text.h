// The spill report, for a terminal.
#pragma once

#include <string>

#include "allocator/allocate.h"
#include "isa/debug/source_line.h"
#include "workload/ptxas.h"

namespace ptxemu::cli {

// `ptxas` may be null.
std::string describe_allocation(const allocator::KernelReport& kernel, const workload::PtxasFigures* ptxas);

// "line 41 (blur.cu:12)", without the source file's directories.
std::string describe_line(std::uint32_t line, const std::optional<isa::SourceLine>& source);

}  // namespace ptxemu::cli
