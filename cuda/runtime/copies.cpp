// The calls that copy and fill memory.
#include "cuda/runtime/copies.h"

#include <algorithm>

#include "cuda/runtime/call.h"
#include "cuda/runtime/channels.h"
#include "cuda/runtime/registry.h"

namespace ptxemu::cuda::runtime {
namespace {

struct Direction {
  CUmemorytype from;
  CUmemorytype to;
};

Direction direction_of(cudaMemcpyKind kind) {
  switch (kind) {
    case cudaMemcpyHostToHost: return {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST};
    case cudaMemcpyHostToDevice: return {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE};
    case cudaMemcpyDeviceToHost: return {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST};
    case cudaMemcpyDeviceToDevice: return {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE};
    case cudaMemcpyDefault: return {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED};
    default: throw Failure(cudaErrorInvalidMemcpyDirection);
  }
}

cudaMemcpyKind kind_of(CUmemorytype from, CUmemorytype to) {
  for (const auto kind :
       {cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice}) {
    if (direction_of(kind).from == from && direction_of(kind).to == to) return kind;
  }
  return cudaMemcpyDefault;
}

CUDA_MEMCPY3D pitched_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                           cudaMemcpyKind kind) {
  // A single row needs no pitch, but one that is given must hold it.
  for (const size_t pitch : {to_pitch, from_pitch}) require(height != 1 || pitch == 0 || width <= pitch);
  return box_copy({.srcPtr = {const_cast<void*>(from), from_pitch, width, height},
                   .dstPtr = {to, to_pitch, width, height},
                   .extent = {width, height, 1},
                   .kind = kind});
}

CUDA_MEMCPY3D peer_copy(const cudaMemcpy3DPeerParms& copy) {
  require(copy.srcDevice == 0 && copy.dstDevice == 0, cudaErrorInvalidDevice);
  return box_copy({copy.srcArray, copy.srcPos, copy.srcPtr, copy.dstArray, copy.dstPos, copy.dstPtr, copy.extent,
                   cudaMemcpyDeviceToDevice});
}

CUDA_MEMCPY3D peer_copy(void* to, int to_ordinal, const void* from, int from_ordinal, size_t size) {
  require(to_ordinal == 0 && from_ordinal == 0, cudaErrorInvalidDevice);
  return linear_copy(to, from, size, cudaMemcpyDeviceToDevice);
}

void run(const CUDA_MEMCPY3D& copy) { drive(cuMemcpy3D_v2, &copy); }
void run(const CUDA_MEMCPY3D& copy, cudaStream_t stream) { drive(cuMemcpy3DAsync_v2, &copy, stream); }

// Calls `fill(start, rows)` for each run of rows that are a pitch apart.
template <class Fill>
void for_each_slab(const cudaPitchedPtr& pitched, const cudaExtent& extent, Fill fill) {
  if (extent.height == pitched.ysize) return fill(pitched.ptr, extent.height * extent.depth);
  require(extent.depth <= 1 || extent.height < pitched.ysize);
  for (size_t z = 0; z < extent.depth; ++z) {
    fill(static_cast<char*>(pitched.ptr) + z * pitched.ysize * pitched.pitch, extent.height);
  }
}

// The bytes in one unit of a position: an element for an array, and otherwise 1.
size_t unit_of(cudaArray_const_t array) { return array == nullptr ? 1 : info_of(driver_array(array)).element_size(); }

size_t in_bytes(size_t count, size_t unit) {
  require(!__builtin_mul_overflow(count, unit, &count));
  return count;
}

CUmemorytype type_of(CUmemorytype said, cudaArray_const_t array, const cudaPitchedPtr& pointer) {
  if (array == nullptr) return said;
  require(pointer.ptr == nullptr);
  require(said != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
  return CU_MEMORYTYPE_ARRAY;
}

void check_pitches(const cudaPitchedPtr& side, const CUDA_MEMCPY3D& box) {
  if (box.WidthInBytes == 0 || box.Height == 0 || box.Depth == 0) return;
  require((box.Height == 1 && box.Depth == 1) || box.WidthInBytes <= side.pitch, cudaErrorInvalidPitchValue);
  require(box.Depth == 1 || box.Height <= side.ysize, cudaErrorInvalidPitchValue);
}

// A copy of no bytes succeeds before anything is looked at, even after a fault.
template <class Body>
cudaError_t call_unless_empty(size_t size, Body body) {
  return size == 0 ? cudaSuccess : call(body);
}

unsigned char byte_of(int value) { return static_cast<unsigned char>(value); }

}  // namespace

CUDA_MEMCPY3D box_copy(const cudaMemcpy3DParms& copy) {
  const size_t from = unit_of(copy.srcArray);
  const size_t to = unit_of(copy.dstArray);
  require(from == to || copy.srcArray == nullptr || copy.dstArray == nullptr);
  cudaMemcpy3DParms given = copy;
  // Unlike the two-dimensional calls, these let an array pass for the host's memory if the other side is that too.
  if (copy.kind == cudaMemcpyHostToHost && (copy.srcArray != nullptr || copy.dstArray != nullptr))
    given.kind = cudaMemcpyDefault;
  CUDA_MEMCPY3D box = box_copy_in_bytes(given);
  box.srcXInBytes = in_bytes(copy.srcPos.x, from);
  box.dstXInBytes = in_bytes(copy.dstPos.x, to);
  box.WidthInBytes = in_bytes(copy.extent.width, std::max(from, to));
  if (copy.srcArray == nullptr) check_pitches(copy.srcPtr, box);
  if (copy.dstArray == nullptr) check_pitches(copy.dstPtr, box);
  return box;
}

CUDA_MEMCPY3D box_copy_in_bytes(const cudaMemcpy3DParms& copy) {
  const Direction direction = direction_of(copy.kind);
  return {.srcXInBytes = copy.srcPos.x,
          .srcY = copy.srcPos.y,
          .srcZ = copy.srcPos.z,
          .srcMemoryType = type_of(direction.from, copy.srcArray, copy.srcPtr),
          .srcHost = copy.srcPtr.ptr,
          .srcDevice = convert<CUdeviceptr>(copy.srcPtr.ptr),
          .srcArray = driver_array(copy.srcArray),
          .srcPitch = copy.srcPtr.pitch,
          .srcHeight = copy.srcPtr.ysize,
          .dstXInBytes = copy.dstPos.x,
          .dstY = copy.dstPos.y,
          .dstZ = copy.dstPos.z,
          .dstMemoryType = type_of(direction.to, copy.dstArray, copy.dstPtr),
          .dstHost = copy.dstPtr.ptr,
          .dstDevice = convert<CUdeviceptr>(copy.dstPtr.ptr),
          .dstArray = driver_array(copy.dstArray),
          .dstPitch = copy.dstPtr.pitch,
          .dstHeight = copy.dstPtr.ysize,
          .WidthInBytes = copy.extent.width,
          .Height = copy.extent.height,
          .Depth = copy.extent.depth};
}

cudaMemcpy3DParms runtime_copy(const CUDA_MEMCPY3D& copy) {
  const auto pointer = [](CUmemorytype type, const void* host, CUdeviceptr device) {
    return type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : convert<void*>(device);
  };
  const auto array = [](CUmemorytype type, CUarray given) {
    return type == CU_MEMORYTYPE_ARRAY ? runtime_array(given) : nullptr;
  };
  const cudaArray_t from = array(copy.srcMemoryType, copy.srcArray);
  const cudaArray_t to = array(copy.dstMemoryType, copy.dstArray);
  const size_t width = copy.WidthInBytes / std::max(unit_of(from), unit_of(to));
  return {.srcArray = from,
          .srcPos = {copy.srcXInBytes / unit_of(from), copy.srcY, copy.srcZ},
          .srcPtr = {pointer(copy.srcMemoryType, copy.srcHost, copy.srcDevice), copy.srcPitch, width, copy.srcHeight},
          .dstArray = to,
          .dstPos = {copy.dstXInBytes / unit_of(to), copy.dstY, copy.dstZ},
          .dstPtr = {pointer(copy.dstMemoryType, copy.dstHost, copy.dstDevice), copy.dstPitch, width, copy.dstHeight},
          .extent = {width, copy.Height, copy.Depth},
          .kind = kind_of(copy.srcMemoryType, copy.dstMemoryType)};
}

CUDA_MEMCPY3D linear_copy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return pitched_copy(to, size, from, size, size, 1, kind);
}

CUDA_MEMCPY3D copy_to_symbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  require(direction_of(kind).to != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
  return linear_copy(symbol_of(symbol).part(offset, size), from, size, kind);
}

CUDA_MEMCPY3D copy_from_symbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  require(direction_of(kind).from != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
  return linear_copy(to, symbol_of(symbol).part(offset, size), size, kind);
}

}  // namespace ptxemu::cuda::runtime

using namespace ptxemu::cuda::runtime;

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return call_unless_empty(size, [&] { run(linear_copy(to, from, size, kind)); });
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  return call_unless_empty(size, [&] { run(linear_copy(to, from, size, kind), stream); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return call([&] { run(pitched_copy(to, to_pitch, from, from_pitch, width, height, kind)); });
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] { run(pitched_copy(to, to_pitch, from, from_pitch, width, height, kind), stream); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return call([&] { run(box_copy(at(copy))); });
}
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return call([&] { run(box_copy(at(copy)), stream); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_ordinal, const void* from, int from_ordinal, size_t size) {
  return call([&] { run(peer_copy(to, to_ordinal, from, from_ordinal, size)); });
}
cudaError_t cudaMemcpyPeerAsync(void* to, int to_ordinal, const void* from, int from_ordinal, size_t size,
                                cudaStream_t stream) {
  return call([&] { run(peer_copy(to, to_ordinal, from, from_ordinal, size), stream); });
}
cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* copy) {
  return call([&] { run(peer_copy(at(copy))); });
}
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* copy, cudaStream_t stream) {
  return call([&] { run(peer_copy(at(copy)), stream); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return call_unless_empty(size, [&] { run(copy_to_symbol(symbol, from, size, offset, kind)); });
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return call_unless_empty(size, [&] { run(copy_to_symbol(symbol, from, size, offset, kind), stream); });
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  return call_unless_empty(size, [&] { run(copy_from_symbol(to, symbol, size, offset, kind)); });
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return call_unless_empty(size, [&] { run(copy_from_symbol(to, symbol, size, offset, kind), stream); });
}

cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* sizes, size_t count,
                                 cudaMemcpyAttributes* attributes, size_t* starts, size_t attribute_count,
                                 cudaStream_t stream) {
  return forward(cuMemcpyBatchAsync_v2, to, from, sizes, count, attributes, starts, attribute_count, stream);
}

cudaError_t cudaMemset(void* to, int value, size_t size) { return forward(cuMemsetD8_v2, to, byte_of(value), size); }
cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
  return forward(cuMemsetD8Async, to, byte_of(value), size, stream);
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return forward(cuMemsetD2D8_v2, to, pitch, byte_of(value), width, height);
}
cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return forward(cuMemsetD2D8Async, to, pitch, byte_of(value), width, height, stream);
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return call([&] {
    for_each_slab(to, extent, [&](void* start, size_t rows) {
      drive(cuMemsetD2D8_v2, start, to.pitch, byte_of(value), extent.width, rows);
    });
  });
}
cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return call([&] {
    for_each_slab(to, extent, [&](void* start, size_t rows) {
      drive(cuMemsetD2D8Async, start, to.pitch, byte_of(value), extent.width, rows, stream);
    });
  });
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}
