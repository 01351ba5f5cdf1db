#include "cuda/blas/call.h"

#include "cuda/blas/host_blas.h"

namespace ptxemu::cuda::blas {

bool ensure_context() noexcept {
  CUcontext context = nullptr;
  if (!has_host_blas() || cuInit(0) != CUDA_SUCCESS || cuCtxGetCurrent(&context) != CUDA_SUCCESS) return false;
  return context != nullptr ||
         (cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS && cuCtxSetCurrent(context) == CUDA_SUCCESS);
}

Status status_of(CUresult result) {
  switch (result) {
    case CUDA_SUCCESS: return Status::success;
    case CUDA_ERROR_INVALID_VALUE: return Status::invalid_value;
    case CUDA_ERROR_NOT_SUPPORTED: return Status::not_supported;
    case CUDA_ERROR_OUT_OF_MEMORY: return Status::alloc_failed;
    default: return Status::execution_failed;
  }
}

void submit(CUstream stream, const char* name, std::function<void(Operands&)> body) {
  stream_of(stream)->submit(LibraryKernel{name, [body = std::move(body)](TouchedBytes* touched) {
                                            Operands operands(touched);
                                            body(operands);
                                          }});
}

}  // namespace ptxemu::cuda::blas
