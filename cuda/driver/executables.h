// The program's instantiated graphs.
#pragma once

#include "cuda/core/graphs/executable.h"
#include "cuda/core/handles.h"

namespace ptxemu::cuda {

inline auto& executables() {
  static Handles<Executable, CUgraphExec, CUDA_ERROR_INVALID_VALUE> handles;
  return handles;
}

}  // namespace ptxemu::cuda
