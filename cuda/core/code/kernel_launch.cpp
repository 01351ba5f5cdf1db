#include "cuda/core/code/kernel_launch.h"

#include <fmt/core.h>

#include <span>
#include <string>

#include "cuda/core/attributes.h"
#include "cuda/core/device.h"
#include "isa/dim3_text.h"

namespace ptxemu::cuda {
namespace {

bool is_within(isa::Dim3 shape, isa::Dim3 most) {
  return shape.x - 1 < most.x && shape.y - 1 < most.y && shape.z - 1 < most.z;
}

[[noreturn]] void refuse(const Function& function, CUresult code, const std::string& why, std::string hint = {}) {
  fail(code, fmt::format("cannot launch {}: {}", function.name(), why), std::move(hint));
}

std::span<const std::byte> packed_arguments(void** extra) {
  const std::byte* buffer = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    require(extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER || extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const std::byte*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = at(static_cast<const std::size_t*>(extra[1]));
  }
  return {buffer, buffer == nullptr ? 0 : size};
}

std::vector<std::vector<std::byte>> copy_arguments(const Function& function, void** arguments, void** extra) {
  require(arguments == nullptr || extra == nullptr);
  const std::span<const std::byte> packed = packed_arguments(extra);
  std::vector<std::vector<std::byte>> copies;
  std::uint64_t total = 0;
  copies.reserve(function.hosted().parameters().size());
  for (const hosting::KernelParameter& parameter : function.hosted().parameters()) {
    const std::byte* bytes = nullptr;
    if (arguments != nullptr) bytes = static_cast<const std::byte*>(arguments[copies.size()]);
    if (parameter.offset + parameter.size <= packed.size()) bytes = packed.data() + parameter.offset;
    if (bytes == nullptr) {
      refuse(function, CUDA_ERROR_INVALID_VALUE, fmt::format("parameter {} has no argument", copies.size()));
    }
    copies.emplace_back(bytes, bytes + parameter.size);
    total = parameter.offset + parameter.size;
  }
  if (packed.size() > total) {
    refuse(function, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
           fmt::format("its parameters take {} bytes, but the buffer of arguments has {}", total, packed.size()));
  }
  return copies;
}

void check_extents(const Function& function, const hosting::HostedLaunch& launch, const isa::Architecture& gpu) {
  if (!is_within(launch.grid, gpu.max_grid())) {
    refuse(function, CUDA_ERROR_INVALID_VALUE,
           fmt::format("there is no grid of {} blocks", isa::shape_text(launch.grid)),
           fmt::format("{} allows from 1 to {}", gpu.name(), isa::shape_text(gpu.max_grid())));
  }
  const std::uint32_t most_threads = function.hosted().attributes().max_threads_per_block;
  if (!is_within(launch.block, gpu.max_block()) || launch.block.count() > most_threads) {
    refuse(function, CUDA_ERROR_INVALID_VALUE,
           fmt::format("it takes no block of {} threads", isa::shape_text(launch.block)),
           fmt::format("it allows from 1 to {} threads, within {}", most_threads, isa::shape_text(gpu.max_block())));
  }
  if (const auto& required = function.hosted().function().tuning.reqntid; required && *required != launch.block) {
    refuse(function, CUDA_ERROR_INVALID_VALUE,
           fmt::format("it was compiled for blocks of {}, not {}", isa::shape_text(*required),
                       isa::shape_text(launch.block)));
  }
}

void check_registers(const Function& function, const hosting::HostedLaunch& launch) {
  if (function.hosted().has_registers_for(static_cast<std::uint32_t>(launch.block.count()))) return;
  refuse(function, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
         fmt::format("with {} registers for each thread, a block may have {} threads, not {}",
                     function.hosted().registers(), function.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                     launch.block.count()),
         "use smaller blocks, or give the kernel __launch_bounds__");
}

void check_shared_memory(const Function& function, const hosting::HostedLaunch& launch, const isa::Architecture& gpu) {
  if (const std::uint64_t declared = function.hosted().attributes().static_shared_bytes;
      declared > gpu.max_declared_shared()) {
    refuse(function, CUDA_ERROR_INVALID_VALUE,
           fmt::format("it declares {} bytes of static shared memory, but {} allows {}", declared, gpu.name(),
                       gpu.max_declared_shared()));
  }
  const auto most = static_cast<std::uint64_t>(function.attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
  if (launch.dynamic_shared <= most) return;
  refuse(function, CUDA_ERROR_INVALID_VALUE,
         fmt::format("it may have {} bytes of dynamic shared memory, not {}", most, launch.dynamic_shared),
         fmt::format("cudaFuncAttributeMaxDynamicSharedMemorySize can raise that to {} on {}",
                     gpu.max_shared_per_block - function.hosted().attributes().static_shared_bytes, gpu.name()));
}

void check_cluster(const Function& function, const hosting::HostedLaunch& launch, const isa::Architecture& gpu) {
  const auto refuse_cluster = [&](const std::string& why, std::string hint = {}) {
    refuse(function, CUDA_ERROR_INVALID_CLUSTER_SIZE, why, std::move(hint));
  };
  const isa::Tuning& tuning = function.hosted().function().tuning;
  if (!launch.cluster) {
    if (tuning.explicitcluster) refuse_cluster("it needs the shape of its clusters");
    return;
  }
  const isa::Dim3 cluster = *launch.cluster;
  const std::uint32_t most = function.max_cluster_size();
  if (const auto required = function.required_cluster(); required && *required != cluster) {
    refuse_cluster(
        fmt::format("it requires clusters of {}, not {}", isa::shape_text(*required), isa::shape_text(cluster)));
  }
  if (!is_within(cluster, {most, most, most}) || cluster.count() > most) {
    refuse_cluster(fmt::format("its clusters may have from 1 to {} blocks, not {}", most, isa::shape_text(cluster)),
                   has_clusters(gpu) ? "" : fmt::format("{} has no clusters; try --arch sm_90", gpu.name()));
  }
  const isa::Dim3 grid = launch.grid;
  if (!tuning.blocksareclusters && (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0)) {
    refuse_cluster(
        fmt::format("clusters of {} do not divide a grid of {}", isa::shape_text(cluster), isa::shape_text(grid)));
  }
}

void check_cooperation(const Function& function, const hosting::HostedLaunch& launch, const isa::Architecture& gpu) {
  const auto threads = static_cast<std::uint32_t>(launch.block.count());
  const std::uint32_t resident = gpu.sm_count * function.most_resident_blocks(threads, launch.dynamic_shared);
  if (launch.grid.count() <= resident) return;
  refuse(function, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
         fmt::format("a cooperative grid of {} blocks is more than the {} that {} holds at once", launch.grid.count(),
                     resident, gpu.name()));
}

}  // namespace

KernelLaunch KernelLaunch::of(CUfunction handle, Context& context, const CUlaunchConfig& config, void** arguments,
                              void** extra) {
  KernelLaunch kernel{.function = function_of(handle, context), .handle = handle};
  kernel.launch = {.grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
                   .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
                   .dynamic_shared = config.sharedMemBytes,
                   .arguments = copy_arguments(*kernel.function, arguments, extra),
                   .cluster = kernel.function->required_cluster()};
  require(config.attrs != nullptr || config.numAttrs == 0);
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    kernel.set_attribute(attribute.id, attribute.value);
  }
  return kernel;
}

void KernelLaunch::set_attribute(CUlaunchAttributeID id, const CUlaunchAttributeValue& value) {
  require(id < CU_LAUNCH_ATTRIBUTE_MAX);
  if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) launch.cooperative = value.cooperative != 0;
  if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
    launch.overlaps_previous = value.programmaticStreamSerializationAllowed != 0;
  if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
    const isa::Dim3 cluster{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    launch.cluster = cluster == isa::Dim3{0, 0, 0} ? function->required_cluster() : cluster;
  }
  if (id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE && value.deviceUpdatableKernelNode.deviceUpdatable != 0) {
    fail_unimplemented("a kernel node that the device can update");
  }
}

void KernelLaunch::keep_attributes_of(const KernelLaunch& older) {
  launch.cooperative = older.launch.cooperative;
  if (!launch.cluster) launch.cluster = older.launch.cluster;
}

void KernelLaunch::check_shape() const { check_extents(*function, launch, device().engine.architecture()); }

void KernelLaunch::check() const {
  const isa::Architecture& gpu = device().engine.architecture();
  check_shape();
  check_registers(*function, launch);
  check_shared_memory(*function, launch, gpu);
  check_cluster(*function, launch, gpu);
  if (launch.cooperative) check_cooperation(*function, launch, gpu);
}

}  // namespace ptxemu::cuda
