// The calls that make, describe and copy arrays. cudaMemcpy3D is with the other copies.
#include <algorithm>
#include <optional>

#include "cuda/runtime/call.h"
#include "cuda/runtime/channels.h"
#include "cuda/runtime/copies.h"

using namespace ptxemu::cuda::runtime;

namespace {

CUDA_ARRAY3D_DESCRIPTOR descriptor_of(const cudaChannelFormatDesc* channels, cudaExtent extent, unsigned flags) {
  const Format format = format_of(at(channels));
  return {extent.width, extent.height, extent.depth, format.format, format.channels, flags};
}

// Where a copy starts: in an array or in linear memory. x counts bytes.
struct CopyEnd {
  cudaArray_const_t array = nullptr;
  size_t x = 0;
  size_t y = 0;
  const void* pointer = nullptr;
  size_t pitch = 0;
};

CopyEnd in_array(cudaArray_const_t array, size_t x, size_t y) {
  require(array != nullptr, cudaErrorInvalidResourceHandle);
  return {array, x, y};
}
CopyEnd in_memory(const void* pointer, size_t pitch = 0) { return {.pointer = pointer, .pitch = pitch}; }

// Without a stream, the copy blocks.
void copy_rectangle(const CopyEnd& to, const CopyEnd& from, size_t width, size_t height, cudaMemcpyKind kind,
                    std::optional<cudaStream_t> stream = std::nullopt) {
  for (const CopyEnd& place : {to, from}) {
    require(place.array != nullptr || height <= 1 || width <= place.pitch, cudaErrorInvalidPitchValue);
  }
  const CUDA_MEMCPY3D copy = box_copy_in_bytes({const_cast<cudaArray_t>(from.array),
                                                {from.x, from.y, 0},
                                                {const_cast<void*>(from.pointer), from.pitch},
                                                const_cast<cudaArray_t>(to.array),
                                                {to.x, to.y, 0},
                                                {const_cast<void*>(to.pointer), to.pitch},
                                                {width, height, 1},
                                                kind});
  stream ? drive(cuMemcpy3DAsync_v2, &copy, *stream) : drive(cuMemcpy3D_v2, &copy);
}

// Gives a place the pitch of its array's rows, and checks that `size` bytes follow it there.
void measure(CopyEnd& place, size_t size) {
  if (place.array == nullptr) return;
  const ArrayInfo info = info_of(driver_array(place.array));
  const size_t rows = std::max<size_t>(info.extent.height, 1);
  place.pitch = info.extent.width * info.element_size();
  require(place.x < place.pitch && place.y < rows && size <= (rows - place.y) * place.pitch - place.x);
}

void advance(CopyEnd& place, size_t size) {
  if (place.array == nullptr) {
    place.pointer = static_cast<const char*>(place.pointer) + size;
  } else {
    place.y += (place.x + size) / place.pitch;
    place.x = (place.x + size) % place.pitch;
  }
}

// Copies a run of bytes that continues from each of an array's rows into the next.
void copy_run(CopyEnd to, CopyEnd from, size_t size, cudaMemcpyKind kind,
              std::optional<cudaStream_t> stream = std::nullopt) {
  measure(to, size);
  measure(from, size);
  if (to.array == nullptr) to.pitch = from.pitch;
  if (from.array == nullptr) from.pitch = to.pitch;
  while (size > 0) {
    const size_t width = std::min({size, to.pitch - to.x, from.pitch - from.x});
    const size_t height = width == to.pitch && width == from.pitch ? size / width : 1;
    copy_rectangle(to, from, width, height, kind, stream);
    advance(to, width * height);
    advance(from, width * height);
    size -= width * height;
  }
}

CUarray* driver_result(cudaArray_t* array) { return reinterpret_cast<CUarray*>(array); }

CUmipmappedArray driver_mipmap(cudaMipmappedArray_const_t array) {
  return reinterpret_cast<CUmipmappedArray>(const_cast<cudaMipmappedArray_t>(array));
}

}  // namespace

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                              unsigned flags) {
  return call([&] {
    const CUDA_ARRAY3D_DESCRIPTOR descriptor = descriptor_of(channels, extent, flags);
    drive(cuArray3DCreate_v2, driver_result(array), &descriptor);
  });
}
cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(array, channels, {width, height, 0}, flags);
}
cudaError_t cudaFreeArray(cudaArray_t array) {
  return call([&] {
    if (array != nullptr) drive(cuArrayDestroy, driver_array(array));
  });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* array, const cudaChannelFormatDesc* channels,
                                     cudaExtent extent, unsigned levels, unsigned flags) {
  return call([&] {
    const CUDA_ARRAY3D_DESCRIPTOR descriptor = descriptor_of(channels, extent, flags);
    drive(cuMipmappedArrayCreate, array, &descriptor, levels);
  });
}
cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* level, cudaMipmappedArray_const_t array, unsigned index) {
  return forward(cuMipmappedArrayGetLevel, driver_result(level), driver_mipmap(array), index);
}
cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
  return call([&] {
    if (array != nullptr) drive(cuMipmappedArrayDestroy, driver_mipmap(array));
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags, cudaArray_t array) {
  return call([&] {
    const ArrayInfo info = info_of(driver_array(array));
    if (channels != nullptr) *channels = info.channels;
    if (extent != nullptr) *extent = info.extent;
    if (flags != nullptr) *flags = info.flags;
  });
}
cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* channels, cudaArray_const_t array) {
  return call([&] { at(channels) = info_of(driver_array(array)).channels; });
}

cudaError_t cudaArrayGetPlane(cudaArray_t* plane, cudaArray_t array, unsigned index) {
  return forward(cuArrayGetPlane, driver_result(plane), driver_array(array), index);
}
cudaError_t cudaArrayGetSparseProperties(cudaArraySparseProperties* properties, cudaArray_t array) {
  return forward(cuArrayGetSparseProperties, properties, driver_array(array));
}
cudaError_t cudaArrayGetMemoryRequirements(cudaArrayMemoryRequirements* needs, cudaArray_t array, int ordinal) {
  return forward(cuArrayGetMemoryRequirements, needs, driver_array(array), ordinal);
}
cudaError_t cudaMipmappedArrayGetSparseProperties(cudaArraySparseProperties* properties, cudaMipmappedArray_t array) {
  return forward(cuMipmappedArrayGetSparseProperties, properties, driver_mipmap(array));
}
cudaError_t cudaMipmappedArrayGetMemoryRequirements(cudaArrayMemoryRequirements* needs, cudaMipmappedArray_t array,
                                                    int ordinal) {
  return forward(cuMipmappedArrayGetMemoryRequirements, needs, driver_mipmap(array), ordinal);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return call([&] { copy_rectangle(in_array(to, x, y), in_memory(from, pitch), width, height, kind); });
}
cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] { copy_rectangle(in_array(to, x, y), in_memory(from, pitch), width, height, kind, stream); });
}
cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return call([&] { copy_rectangle(in_memory(to, pitch), in_array(from, x, y), width, height, kind); });
}
cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] { copy_rectangle(in_memory(to, pitch), in_array(from, x, y), width, height, kind, stream); });
}
cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
  return call([&] { copy_rectangle(in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height, kind); });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t size, cudaMemcpyKind kind) {
  return call([&] { copy_run(in_array(to, x, y), in_memory(from), size, kind); });
}
cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] { copy_run(in_array(to, x, y), in_memory(from), size, kind, stream); });
}
cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                cudaMemcpyKind kind) {
  return call([&] { copy_run(in_memory(to), in_array(from, x, y), size, kind); });
}
cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] { copy_run(in_memory(to), in_array(from, x, y), size, kind, stream); });
}
cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                   size_t from_y, size_t size, cudaMemcpyKind kind) {
  return call([&] { copy_run(in_array(to, to_x, to_y), in_array(from, from_x, from_y), size, kind); });
}
