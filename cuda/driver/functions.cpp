// The calls that ask about kernels and set their attributes, occupancy included.
#include <algorithm>
#include <climits>

#include "cuda/core/attributes.h"
#include "cuda/driver/call.h"

using namespace ptxemu::cuda;
namespace isa = ptxemu::isa;

namespace {

CUfunction as_function(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }

std::uint32_t sm_count() { return device().engine.architecture().sm_count; }

// The size that keeps the most threads resident, and of several such the largest.
void best_block_size(int& grid, int& block, const Function& function, CUoccupancyB2DSize shared_for, size_t shared,
                     int limit) {
  require(limit >= 0);
  const int most = std::min(function.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), limit == 0 ? INT_MAX : limit);
  int most_resident = 0;
  grid = block = 0;
  for (auto whole = static_cast<int>(isa::round_up(most, isa::warp_size)); whole > 0; whole -= int{isa::warp_size}) {
    const int threads = std::min(whole, most);
    if (shared_for != nullptr) {
      const Queue::Unlocked unlocked(device().queue);
      shared = shared_for(threads);
    }
    const auto blocks = static_cast<int>(function.resident_blocks(threads, shared));
    if (blocks * threads <= most_resident) continue;
    most_resident = blocks * threads;
    block = threads;
    grid = blocks * static_cast<int>(sm_count());
  }
}

// The model has no groups of SMs, so a cluster's blocks may be on any.
std::uint32_t resident_blocks_of_device(const Function& function, const CUlaunchConfig& config) {
  require(has_clusters(device().engine.architecture()), CUDA_ERROR_NOT_SUPPORTED);
  const isa::Dim3 block{config.blockDimX, config.blockDimY, config.blockDimZ};
  require(block.count() > 0 && block.count() <= UINT_MAX);
  return sm_count() * function.resident_blocks(static_cast<std::uint32_t>(block.count()), config.sharedMemBytes);
}

}  // namespace

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return answer(value, [&] { return function_of(function)->attribute(attribute); });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice ordinal) {
  return ordinal == 0 ? cuFuncGetAttribute(value, attribute, as_function(kernel)) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return call([&] {
    const std::shared_ptr<Function> function = function_of(handle);
    function->check_setting(attribute, value);
    function->settings[attribute] = value;
  });
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice ordinal) {
  return call([&] {
    check_ordinal(ordinal);
    function_of(as_function(kernel))->check_setting(attribute, value);
    (*device().kernels.at(kernel)->settings)[attribute] = value;
  });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
  return call([&] {
    require(config <= CU_FUNC_CACHE_PREFER_EQUAL);
    function_of(function)->cache_config = config;
  });
}
CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice ordinal) {
  return ordinal == 0 ? cuFuncSetCacheConfig(as_function(kernel), config) : CUDA_ERROR_INVALID_DEVICE;
}
// Banks have one size.
CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig config) {
  return call([&] { require(function_of(function) && config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE); });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return answer(name, [&] { return function_of(function)->name().c_str(); });
}
CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return answer(name, [&] { return device().kernels.at(kernel)->name.c_str(); });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  return answer(offset, [&] {
    const auto& parameters = function_of(function)->hosted().parameters();
    require(index < parameters.size());
    offer(size, parameters[index].size);
    return parameters[index].offset;
  });
}
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* size) {
  return cuFuncGetParamInfo(as_function(kernel), index, offset, size);
}

// A function is loaded with its module.
CUresult cuFuncLoad(CUfunction function) {
  return call([&] { function_of(function); });
}
CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  return answer(state, [&] {
    function_of(function);
    return CU_FUNCTION_LOADING_STATE_LOADED;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int threads,
                                                              size_t shared, unsigned flags) {
  return answer(blocks, [&] {
    check_flags(flags, CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    require(threads > 0);
    return static_cast<int>(function_of(function)->resident_blocks(threads, shared));
  });
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads, size_t shared) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared, CU_OCCUPANCY_DEFAULT);
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction function,
                                                   CUoccupancyB2DSize shared_for, size_t shared, int limit,
                                                   unsigned flags) {
  return call([&] {
    check_flags(flags, CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    best_block_size(at(grid), at(block), *function_of(function), shared_for, shared, limit);
  });
}
CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction function, CUoccupancyB2DSize shared_for,
                                          size_t shared, int limit) {
  return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_for, shared, limit,
                                                   CU_OCCUPANCY_DEFAULT);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* shared, CUfunction handle, int blocks, int threads) {
  return answer(shared, [&] {
    const std::shared_ptr<Function> function = function_of(handle);
    const auto fit = [&](std::size_t bytes) {
      return static_cast<int>(function->resident_blocks(threads, bytes)) >= blocks;
    };
    require(blocks > 0 && threads > 0 && fit(0));
    std::size_t most = 0;
    for (std::size_t step = 1 << 20; step > 0; step /= 2) {
      if (fit(most + step)) most += step;
    }
    return most;
  });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* size, CUfunction handle, const CUlaunchConfig* config) {
  return answer(size, [&] {
    const std::shared_ptr<Function> function = function_of(handle);
    const std::uint32_t resident = resident_blocks_of_device(*function, at(config));
    const auto required = function->required_cluster();
    return static_cast<int>(required ? required->count() : std::min(resident, function->max_cluster_size()));
  });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction handle, const CUlaunchConfig* config) {
  return answer(clusters, [&] {
    KernelLaunch kernel{.function = function_of(handle)};
    kernel.launch.cluster = kernel.function->required_cluster();
    for (const CUlaunchAttribute& attribute : array_at(at(config).attrs, config->numAttrs)) {
      kernel.set_attribute(attribute.id, attribute.value);
    }
    if (!kernel.launch.cluster) return 0;
    const std::uint64_t size = kernel.launch.cluster->count();
    require(size > 0 && size <= kernel.function->max_cluster_size(), CUDA_ERROR_INVALID_CLUSTER_SIZE);
    return static_cast<int>(resident_blocks_of_device(*kernel.function, *config) / size);
  });
}
