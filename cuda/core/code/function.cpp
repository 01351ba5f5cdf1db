#include "cuda/core/code/function.h"

#include <algorithm>

#include "cuda/core/device.h"
#include "hosting/kernel_versions.h"

namespace ptxemu::cuda {
namespace {

constexpr std::uint32_t portable_cluster_size = 8;

std::uint32_t largest_block(hosting::HostedKernel& kernel) {
  std::uint32_t threads = kernel.attributes().max_threads_per_block;
  while (!kernel.has_registers_for(threads)) threads = (threads - 1) / isa::warp_size * isa::warp_size;
  return threads;
}

}  // namespace

Function::Function(Module& module, hosting::HostedKernel& hosted) : module_(&module), hosted_(hosted) {}

Module& Function::module() const {
  require(is_loaded(), CUDA_ERROR_INVALID_HANDLE);
  return *module_;
}

hosting::HostedKernel& Function::hosted() const {
  require(is_loaded(), CUDA_ERROR_INVALID_HANDLE);
  return hosted_;
}

bool Function::may_wait() const { return hosted().versions().polls(); }

int Function::setting(CUfunction_attribute attribute, int otherwise) const {
  if (settings.contains(attribute)) return settings.at(attribute);
  return inherited_settings && inherited_settings->contains(attribute) ? inherited_settings->at(attribute) : otherwise;
}

int Function::attribute(CUfunction_attribute attribute) const {
  const hosting::KernelAttributes& facts = hosted().attributes();
  const isa::Tuning& tuning = hosted().function().tuning;
  const isa::Architecture& gpu = device().engine.architecture();
  const auto shared = static_cast<int>(facts.static_shared_bytes);
  const auto cluster = [&](std::uint32_t axis) {
    return tuning.reqnctapercluster ? static_cast<int>((*tuning.reqnctapercluster)[axis]) : setting(attribute, 0);
  };
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return static_cast<int>(largest_block(hosted()));
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return shared;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return static_cast<int>(facts.constant_bytes);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return static_cast<int>(facts.local_bytes);
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return static_cast<int>(hosted().registers());
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return static_cast<int>(facts.target_sm);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return static_cast<int>(gpu.sm);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return setting(attribute, std::max(0, static_cast<int>(gpu.max_static_shared()) - shared));
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return setting(attribute, CU_SHAREDMEM_CARVEOUT_DEFAULT);
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: return tuning.explicitcluster ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: return cluster(0);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT: return cluster(1);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: return cluster(2);
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA:
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: return setting(attribute, 0);
    default: throw Error(CUDA_ERROR_INVALID_VALUE);
  }
}

void Function::check_setting(CUfunction_attribute attribute, int value) const {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return require(value >= 0 && hosted().attributes().static_shared_bytes + value <=
                                       device().engine.architecture().max_shared_per_block);
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return require(value >= -1 && value <= 100);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      require(!hosted().function().tuning.reqnctapercluster || value == this->attribute(attribute));
      [[fallthrough]];
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: return require(value >= 0);
    default: throw Error(CUDA_ERROR_INVALID_VALUE);
  }
}

std::optional<isa::Dim3> Function::required_cluster() const {
  const auto extent = [this](CUfunction_attribute axis) { return static_cast<std::uint32_t>(attribute(axis)); };
  const isa::Dim3 cluster{extent(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                          extent(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                          extent(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
  return cluster == isa::Dim3{0, 0, 0} ? std::nullopt : std::optional(cluster);
}

std::uint32_t Function::max_cluster_size() const {
  const bool portable = setting(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 0) == 0;
  const std::uint32_t most =
      std::min(portable ? portable_cluster_size : ~0U, device().engine.architecture().max_cluster_size());
  return std::min(most, hosted().function().tuning.maxclusterrank.value_or(most));
}

std::uint32_t Function::carveout() const {
  if (const int percent = setting(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, -1); percent >= 0) return percent;
  const CUfunc_cache config =
      cache_config != CU_FUNC_CACHE_PREFER_NONE ? cache_config : module().context().settings.cache_config;
  return config == CU_FUNC_CACHE_PREFER_L1 ? 0 : config == CU_FUNC_CACHE_PREFER_EQUAL ? 50 : 100;
}

std::uint32_t Function::resident_on(const isa::Architecture& gpu, std::uint32_t threads,
                                    std::uint64_t dynamic_shared) const {
  const hosting::KernelAttributes& facts = hosted().attributes();
  // A limit that was set below the default stops launches, but does not count here.
  const std::uint64_t most_shared = std::max<std::uint64_t>(
      facts.static_shared_bytes + attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES), gpu.max_static_shared());
  if (threads > facts.max_threads_per_block || dynamic_shared > most_shared - facts.static_shared_bytes) return 0;
  return isa::resident_blocks(gpu, {threads, hosted().registers(), facts.static_shared_bytes + dynamic_shared});
}

std::uint32_t Function::resident_blocks(std::uint32_t threads, std::uint64_t dynamic_shared) const {
  const std::uint64_t shared = hosted().attributes().static_shared_bytes + dynamic_shared;
  return resident_on(isa::with_carveout(device().engine.architecture(), carveout(), shared), threads, dynamic_shared);
}

std::uint32_t Function::most_resident_blocks(std::uint32_t threads, std::uint64_t dynamic_shared) const {
  return resident_on(device().engine.architecture(), threads, dynamic_shared);
}

}  // namespace ptxemu::cuda
