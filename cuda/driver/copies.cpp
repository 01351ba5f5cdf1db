// The calls that copy and fill memory.
#include <utility>

#include <algorithm>
#include <span>
#include <vector>

#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

constexpr CUmemorytype on_host = CU_MEMORYTYPE_HOST;
constexpr CUmemorytype on_device = CU_MEMORYTYPE_DEVICE;
constexpr CUmemorytype anywhere = CU_MEMORYTYPE_UNIFIED;

// The stream that a transfer goes to, and whether the call waits for it. As on a GPU, even a blocking call does not
// wait for a transfer that stays on the device.
struct Submission {
  CUstream stream = nullptr;
  bool waits = false;
};
constexpr Submission blocking{.waits = true};

std::shared_ptr<Stream> open(Submission submission) {
  std::shared_ptr<Stream> stream = stream_of(submission.stream);
  if (submission.waits) stream->check_not_capturing();
  return stream;
}

template <class Maker>
CUresult copy(Submission submission, Maker make) {
  return call([&] {
    const std::shared_ptr<Stream> stream = open(submission);
    Copy made = make();
    const bool waits = submission.waits && !made.stays_on_device();
    stream->submit_copy(std::move(made));
    if (waits) stream->synchronize();
  });
}

CUresult copy(Submission submission, CUmemorytype to_type, CUdeviceptr to, CUmemorytype from_type, CUdeviceptr from,
              std::size_t size) {
  return copy(submission, [&] { return Copy::linear(to_type, to, from_type, from, size); });
}

// One side of a copy within the first row of an array.
struct RowCopySide {
  CUmemorytype type = CU_MEMORYTYPE_ARRAY;
  CUdeviceptr address = 0;
  CUarray array = nullptr;
  std::size_t offset = 0;
};
RowCopySide in_array(CUarray array, std::size_t offset) { return {.array = array, .offset = offset}; }

CUresult copy_row(Submission submission, const RowCopySide& to, const RowCopySide& from, std::size_t size) {
  return copy(submission, [&] {
    return Copy({.srcXInBytes = from.offset,
                 .srcMemoryType = from.type,
                 .srcHost = pointer_to(from.address),
                 .srcDevice = from.address,
                 .srcArray = from.array,
                 .dstXInBytes = to.offset,
                 .dstMemoryType = to.type,
                 .dstHost = pointer_to(to.address),
                 .dstDevice = to.address,
                 .dstArray = to.array,
                 .WidthInBytes = size,
                 .Height = 1,
                 .Depth = 1});
  });
}

CUresult copy_2d(Submission submission, const CUDA_MEMCPY2D* parameters) {
  return copy(submission, [&] {
    const CUDA_MEMCPY2D& flat = at(parameters);
    return Copy({.srcXInBytes = flat.srcXInBytes,
                 .srcY = flat.srcY,
                 .srcMemoryType = flat.srcMemoryType,
                 .srcHost = flat.srcHost,
                 .srcDevice = flat.srcDevice,
                 .srcArray = flat.srcArray,
                 .srcPitch = flat.srcPitch,
                 .dstXInBytes = flat.dstXInBytes,
                 .dstY = flat.dstY,
                 .dstMemoryType = flat.dstMemoryType,
                 .dstHost = flat.dstHost,
                 .dstDevice = flat.dstDevice,
                 .dstArray = flat.dstArray,
                 .dstPitch = flat.dstPitch,
                 .WidthInBytes = flat.WidthInBytes,
                 .Height = flat.Height,
                 .Depth = 1});
  });
}

CUresult copy_3d(Submission submission, const CUDA_MEMCPY3D* parameters) {
  return copy(submission, [&] { return Copy(at(parameters)); });
}

// Each of a batch's attributes applies from its start up to the next one's. Only the source's order matters here; their
// other fields are hints.
CUmemcpySrcAccessOrder source_order_of(std::size_t index, std::span<const CUmemcpyAttributes> attributes,
                                       std::span<const std::size_t> starts) {
  const auto next = std::ranges::upper_bound(starts, index);
  require(next != starts.begin());
  const CUmemcpySrcAccessOrder order = attributes[next - starts.begin() - 1].srcAccessOrder;
  require(order >= CU_MEMCPY_SRC_ACCESS_ORDER_STREAM && order <= CU_MEMCPY_SRC_ACCESS_ORDER_ANY);
  return order;
}

template <class Element>
CUresult fill(Submission submission, CUdeviceptr to, Element value, std::size_t width, std::size_t height = 1,
              std::size_t pitch = 0) {
  return call([&] {
    const std::shared_ptr<Stream> stream = open(submission);
    const Fill made({to, pitch, value, sizeof value, width, height});
    stream->submit(made);
    if (submission.waits && !made.stays_on_device()) stream->synchronize();
  });
}

}  // namespace

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy(blocking, anywhere, to, anywhere, from, size);
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy({stream}, anywhere, to, anywhere, from, size);
}
CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t size) {
  return copy(blocking, on_device, to, on_host, address_of(from), size);
}
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return copy({stream}, on_device, to, on_host, address_of(from), size);
}
CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t size) {
  return copy(blocking, on_host, address_of(to), on_device, from, size);
}
CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy({stream}, on_host, address_of(to), on_device, from, size);
}
CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy(blocking, on_device, to, on_device, from, size);
}
CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy({stream}, on_device, to, on_device, from, size);
}
CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t size) {
  return cuMemcpyDtoD_v2(to, from, size);
}
CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t size, CUstream stream) {
  return cuMemcpyDtoDAsync_v2(to, from, size, stream);
}

CUresult cuMemcpyBatchAsync_v2(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                               CUmemcpyAttributes* attributes, size_t* starts, size_t attribute_count,
                               CUstream handle) {
  return call([&] {
    require(to != nullptr && from != nullptr && sizes != nullptr);
    const std::shared_ptr<Stream> stream = stream_of(handle);
    std::vector<Copy> copies;
    for (std::size_t i = 0; i < count; ++i) {
      Copy& made = copies.emplace_back(Copy::linear(anywhere, to[i], anywhere, from[i], sizes[i]));
      const auto order = source_order_of(i, array_at(attributes, attribute_count), array_at(starts, attribute_count));
      if (order == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL) made.stage();
    }
    for (Copy& made : copies) stream->submit(std::move(made));
  });
}

CUresult cuMemcpyHtoA_v2(CUarray to, size_t offset, const void* from, size_t size) {
  return copy_row(blocking, in_array(to, offset), {on_host, address_of(from)}, size);
}
CUresult cuMemcpyHtoAAsync_v2(CUarray to, size_t offset, const void* from, size_t size, CUstream stream) {
  return copy_row({stream}, in_array(to, offset), {on_host, address_of(from)}, size);
}
CUresult cuMemcpyAtoH_v2(void* to, CUarray from, size_t offset, size_t size) {
  return copy_row(blocking, {on_host, address_of(to)}, in_array(from, offset), size);
}
CUresult cuMemcpyAtoHAsync_v2(void* to, CUarray from, size_t offset, size_t size, CUstream stream) {
  return copy_row({stream}, {on_host, address_of(to)}, in_array(from, offset), size);
}
CUresult cuMemcpyDtoA_v2(CUarray to, size_t offset, CUdeviceptr from, size_t size) {
  return copy_row(blocking, in_array(to, offset), {on_device, from}, size);
}
CUresult cuMemcpyAtoD_v2(CUdeviceptr to, CUarray from, size_t offset, size_t size) {
  return copy_row(blocking, {on_device, to}, in_array(from, offset), size);
}
CUresult cuMemcpyAtoA_v2(CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t size) {
  return copy_row(blocking, in_array(to, to_offset), in_array(from, from_offset), size);
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D* parameters) { return copy_2d(blocking, parameters); }
CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D* parameters) { return copy_2d(blocking, parameters); }
CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* parameters, CUstream stream) { return copy_2d({stream}, parameters); }
CUresult cuMemcpy3D_v2(const CUDA_MEMCPY3D* parameters) { return copy_3d(blocking, parameters); }
CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* parameters, CUstream stream) { return copy_3d({stream}, parameters); }

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count) { return fill(blocking, to, value, count); }
CUresult cuMemsetD16_v2(CUdeviceptr to, unsigned short value, size_t count) { return fill(blocking, to, value, count); }
CUresult cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count) { return fill(blocking, to, value, count); }
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return fill({stream}, to, value, count);
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return fill({stream}, to, value, count);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return fill({stream}, to, value, count);
}

CUresult cuMemsetD2D8_v2(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height) {
  return fill(blocking, to, value, width, height, pitch);
}
CUresult cuMemsetD2D16_v2(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height) {
  return fill(blocking, to, value, width, height, pitch);
}
CUresult cuMemsetD2D32_v2(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height) {
  return fill(blocking, to, value, width, height, pitch);
}
CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                           CUstream stream) {
  return fill({stream}, to, value, width, height, pitch);
}
CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height,
                            CUstream stream) {
  return fill({stream}, to, value, width, height, pitch);
}
CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                            CUstream stream) {
  return fill({stream}, to, value, width, height, pitch);
}
