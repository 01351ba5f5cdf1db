// The calls about contexts.
#include "cuda/core/attributes.h"
#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

constexpr std::size_t largest_stack = 512 << 10;

Context& primary_context(CUdevice ordinal) {
  check_ordinal(ordinal);
  return device().primary_context;
}

// Null means the current one.
Context& context_of(CUcontext handle) {
  if (handle == nullptr) return active_context();
  Context& context = *device().contexts.at(handle);
  require(context.is_active(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return context;
}

// Numba calls CUDA 13's _v2 functions without their added argument, so an invalid handle means the current context.
Context& context_or_current(CUcontext handle) { return context_of(device().contexts.find(handle) ? handle : nullptr); }

void set_flags(Context& context, unsigned flags) {
  check_flags(flags, CU_CTX_FLAGS_MASK);
  const unsigned schedule = flags & CU_CTX_SCHED_MASK;
  require((schedule & (schedule - 1)) == 0);
  context.flags = flags;
}

void destroy(Context& context) {
  require(&context != &device().primary_context, CUDA_ERROR_INVALID_CONTEXT);
  context.deactivate();
  if (top_context() == &context) pop_context();
}

std::size_t& stored_limit(CUlimit limit) {
  require(limit < CU_LIMIT_MAX);
  const auto found = current_context().settings.limits.find(limit);
  require(found != current_context().settings.limits.end(), CUDA_ERROR_UNSUPPORTED_LIMIT);
  return found->second;
}

void resize_heap(std::size_t size) {
  current_context().synchronize();
  require(size <= device().regions.free_bytes(), CUDA_ERROR_OUT_OF_MEMORY);
  ptxemu::memory::DeviceMemory& memory = device().engine.idle_gpu().memory();
  if (size == memory.heap().capacity()) return;
  if (memory.heap().save().used != 0) fail(CUDA_ERROR_INVALID_VALUE, "the malloc heap cannot be resized while in use");
  memory.reset_heap(size);
}

}  // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice ordinal) {
  return answer(handle, [&] {
    Context& context = primary_context(ordinal);
    context.activate();
    ++context.users;
    return context.handle();
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice ordinal) {
  return call([&] {
    Context& context = primary_context(ordinal);
    require(context.users > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--context.users == 0) context.deactivate();
  });
}
CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal) { return cuDevicePrimaryCtxRelease_v2(ordinal); }

CUresult cuDevicePrimaryCtxReset_v2(CUdevice ordinal) {
  return call([&] { primary_context(ordinal).deactivate(); });
}
CUresult cuDevicePrimaryCtxReset(CUdevice ordinal) { return cuDevicePrimaryCtxReset_v2(ordinal); }

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice ordinal, unsigned flags) {
  return call([&] { set_flags(primary_context(ordinal), flags); });
}
CUresult cuDevicePrimaryCtxSetFlags(CUdevice ordinal, unsigned flags) {
  return cuDevicePrimaryCtxSetFlags_v2(ordinal, flags);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned* flags, int* active) {
  return call([&] {
    at(flags) = primary_context(ordinal).flags;
    at(active) = primary_context(ordinal).is_active() ? 1 : 0;
  });
}

CUresult cuCtxCreate_v4(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags, CUdevice ordinal) {
  return answer(handle, [&] {
    check_ordinal(ordinal);
    if (parameters != nullptr) {
      require(parameters->numExecAffinityParams == 0, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
      if (parameters->cigParams != nullptr) fail_unimplemented("a context shared with a graphics API");
    }
    const auto context = std::make_shared<Context>();
    set_flags(*context, flags);
    context->activate();
    context->users = 1;
    push_context(*context);
    return device().contexts.add(context);
  });
}
CUresult cuCtxCreate_v3(CUcontext* handle, CUexecAffinityParam* affinities, int count, unsigned flags,
                        CUdevice ordinal) {
  CUctxCreateParams parameters{.execAffinityParams = affinities, .numExecAffinityParams = count};
  return cuCtxCreate_v4(handle, &parameters, flags, ordinal);
}
CUresult cuCtxCreate_v2(CUcontext* handle, unsigned flags, CUdevice ordinal) {
  return cuCtxCreate_v4(handle, nullptr, flags, ordinal);
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
  return call([&] {
    require(handle != nullptr);
    destroy(context_of(handle));
  });
}
CUresult cuCtxDestroy(CUcontext handle) { return cuCtxDestroy_v2(handle); }

CUresult cuCtxAttach(CUcontext* handle, unsigned flags) {
  return answer(handle, [&] {
    require(flags == 0);
    ++active_context().users;
    return active_context().handle();
  });
}

CUresult cuCtxDetach(CUcontext handle) {
  return call([&] {
    Context& context = context_of(handle);
    if (--context.users == 0) destroy(context);
  });
}

CUresult cuCtxPushCurrent_v2(CUcontext handle) {
  return call([&] { push_context(*device().contexts.at(handle)); });
}
CUresult cuCtxPushCurrent(CUcontext handle) { return cuCtxPushCurrent_v2(handle); }

CUresult cuCtxPopCurrent_v2(CUcontext* handle) {
  return call([&] {
    require(top_context() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    offer(handle, pop_context()->handle());
  });
}
CUresult cuCtxPopCurrent(CUcontext* handle) { return cuCtxPopCurrent_v2(handle); }

CUresult cuCtxSetCurrent(CUcontext handle) {
  return call([&] {
    Context* const context = handle == nullptr ? nullptr : device().contexts.at(handle).get();
    pop_context();
    if (context != nullptr) push_context(*context);
  });
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  return answer(handle, [] { return top_context() == nullptr ? nullptr : top_context()->handle(); });
}

CUresult cuCtxGetDevice_v2(CUdevice* ordinal, CUcontext handle) {
  return answer(ordinal, [&] {
    context_or_current(handle);
    return 0;
  });
}
CUresult cuCtxGetDevice(CUdevice* ordinal) { return cuCtxGetDevice_v2(ordinal, nullptr); }

CUresult cuCtxSynchronize_v2(CUcontext handle) {
  return call([&] {
    Context& context = context_or_current(handle);
    check_no_capture_in(context);
    context.synchronize();
  });
}
CUresult cuCtxSynchronize() { return cuCtxSynchronize_v2(nullptr); }

CUresult cuCtxGetFlags(unsigned* flags) {
  return answer(flags, [] { return active_context().flags; });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return call([&] { set_flags(active_context(), flags); });
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return answer(id, [&] { return context_of(handle).id(); });
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  return answer(version, [&] {
    context_of(handle);
    return 3020;  // the version of the 64-bit API, as on a GPU
  });
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return answer(value, [&] {
    if (limit != CU_LIMIT_MALLOC_HEAP_SIZE) return stored_limit(limit);
    return device().engine.idle_gpu().memory().heap().capacity();
  });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return call([&] {
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE) return resize_heap(value);
    std::size_t& stored = stored_limit(limit);
    require(limit != CU_LIMIT_STACK_SIZE || value <= largest_stack);
    require(limit != CU_LIMIT_PRINTF_FIFO_SIZE || !device().engine.has_printed());
    stored = limit == CU_LIMIT_STACK_SIZE ? ptxemu::isa::round_up(value, 16) : value;
  });
}

CUresult cuCtxGetCacheConfig(CUfunc_cache* config) {
  return answer(config, [] { return current_context().settings.cache_config; });
}

CUresult cuCtxSetCacheConfig(CUfunc_cache config) {
  return call([&] {
    require(config <= CU_FUNC_CACHE_PREFER_EQUAL);
    current_context().settings.cache_config = config;
  });
}

CUresult cuCtxGetSharedMemConfig(CUsharedconfig* config) {
  return answer(config, [] {
    current_context();
    return CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
  });
}

// Banks have one size, as on every GPU since sm_50.
CUresult cuCtxSetSharedMemConfig(CUsharedconfig config) {
  return call([&] {
    current_context();
    require(config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
  });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return call([&] {
    offer(least, least_stream_priority);
    offer(greatest, greatest_stream_priority);
  });
}

// There is no cache, and no profiler of NVIDIA's to tell.
CUresult cuCtxResetPersistingL2Cache() { return call(current_context); }
extern "C" [[gnu::visibility("default")]] CUresult cuProfilerStart() { return call(current_context); }
extern "C" [[gnu::visibility("default")]] CUresult cuProfilerStop() { return call(current_context); }
