#include "verify/hardware/driver.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "isa/types.h"
#include "support/diagnostic.h"

namespace ptxemu::verify {
namespace {

// The part of the driver's ABI that we use.
using Result = int;
constexpr Result success = 0;
constexpr Result not_found = 500;
constexpr int jit_error_log = 5;
constexpr int jit_error_log_size = 6;
constexpr int max_dynamic_shared_attribute = 8;
constexpr int cluster_attribute = 4;
constexpr int no_l2_promotion = 0;

struct LaunchAttribute {
  int id = 0;
  alignas(8) std::array<std::uint32_t, 16> value{};
};

struct LaunchConfig {
  isa::Dim3 grid;
  isa::Dim3 block;
  std::uint32_t shared = 0;
  void* stream = nullptr;
  LaunchAttribute* attributes = nullptr;
  std::uint32_t attribute_count = 0;
};
static_assert(sizeof(LaunchAttribute) == 72 && sizeof(LaunchConfig) == 56);

// A driver has threads of its own, so it is never unloaded.
void* driver_library() {
  static void* const library = [] {
    if (void* const opened = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)) return opened;
    throw support::Error(support::ErrorKind::unsupported, fmt::format("--on-gpu needs NVIDIA's driver: {}", dlerror()),
                         "run this on a machine with an NVIDIA GPU, or leave out --on-gpu");
  }();
  return library;
}

// The arguments must have the types of the call's parameters.
template <class... Arguments>
Result attempt(const char* name, Arguments... arguments) {
  void* const function = dlsym(driver_library(), name);
  if (function == nullptr) {
    throw support::Error(support::ErrorKind::unsupported, fmt::format("the CUDA driver has no {}", name),
                         "it is too old");
  }
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

std::string name_of(Result result) {
  const char* name = nullptr;
  return attempt("cuGetErrorName", result, &name) == success ? name : fmt::format("error {}", result);
}

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  if (const Result result = attempt(name, arguments...); result != success) {
    throw support::Error(support::ErrorKind::io,
                         fmt::format("the CUDA driver's {} failed with {}", name, name_of(result)));
  }
}

}  // namespace

RealGpu::RealGpu(const isa::Module& module) {
  void* context = nullptr;
  call("cuInit", 0U);
  call("cuDeviceGet", &device_, 0);
  call("cuDevicePrimaryCtxRetain", &context, device_);
  try {
    call("cuCtxSetCurrent", context);
    load(module);
  } catch (const support::Error&) {
    attempt("cuDevicePrimaryCtxRelease_v2", device_);
    throw;
  }
}

// After a kernel has faulted these calls fail, but releasing the context frees everything anyway.
RealGpu::~RealGpu() {  // NOLINT(bugprone-exception-escape): every driver that loaded the module has these calls
  for (const std::uint64_t address : allocations_) attempt("cuMemFree_v2", address);
  attempt("cuModuleUnload", module_);
  attempt("cuDevicePrimaryCtxRelease_v2", device_);
}

void RealGpu::load(const isa::Module& module) {
  const support::Source& ptx = *module.source;
  if (module.is_machine_code && !module.cubin) {
    throw support::Error(support::ErrorKind::unsupported, fmt::format("{} has several cubins", ptx.file),
                         "give --on-gpu one of them, as `cuobjdump -xelf all` writes it");
  }
  // The driver takes only ASCII, even in comments.
  std::string text = ptx.text;
  std::ranges::replace_if(text, [](unsigned char byte) { return byte >= 0x80; }, '?');
  if (module.cubin) text = *module.cubin;
  std::array<char, 4096> log{};
  std::array options{jit_error_log, jit_error_log_size};
  std::array<std::uintptr_t, 2> values{reinterpret_cast<std::uintptr_t>(log.data()), log.size() - 1};
  const Result result = attempt("cuModuleLoadDataEx", &module_, text.c_str(), 2U, options.data(), values.data());
  if (result == success) return;
  throw support::Error(support::ErrorKind::unsupported,
                       fmt::format("the CUDA driver refuses {}: {}", ptx.file, name_of(result)), log.data());
}

std::string RealGpu::name() const {
  std::array<char, 256> name{};
  call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device_);
  return name.data();
}

GpuRange RealGpu::allocate(std::uint64_t size) {
  std::uint64_t address = 0;
  call("cuMemAlloc_v2", &address, std::max<std::size_t>(size, 1));
  allocations_.push_back(address);
  return {address, size};
}

std::optional<GpuRange> RealGpu::find_variable(const std::string& name) const {
  GpuRange range;
  if (attempt("cuModuleGetGlobal_v2", &range.address, &range.size, module_, name.c_str()) == not_found) {
    return std::nullopt;
  }
  call("cuModuleGetGlobal_v2", &range.address, &range.size, module_, name.c_str());
  return range;
}

void RealGpu::write(std::uint64_t address, std::span<const std::byte> bytes) const {
  if (!bytes.empty()) call("cuMemcpyHtoD_v2", address, bytes.data(), bytes.size());
}

std::vector<std::byte> RealGpu::read(GpuRange range) const {
  std::vector<std::byte> bytes(range.size);
  if (!bytes.empty()) call("cuMemcpyDtoH_v2", bytes.data(), range.address, bytes.size());
  return bytes;
}

std::vector<std::byte> RealGpu::encode(const emulator::TensorMap& map) const {
  using emulator::TensorMap;
  std::array<std::uint64_t, TensorMap::most_dimensions> extents{};
  std::array<std::uint64_t, TensorMap::most_dimensions> strides{};
  std::array<std::uint32_t, TensorMap::most_dimensions> box{};
  std::array<std::uint32_t, TensorMap::most_dimensions> steps{};
  for (std::uint32_t i = 0; i < map.rank; ++i) {
    extents[i] = map.dimensions[i].extent;
    strides[i] = map.dimensions[i].stride;
    box[i] = map.dimensions[i].box;
    steps[i] = map.dimensions[i].step;
  }
  const auto& types = emulator::tensor_types_in_driver_order;
  const auto type = static_cast<int>(std::ranges::find(types, map.type) - types.begin());
  alignas(emulator::tensor_map_alignment) emulator::TensorMapBytes bytes{};
  call("cuTensorMapEncodeTiled", bytes.data(), type, map.rank, map.address, extents.data(), &strides[1], box.data(),
       steps.data(), static_cast<int>(map.interleave), static_cast<int>(map.swizzle), no_l2_promotion,
       static_cast<int>(map.fills_with_nan));
  return {bytes.begin(), bytes.end()};
}

std::optional<std::string> RealGpu::launch(const std::string& kernel, emulator::Launch launch,
                                           bool is_cooperative) const {
  void* function = nullptr;
  call("cuModuleGetFunction", &function, module_, kernel.c_str());
  const auto shared = static_cast<std::uint32_t>(launch.dynamic_shared);
  if (shared > 0) call("cuFuncSetAttribute", function, max_dynamic_shared_attribute, static_cast<int>(shared));
  std::vector<void*> arguments(launch.arguments.size());
  std::ranges::transform(launch.arguments, arguments.begin(), [](auto& bytes) { return bytes.data(); });

  const auto launch_with = [&](const char* name, auto... rest) {
    call(name, function, launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y, launch.block.z,
         shared, static_cast<void*>(nullptr), arguments.data(), rest...);
  };
  void** const no_extra = nullptr;
  if (launch.cluster) {
    LaunchAttribute cluster{cluster_attribute, {launch.cluster->x, launch.cluster->y, launch.cluster->z}};
    const LaunchConfig config{launch.grid, launch.block, shared, nullptr, &cluster, 1};
    call("cuLaunchKernelEx", &config, function, arguments.data(), no_extra);
  } else if (is_cooperative) {
    launch_with("cuLaunchCooperativeKernel");
  } else {
    launch_with("cuLaunchKernel", no_extra);
  }
  const Result result = attempt("cuCtxSynchronize");
  return result == success ? std::nullopt : std::optional(name_of(result));
}

}  // namespace ptxemu::verify
