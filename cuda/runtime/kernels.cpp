// The calls that launch kernels and ask about them.
#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <utility>

#include "cuda/default_stream.h"
#include "cuda/runtime/call.h"
#include "cuda/runtime/registry.h"

using namespace ptxemu::cuda::runtime;

namespace {

// The configurations of the <<<...>>> launches whose arguments are being evaluated. They nest, since an argument may
// launch a kernel. There is no destructor, since programs launch after thread-local objects have been destroyed.
struct Configurations {
  std::array<cudaLaunchConfig_t, 32> pending;
  std::size_t count = 0;
  // One has been popped, so the next launch is a <<<...>>>, whose result is thrown away.
  bool is_launching = false;
};
thread_local Configurations configurations;

CUlaunchConfig driver_config(const cudaLaunchConfig_t& config) {
  const auto shared = static_cast<unsigned>(std::min<size_t>(config.dynamicSmemBytes, UINT_MAX));
  return {config.gridDim.x,
          config.gridDim.y,
          config.gridDim.z,
          config.blockDim.x,
          config.blockDim.y,
          config.blockDim.z,
          shared,
          config.stream,
          convert<CUlaunchAttribute*>(config.attrs),
          config.numAttrs};
}

// Forwards a call to the driver, with the kernel's handle in place of its host function.
template <class Result, class Function, class... Rest>
cudaError_t ask(Function* question, Result* result, const void* kernel, Rest... rest) {
  return call([&] { drive(question, result, function_of(kernel), rest...); });
}

cudaError_t ask_about_clusters(CUresult (*question)(int*, CUfunction, const CUlaunchConfig*), int* result,
                               const void* kernel, const cudaLaunchConfig_t* config) {
  return call([&] {
    const CUlaunchConfig converted = driver_config(at(config));
    drive(question, result, function_of(kernel), &converted);
  });
}

}  // namespace

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  const cudaError_t result = call([&] {
    const CUlaunchConfig converted = driver_config(at(config));
    drive(cuLaunchKernelEx, &converted, function_of(kernel), arguments, nullptr);
  });
  if (std::exchange(configurations.is_launching, false) && result != cudaSuccess) note_refused_launch();
  return result;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                             cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared, stream};
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                                        cudaStream_t stream) {
  cudaLaunchAttribute cooperative{.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}};
  const cudaLaunchConfig_t config{grid, block, shared, stream, &cooperative, 1};
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* host_function) {
  return call([&] {
    at(kernel) = registered_kernel(host_function);
    require(*kernel != nullptr, cudaErrorInvalidDeviceFunction);
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* host_function) {
  cudaKernel_t kernel = nullptr;
  const cudaError_t result = cudaGetKernel(&kernel, host_function);
  return result == cudaSuccess ? forward(cuKernelGetFunction, function, kernel) : result;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return call([&] {
    cudaFuncAttributes& all = at(attributes) = {};
    const auto get = [function = function_of(kernel)](auto& field, CUfunction_attribute attribute) {
      int value = 0;
      drive(cuFuncGetAttribute, &value, attribute, function);
      field = value;
    };
    get(all.sharedSizeBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    get(all.constSizeBytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
    get(all.localSizeBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    get(all.maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    get(all.numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS);
    get(all.ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION);
    get(all.binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    get(all.cacheModeCA, CU_FUNC_ATTRIBUTE_CACHE_MODE_CA);
    get(all.maxDynamicSharedSizeBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    get(all.preferredShmemCarveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    get(all.clusterDimMustBeSet, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET);
    get(all.requiredClusterWidth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    get(all.requiredClusterHeight, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
    get(all.requiredClusterDepth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
    get(all.clusterSchedulingPolicyPreference, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
    get(all.nonPortableClusterSizeAllowed, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return call([&] { drive(cuFuncSetAttribute, function_of(kernel), attribute, value); });
}
cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache config) {
  return call([&] { drive(cuFuncSetCacheConfig, function_of(kernel), config); });
}
cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig config) {
  return call([&] { drive(cuFuncSetSharedMemConfig, function_of(kernel), config); });
}
cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* size) {
  return call([&] { drive(cuFuncGetParamInfo, function_of(kernel), index, offset, size); });
}
cudaError_t cudaFuncGetName(const char** name, const void* kernel) { return ask(cuFuncGetName, name, kernel); }

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads, size_t shared) {
  return ask(cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks, kernel, threads, shared);
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                   size_t shared, unsigned flags) {
  return ask(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, blocks, kernel, threads, shared, flags);
}
cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared, const void* kernel, int blocks, int threads) {
  return ask(cuOccupancyAvailableDynamicSMemPerBlock, shared, kernel, blocks, threads);
}
cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* kernel, const cudaLaunchConfig_t* config) {
  return ask_about_clusters(cuOccupancyMaxPotentialClusterSize, size, kernel, config);
}
cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t* config) {
  return ask_about_clusters(cuOccupancyMaxActiveClusters, clusters, kernel, config);
}

// The calls that nvcc compiles <<<...>>> into.
#pragma GCC visibility push(default)
extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  if (configurations.count == configurations.pending.size()) {
    // A launch whose arguments threw never pops its configuration, so the oldest is dropped.
    std::shift_left(configurations.pending.begin(), configurations.pending.end(), 1);
    --configurations.count;
  }
  configurations.pending[configurations.count++] = {grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, void* stream) {
  if (configurations.count == 0) return call([] { throw Failure(cudaErrorMissingConfiguration); });
  const cudaLaunchConfig_t& config = configurations.pending[--configurations.count];
  configurations.is_launching = true;
  *grid = config.gridDim;
  *block = config.blockDim;
  *shared = config.dynamicSmemBytes;
  *static_cast<cudaStream_t*>(stream) = config.stream;
  return cudaSuccess;
}

// The program caches this handle and ignores any failure, so the handle is just the host function.
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* host_function) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(host_function));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

cudaError_t __cudaLaunchKernel_ptsz(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                                    cudaStream_t stream) {
  const ptxemu::cuda::PerThreadDefaultStream scope;
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

}  // extern "C"
#pragma GCC visibility pop
