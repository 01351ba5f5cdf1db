// cuBLAS's handles, their settings, and its versions and statuses.
#include "cuda/blas/call.h"

using namespace ptxemu::cuda::blas;
using ptxemu::cuda::at;
using ptxemu::cuda::require;

namespace {

template <class T>
Status get(Handle* handle, T Handle::* setting, T* result) {
  return call(handle, [&](Handle& own) { at(result) = own.*setting; });
}

template <class T>
Status set(Handle* handle, T Handle::* setting, T value, bool is_valid = true) {
  return call(handle, [&](Handle& own) {
    require(is_valid);
    own.*setting = value;
  });
}

}  // namespace

PTXEMU_CUBLAS Status cublasCreate_v2(Handle** handle) {
  return call([&] {
    Handle*& place = at(handle);
    place = new Handle;
  });
}
PTXEMU_CUBLAS Status cublasDestroy_v2(Handle* handle) {
  delete handle;
  return handle != nullptr ? Status::success : Status::not_initialized;
}
// A handle of cuBLAS may stand for one of cuBLASLt.
PTXEMU_CUBLAS Status cublasLtCreate(Handle** handle) { return cublasCreate_v2(handle); }
PTXEMU_CUBLAS Status cublasLtDestroy(Handle* handle) { return cublasDestroy_v2(handle); }

PTXEMU_CUBLAS Status cublasGetStream_v2(Handle* handle, CUstream* stream) {
  return get(handle, &Handle::stream, stream);
}
PTXEMU_CUBLAS Status cublasSetStream_v2(Handle* handle, CUstream stream) {
  return set(handle, &Handle::stream, stream);
}

PTXEMU_CUBLAS Status cublasGetPointerMode_v2(Handle* handle, PointerMode* mode) {
  return get(handle, &Handle::pointer_mode, mode);
}
PTXEMU_CUBLAS Status cublasSetPointerMode_v2(Handle* handle, PointerMode mode) {
  return set(handle, &Handle::pointer_mode, mode, mode == PointerMode::host || mode == PointerMode::device);
}

PTXEMU_CUBLAS Status cublasGetMathMode(Handle* handle, int* mode) { return get(handle, &Handle::math_mode, mode); }
PTXEMU_CUBLAS Status cublasSetMathMode(Handle* handle, int mode) { return set(handle, &Handle::math_mode, mode); }

// These change no result here.
PTXEMU_CUBLAS Status cublasGetAtomicsMode(Handle* handle, int* mode) {
  return get(handle, &Handle::atomics_mode, mode);
}
PTXEMU_CUBLAS Status cublasSetAtomicsMode(Handle* handle, int mode) {
  return set(handle, &Handle::atomics_mode, mode, mode == 0 || mode == 1);
}
PTXEMU_CUBLAS Status cublasGetSmCountTarget(Handle* handle, int* count) {
  return get(handle, &Handle::sm_count_target, count);
}
PTXEMU_CUBLAS Status cublasSetSmCountTarget(Handle* handle, int count) {
  return set(handle, &Handle::sm_count_target, count, count >= 0);
}
PTXEMU_CUBLAS Status cublasSetWorkspace_v2(Handle* handle, void* workspace, std::size_t) {
  return call(handle, [&](Handle&) { require(ptxemu::cuda::address_of(workspace) % 256 == 0); });
}

PTXEMU_CUBLAS Status cublasGetVersion_v2(Handle*, int* result) {
  ptxemu::cuda::offer(result, version);
  return result != nullptr ? Status::success : Status::invalid_value;
}
PTXEMU_CUBLAS Status cublasGetProperty(libraryPropertyType part, int* result) {
  if (result == nullptr || part > PATCH_LEVEL) return Status::invalid_value;
  *result = std::array{version / 10000, version / 100 % 100, version % 100}[part];
  return Status::success;
}
PTXEMU_CUBLAS Status cublasLtGetProperty(libraryPropertyType part, int* result) {
  return cublasGetProperty(part, result);
}
PTXEMU_CUBLAS std::size_t cublasLtGetVersion() { return version; }
PTXEMU_CUBLAS std::size_t cublasGetCudartVersion() { return CUDA_VERSION; }
PTXEMU_CUBLAS std::size_t cublasLtGetCudartVersion() { return CUDA_VERSION; }

PTXEMU_CUBLAS const char* cublasGetStatusName(Status status) {
  switch (status) {
    case Status::success: return "CUBLAS_STATUS_SUCCESS";
    case Status::not_initialized: return "CUBLAS_STATUS_NOT_INITIALIZED";
    case Status::alloc_failed: return "CUBLAS_STATUS_ALLOC_FAILED";
    case Status::invalid_value: return "CUBLAS_STATUS_INVALID_VALUE";
    case Status::arch_mismatch: return "CUBLAS_STATUS_ARCH_MISMATCH";
    case Status::mapping_error: return "CUBLAS_STATUS_MAPPING_ERROR";
    case Status::execution_failed: return "CUBLAS_STATUS_EXECUTION_FAILED";
    case Status::internal_error: return "CUBLAS_STATUS_INTERNAL_ERROR";
    case Status::not_supported: return "CUBLAS_STATUS_NOT_SUPPORTED";
    case Status::license_error: return "CUBLAS_STATUS_LICENSE_ERROR";
  }
  return "an unknown status";
}
PTXEMU_CUBLAS const char* cublasGetStatusString(Status status) { return cublasGetStatusName(status); }
PTXEMU_CUBLAS const char* cublasLtGetStatusName(Status status) { return cublasGetStatusName(status); }
PTXEMU_CUBLAS const char* cublasLtGetStatusString(Status status) { return cublasGetStatusName(status); }
