// Probes that need objects from the CUDA driver. Their inputs hold handles, so they run only in the process that made
// them.
#pragma once

#include <cuda.h>

#include <source_location>
#include <stdexcept>
#include <string>

#include "tests/hardware/probes/probe.h"

namespace ptxemu::test {

void image_probes(const ProbeVisitor& visit);
void tensor_copy_probes(const ProbeVisitor& visit);

inline void require(CUresult result, std::source_location call = std::source_location::current()) {
  if (result != CUDA_SUCCESS) {
    throw std::runtime_error(std::string(call.file_name()) + ":" + std::to_string(call.line()) + ": error " +
                             std::to_string(result));
  }
}

}  // namespace ptxemu::test
