// The wrapper around every call of cuBLAS and cuBLASLt, and the handle that most of them take.
#pragma once

#include <functional>

#include "cuda/blas/abi.h"
#include "cuda/blas/operands.h"
#include "cuda/driver/call.h"

#define PTXEMU_CUBLAS extern "C" [[gnu::visibility("default")]]

namespace ptxemu::cuda::blas {

struct Handle {
  CUstream stream = nullptr;
  PointerMode pointer_mode = PointerMode::host;
  int math_mode = 0;
  int atomics_mode = 0;
  int sm_count_target = 0;
};

// Makes the primary context current, unless another is.
bool ensure_context() noexcept;
Status status_of(CUresult result);

// Runs the body under the driver's lock. It fails as the driver's calls do.
template <class Body>
Status call(Body body) noexcept {
  return ensure_context() ? status_of(cuda::call(body)) : Status::not_initialized;
}

// The same for a call on a handle, which the body gets.
template <class Body>
Status call(Handle* handle, Body body) noexcept {
  return handle != nullptr ? call([&] { body(*handle); }) : Status::not_initialized;
}

// `body` runs in the stream's order, or is captured.
void submit(CUstream stream, const char* name, std::function<void(Operands&)> body);

}  // namespace ptxemu::cuda::blas
