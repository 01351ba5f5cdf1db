// The calls about the device and its context, and about versions.
#include <span>

#include "cuda/default_stream.h"
#include "cuda/runtime/call.h"
#include "cuda/runtime/registry.h"

using namespace ptxemu::cuda::runtime;

namespace {

void use_primary_context(int ordinal) {
  CUcontext context = nullptr;
  drive(cuDevicePrimaryCtxRetain, &context, ordinal);
  drive(cuCtxSetCurrent, context);
}

// Whether the thread works in a context that the program made, which the runtime does not reset.
bool has_own_context() {
  CUcontext current = nullptr;
  drive(cuCtxGetCurrent, &current);
  if (current == nullptr) return false;
  CUcontext primary = nullptr;
  drive(cuDevicePrimaryCtxRetain, &primary, 0);
  drive(cuDevicePrimaryCtxRelease_v2, 0);
  return current != primary;
}

void check_ordinal(int ordinal) {
  CUdevice device = 0;
  drive(cuDeviceGet, &device, ordinal);
}

}  // namespace

void ptxemu::cuda::runtime::ensure_context() {
  CUdevice ordinal = 0;
  if (cuCtxGetDevice(&ordinal) == CUDA_SUCCESS) return;
  drive(cuInit, 0U);
  use_primary_context(0);
}

cudaError_t cudaDriverGetVersion(int* version) {
  return call_without_context([&] { drive(cuDriverGetVersion, version); });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return call_without_context([&] { at(version) = CUDART_VERSION; });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  if (flags == cudaEnableDefault && ptxemu::cuda::defaults_to_per_thread_stream()) {
    flags = cudaEnablePerThreadDefaultStream;
  }
  return call_without_context(
      [&] { drive(cuGetProcAddress_v2, name, address, static_cast<int>(version), flags, status); });
}
cudaError_t cudaGetDriverEntryPoint(const char* name, void** address, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, address, CUDART_VERSION, flags, status);
}

cudaError_t cudaGetDeviceCount(int* count) {
  return call_without_context([&] { drive(cuDeviceGetCount, count); });
}

cudaError_t cudaGetDevice(int* ordinal) {
  return call_without_context([&] { at(ordinal) = 0; });
}

cudaError_t cudaChooseDevice(int* ordinal, const cudaDeviceProp* wanted) {
  return cudaGetDevice(wanted != nullptr ? ordinal : nullptr);
}

cudaError_t cudaSetDevice(int ordinal) {
  return call_without_context([&] { use_primary_context(ordinal); });
}

cudaError_t cudaSetValidDevices(int* ordinals, int count) {
  return call_without_context([&] {
    require(count == 0 || (count > 0 && ordinals != nullptr));
    for (const int ordinal : std::span(ordinals, count)) check_ordinal(ordinal);
  });
}

cudaError_t cudaInitDevice(int ordinal, unsigned device_flags, unsigned flags) {
  return call_without_context([&] {
    require(flags <= cudaInitDeviceFlagsAreValid);
    if (flags == cudaInitDeviceFlagsAreValid) drive(cuDevicePrimaryCtxSetFlags_v2, ordinal, device_flags);
    CUcontext context = nullptr;
    drive(cuDevicePrimaryCtxRetain, &context, ordinal);
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) { return forward(cuCtxSetFlags, flags); }

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call([&] {
    drive(cuCtxGetFlags, flags);
    *flags |= cudaDeviceMapHost;
  });
}

cudaError_t cudaDeviceReset() {
  return call_without_context([] {
    if (has_own_context()) return;
    drive(cuDevicePrimaryCtxReset_v2, 0);
    rebind_managed_variables();
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  return call_without_context([&] { drive(cuDeviceGetAttribute, value, attribute, ordinal); });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int room, int ordinal) {
  return call_without_context([&] { drive(cuDeviceGetPCIBusId, id, room, ordinal); });
}

cudaError_t cudaDeviceGetByPCIBusId(int* ordinal, const char* id) {
  return call_without_context([&] { drive(cuDeviceGetByPCIBusId, ordinal, id); });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int ordinal, int peer) {
  return call_without_context([&] { drive(cuDeviceCanAccessPeer, can, ordinal, peer); });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int from, int to) {
  return call_without_context([&] { drive(cuDeviceGetP2PAttribute, value, attribute, from, to); });
}

// There is only one device, so no peer is valid.
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) {
  return call([] { throw Failure(cudaErrorInvalidDevice); });
}
cudaError_t cudaDeviceDisablePeerAccess(int peer) { return cudaDeviceEnablePeerAccess(peer, 0); }

cudaError_t cudaDeviceSynchronize() { return forward(cuCtxSynchronize); }
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) { return forward(cuCtxSetLimit, limit, value); }
cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) { return forward(cuCtxGetLimit, value, limit); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache config) { return forward(cuCtxSetCacheConfig, config); }
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) { return forward(cuCtxGetCacheConfig, config); }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig config) {
  return forward(cuCtxSetSharedMemConfig, config);
}
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return forward(cuCtxGetSharedMemConfig, config);
}
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return forward(cuCtxGetStreamPriorityRange, least, greatest);
}
cudaError_t cudaCtxResetPersistingL2Cache() { return forward(cuCtxResetPersistingL2Cache); }

// No profiler of NVIDIA's is attached, and then these do nothing on a GPU either.
extern "C" [[gnu::visibility("default")]] cudaError_t cudaProfilerStart() {
  return call([] {});
}
extern "C" [[gnu::visibility("default")]] cudaError_t cudaProfilerStop() {
  return call([] {});
}
