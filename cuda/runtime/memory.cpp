// The calls that allocate and free memory, and that ask about it.
#include <array>

#include "cuda/runtime/call.h"
#include "cuda/runtime/registry.h"

using namespace ptxemu::cuda::runtime;

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return call([&] {
    at(pointer) = nullptr;
    if (size > 0) drive(cuMemAlloc_v2, pointer, size);
  });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return call([&] {
    at(pointer) = nullptr;
    at(pitch) = 0;
    if (width > 0 && height > 0) drive(cuMemAllocPitch_v2, pointer, pitch, width, height, 4U);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pitched, cudaExtent extent) {
  return call([&] {
    at(pitched) = {.xsize = extent.width, .ysize = extent.height};
    size_t rows = 0;
    require(!__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorMemoryAllocation);
    if (extent.width > 0 && rows > 0) drive(cuMemAllocPitch_v2, &pitched->ptr, &pitched->pitch, extent.width, rows, 4U);
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return call([&] { at(pointer) = symbol_of(symbol).part(0, 0); });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return call([&] { at(size) = symbol_of(symbol).size; });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([&] {
    cudaPointerAttributes& found = at(attributes) = {};
    unsigned is_managed = 0;
    std::array asked = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
                        CU_POINTER_ATTRIBUTE_IS_MANAGED};
    std::array<void*, asked.size()> answers = {&found.type, &found.device, &found.devicePointer, &found.hostPointer,
                                               &is_managed};
    drive(cuPointerGetAttributes, unsigned{asked.size()}, asked.data(), answers.data(), pointer);
    if (is_managed != 0) found.type = cudaMemoryTypeManaged;
    if (found.type == cudaMemoryTypeUnregistered) found.hostPointer = const_cast<void*>(pointer);
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) { return forward(cuMemGetInfo_v2, free, total); }
cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return call([&] {
    at(pointer) = nullptr;
    if (size > 0) drive(cuMemAllocManaged, pointer, size, flags);
  });
}
cudaError_t cudaFree(void* pointer) { return forward(cuMemFree_v2, pointer); }

cudaError_t cudaMallocHost(void** pointer, size_t size) { return forward(cuMemAllocHost_v2, pointer, size); }
cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return forward(cuMemHostAlloc, pointer, size, flags);
}
cudaError_t cudaFreeHost(void* pointer) { return forward(cuMemFreeHost, pointer); }
cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return forward(cuMemHostRegister_v2, pointer, size, flags);
}
cudaError_t cudaHostUnregister(void* pointer) { return forward(cuMemHostUnregister, pointer); }
cudaError_t cudaHostGetDevicePointer(void** on_device, void* pointer, unsigned flags) {
  return forward(cuMemHostGetDevicePointer_v2, on_device, pointer, flags);
}
cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) { return forward(cuMemHostGetFlags, flags, pointer); }

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, cudaMemLocation location, unsigned flags,
                                 cudaStream_t stream) {
  return forward(cuMemPrefetchAsync_v2, pointer, size, location, flags, stream);
}
cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location) {
  return forward(cuMemAdvise_v2, pointer, size, advice, location);
}
cudaError_t cudaMemRangeGetAttribute(void* data, size_t room, cudaMemRangeAttribute attribute, const void* pointer,
                                     size_t size) {
  return forward(cuMemRangeGetAttribute, data, room, attribute, pointer, size);
}
cudaError_t cudaMemRangeGetAttributes(void** data, size_t* rooms, cudaMemRangeAttribute* attributes, size_t count,
                                      const void* pointer, size_t size) {
  return forward(cuMemRangeGetAttributes, data, rooms, attributes, count, pointer, size);
}
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t size, unsigned flags) {
  return forward(cuStreamAttachMemAsync, stream, pointer, size, flags);
}

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream) {
  return forward(cuMemAllocAsync, pointer, size, stream);
}
cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return forward(cuMemAllocFromPoolAsync, pointer, size, pool, stream);
}
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) { return forward(cuMemFreeAsync, pointer, stream); }
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return forward(cuMemPoolCreate, pool, properties);
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return forward(cuMemPoolDestroy, pool); }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t size) { return forward(cuMemPoolTrimTo, pool, size); }
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return forward(cuMemPoolGetAttribute, pool, attribute, value);
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return forward(cuMemPoolSetAttribute, pool, attribute, value);
}
cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  return forward(cuMemPoolGetAccess, flags, pool, location);
}
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* grants, size_t count) {
  return forward(cuMemPoolSetAccess, pool, grants, count);
}
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int ordinal) {
  return forward(cuDeviceGetDefaultMemPool, pool, ordinal);
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int ordinal) {
  return forward(cuDeviceGetMemPool, pool, ordinal);
}
cudaError_t cudaDeviceSetMemPool(int ordinal, cudaMemPool_t pool) { return forward(cuDeviceSetMemPool, ordinal, pool); }
cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return forward(cuMemGetDefaultMemPool, pool, location, type);
}
cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return forward(cuMemGetMemPool, pool, location, type);
}
cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type, cudaMemPool_t pool) {
  return forward(cuMemSetMemPool, location, type, pool);
}
cudaError_t cudaDeviceGetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType attribute, void* value) {
  return forward(cuDeviceGetGraphMemAttribute, ordinal, attribute, value);
}
cudaError_t cudaDeviceSetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType attribute, void* value) {
  return forward(cuDeviceSetGraphMemAttribute, ordinal, attribute, value);
}
cudaError_t cudaDeviceGraphMemTrim(int ordinal) { return forward(cuDeviceGraphMemTrim, ordinal); }
