// The calls that launch kernels.
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "cuda/driver/call.h"
#include "cuda/refusals.h"

using namespace ptxemu::cuda;

namespace {

bool launches_block() {
  static const bool blocking = [] {
    const char* const value = std::getenv("CUDA_LAUNCH_BLOCKING");
    return value != nullptr && std::string_view(value) == "1";
  }();
  return blocking;
}

void launch(const CUlaunchConfig& config, CUfunction function, void** arguments, void** extra) {
  const std::shared_ptr<Stream> stream = stream_of(config.hStream);
  KernelLaunch kernel = KernelLaunch::of(function, stream->context(), config, arguments, extra);
  const Module& module = kernel.function->module();
  if (&module.context() != &stream->context() && !module.belongs_to_library) {
    fail(CUDA_ERROR_INVALID_HANDLE, "cannot launch " + kernel.function->name() + ": its module is in another context");
  }
  try {
    kernel.check();
  } catch (const Error&) {
    if (stream->captured.capture) stream->captured.capture->invalidate();
    throw;
  }
  stream->submit(std::move(kernel));
  if (launches_block() && !stream->captured.capture) stream->synchronize();
  // A GPU may signal these events sooner, but need not.
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) {
      stream->record(device().events.at(attribute.value.programmaticEvent.event));
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
      stream->record(device().events.at(attribute.value.launchCompletionEvent.event));
    }
  }
}

CUresult prepare_argument(CUfunction function, int offset, const void* value, std::size_t size) {
  return call([&] {
    constexpr std::size_t most_bytes = 32 << 10;
    require(offset >= 0 && value != nullptr && offset + size <= most_bytes);
    std::vector<std::byte>& arguments = function_of(function)->prepared.arguments;
    arguments.resize(std::max(arguments.size(), offset + size));
    std::memcpy(arguments.data() + offset, value, size);
  });
}

}  // namespace

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  return call([&] { launch(at(config), function, arguments, extra); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void** arguments,
                        void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                   CUstream stream, void** arguments) {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}};
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, &cooperative, 1};
  return cuLaunchKernelEx(&config, function, arguments, nullptr);
}

void ptxemu_note_unfetched_refusal(bool is_unfetched) {
  call([=] {
    device().engine.when_idle([=](ptxemu::hosting::HostedGpu& gpu) { gpu.note_unfetched_refusal(is_unfetched); });
  });
}

// The legacy launch calls keep a launch's settings with its function.

CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z) {
  return call([&] {
    require(x > 0 && y > 0 && z > 0);
    function_of(function)->prepared.block = {static_cast<unsigned>(x), static_cast<unsigned>(y),
                                             static_cast<unsigned>(z)};
  });
}

CUresult cuFuncSetSharedSize(CUfunction function, unsigned bytes) {
  return call([&] { function_of(function)->prepared.dynamic_shared = bytes; });
}

CUresult cuParamSetSize(CUfunction function, unsigned bytes) {
  return call([&] { function_of(function)->prepared.argument_bytes = bytes; });
}

CUresult cuParamSeti(CUfunction function, int offset, unsigned value) {
  return prepare_argument(function, offset, &value, sizeof value);
}
CUresult cuParamSetf(CUfunction function, int offset, float value) {
  return prepare_argument(function, offset, &value, sizeof value);
}
CUresult cuParamSetv(CUfunction function, int offset, void* value, unsigned size) {
  return prepare_argument(function, offset, value, size);
}

CUresult cuLaunchGridAsync(CUfunction function, int width, int height, CUstream stream) {
  return call([&] {
    Function::PreparedLaunch prepared = function_of(function)->prepared;
    std::size_t size = std::min(prepared.argument_bytes, prepared.arguments.size());
    std::array<void*, 5> extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, prepared.arguments.data(),
                                  CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    launch({static_cast<unsigned>(width), static_cast<unsigned>(height), 1, prepared.block.x, prepared.block.y,
            prepared.block.z, prepared.dynamic_shared, stream},
           function, nullptr, extra.data());
  });
}
CUresult cuLaunchGrid(CUfunction function, int width, int height) {
  return cuLaunchGridAsync(function, width, height, nullptr);
}
CUresult cuLaunch(CUfunction function) { return cuLaunchGrid(function, 1, 1); }
