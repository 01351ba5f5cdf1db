// The driver's log of errors. ptxemu explains errors on standard error, so the log stays empty.
#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

CUresult cuLogsRegisterCallback(CUlogsCallback function, void*, CUlogsCallbackHandle* handle) {
  offer(handle, reinterpret_cast<CUlogsCallbackHandle>(function));
  return function != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return handle != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLogsCurrent(CUlogIterator* iterator, unsigned flags) {
  offer(iterator, 0);
  return iterator != nullptr && flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLogsDumpToMemory(CUlogIterator*, char* buffer, size_t* size, unsigned flags) {
  if (buffer == nullptr || size == nullptr || flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (std::exchange(*size, 0) > 0) *buffer = '\0';
  return CUDA_SUCCESS;
}
