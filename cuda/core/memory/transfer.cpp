#include "cuda/core/memory/transfer.h"

#include <algorithm>
#include <cstring>

#include "cuda/core/device.h"

namespace ptxemu::cuda {
namespace {

struct Extent {
  std::size_t width = 0;  // in bytes
  std::size_t height = 0;
  std::size_t depth = 0;

  bool is_empty() const { return width == 0 || height == 0 || depth == 0; }
};

// One side of a transfer, as the program gave it.
struct CopySide {
  CUmemorytype type = CU_MEMORYTYPE_DEVICE;
  CUdeviceptr address = 0;
  std::size_t x = 0;
  std::size_t y = 0;
  std::size_t z = 0;
  std::size_t pitch = 0;
  std::size_t rows_per_slice = 0;
  CUarray array = nullptr;
};

// Where one side's first byte is, and the pitches of its rows and slices.
struct PitchedMemory {
  std::byte* host = nullptr;
  CUdeviceptr address = 0;  // 0 for pageable memory
  std::size_t pitch = 0;
  std::size_t slice_pitch = 0;

  std::size_t offset(std::size_t y, std::size_t z) const { return z * slice_pitch + y * pitch; }
};

Extent extent_of(const CUDA_MEMCPY3D& copy) { return {copy.WidthInBytes, copy.Height, copy.Depth}; }

CopySide source_of(const CUDA_MEMCPY3D& copy) {
  const CUdeviceptr address = copy.srcMemoryType == CU_MEMORYTYPE_HOST ? address_of(copy.srcHost) : copy.srcDevice;
  return {copy.srcMemoryType, address,       copy.srcXInBytes, copy.srcY,
          copy.srcZ,          copy.srcPitch, copy.srcHeight,   copy.srcArray};
}

CopySide destination_of(const CUDA_MEMCPY3D& copy) {
  const CUdeviceptr address = copy.dstMemoryType == CU_MEMORYTYPE_HOST ? address_of(copy.dstHost) : copy.dstDevice;
  return {copy.dstMemoryType, address,       copy.dstXInBytes, copy.dstY,
          copy.dstZ,          copy.dstPitch, copy.dstHeight,   copy.dstArray};
}

// a * b + c
std::size_t multiply_add(std::size_t a, std::size_t b, std::size_t c) {
  std::size_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result));
  return result;
}

// Rewrites a side that lies in an array as the same place in pitched device memory.
CopySide in_array(const CopySide& side, const Extent& extent) {
  const std::shared_ptr<Array> array = device().textures.arrays.at(side.array);
  const emulator::images::Level level = array->image.level(0);
  require(side.x % level.texel_size == 0 &&
          multiply_add(1, side.x, extent.width) <= std::size_t{level.extent[0]} * level.texel_size &&
          multiply_add(1, side.y, extent.height) <= level.extent[1] &&
          multiply_add(1, side.z, extent.depth) <= array->slices());
  return {CU_MEMORYTYPE_DEVICE, level.address, side.x, side.y, side.z, level.pitch, level.extent[1]};
}

// Addresses are unified, so a pointer that is passed as the host's may be the device's. One that is passed as the
// device's must really be, or the copy would be a wild access.
PitchedMemory locate(const CopySide& side, const Extent& extent) {
  if (side.type == CU_MEMORYTYPE_ARRAY) return locate(in_array(side, extent), extent);
  require(side.type == CU_MEMORYTYPE_HOST || side.type == CU_MEMORYTYPE_DEVICE || side.type == CU_MEMORYTYPE_UNIFIED);
  require(side.address != 0);
  if (extent.height > 1 || extent.depth > 1) require(multiply_add(1, side.x, extent.width) <= side.pitch);
  if (extent.depth > 1) require(multiply_add(1, side.y, extent.height) <= side.rows_per_slice);

  const std::size_t slice_pitch = multiply_add(side.pitch, side.rows_per_slice, 0);
  const auto distance = [&](std::size_t x, std::size_t y, std::size_t z) {
    return multiply_add(z, slice_pitch, multiply_add(y, side.pitch, x));
  };
  const CUdeviceptr start = multiply_add(1, side.address, distance(side.x, side.y, side.z));
  std::byte* const host =
      device().regions.host_bytes(start, distance(extent.width, extent.height - 1, extent.depth - 1));
  if (host != nullptr) return {host, start, side.pitch, slice_pitch};
  require(side.type != CU_MEMORYTYPE_DEVICE);
  return {pointer_to(start), 0, side.pitch, slice_pitch};
}

bool is_on_device(const PitchedMemory& box) {
  return box.address != 0 && !device().regions.find(box.address)->is_host_visible();
}

PitchedMemory packed(std::vector<std::byte>& bytes, const Extent& extent) {
  return {bytes.data(), 0, extent.width, extent.width * extent.height};
}

template <class Visitor>
void for_each_row(const Extent& extent, Visitor visit) {
  for (std::size_t z = 0; z < extent.depth; ++z) {
    for (std::size_t y = 0; y < extent.height; ++y) visit(y, z);
  }
}

// Pageable memory is left out, since a copy is done with it before the call returns.
sanitizer::ByteSet bytes_of(const PitchedMemory& box, const Extent& extent) {
  sanitizer::ByteSet bytes;
  if (box.address == 0) return bytes;
  for_each_row(extent,
               [&](std::size_t y, std::size_t z) { bytes.add_range(box.address + box.offset(y, z), extent.width); });
  return bytes;
}

// Tells the sanitizer. `from` has no address unless the bytes came from memory that it knows.
void note_writes(const PitchedMemory& to, const PitchedMemory& from, const Extent& extent) {
  if (to.address == 0) return;
  device().engine.when_idle([=](hosting::HostedGpu& gpu) {
    for_each_row(extent, [&](std::size_t y, std::size_t z) {
      if (from.address == 0) return gpu.note_written(to.address + to.offset(y, z), extent.width);
      gpu.note_copied(to.address + to.offset(y, z), from.address + from.offset(y, z), extent.width);
    });
  });
}

void copy_rows(const PitchedMemory& to, const PitchedMemory& from, const Extent& extent) {
  for_each_row(extent, [&](std::size_t y, std::size_t z) {
    std::memmove(to.host + to.offset(y, z), from.host + from.offset(y, z), extent.width);
  });
  note_writes(to, from, extent);
}

Extent extent_of(const CUDA_MEMSET_NODE_PARAMS& fill) {
  return {multiply_add(fill.width, fill.elementSize, 0), fill.height, 1};
}

PitchedMemory locate(const CUDA_MEMSET_NODE_PARAMS& fill) {
  return locate({.address = fill.dst, .pitch = fill.pitch}, extent_of(fill));
}

template <class T>
void fill_row(std::byte* row, const CUDA_MEMSET_NODE_PARAMS& fill) {
  std::fill_n(reinterpret_cast<T*>(row), fill.width, static_cast<T>(fill.value));
}

}  // namespace

Copy::Copy(const CUDA_MEMCPY3D& parameters) : parameters_(parameters) {
  const Extent extent = extent_of(parameters);
  if (extent.is_empty()) return;
  const PitchedMemory from = locate(source_of(parameters), extent);
  const PitchedMemory to = locate(destination_of(parameters), extent);
  reads_pageable_ = from.address == 0;
  writes_pageable_ = to.address == 0;
  reads_device_ = is_on_device(from);
  writes_device_ = is_on_device(to);
}

bool Copy::is_empty() const { return extent_of(parameters_).is_empty(); }

sanitizer::MemoryUse Copy::memory_use() const {
  sanitizer::MemoryUse use;
  if (is_empty()) return use;
  const Extent extent = extent_of(parameters_);
  use[sanitizer::Use::read] = bytes_of(locate(source_of(parameters_), extent), extent);
  use[sanitizer::Use::write] = bytes_of(locate(destination_of(parameters_), extent), extent);
  return use;
}

Copy Copy::linear(CUmemorytype to_type, CUdeviceptr to, CUmemorytype from_type, CUdeviceptr from, std::size_t size) {
  return Copy({.srcMemoryType = from_type,
               .srcHost = pointer_to(from),
               .srcDevice = from,
               .dstMemoryType = to_type,
               .dstHost = pointer_to(to),
               .dstDevice = to,
               .WidthInBytes = size,
               .Height = 1,
               .Depth = 1});
}

void Copy::stage() {
  const Extent extent = extent_of(parameters_);
  if (extent.is_empty()) return;
  staged_ = std::make_shared<std::vector<std::byte>>(extent.width * extent.height * extent.depth);
  copy_rows(packed(*staged_, extent), locate(source_of(parameters_), extent), extent);
}

void Copy::run() const {
  const Extent extent = extent_of(parameters_);
  if (extent.is_empty()) return;
  const PitchedMemory from = staged_ ? packed(*staged_, extent) : locate(source_of(parameters_), extent);
  copy_rows(locate(destination_of(parameters_), extent), from, extent);
}

Fill::Fill(const CUDA_MEMSET_NODE_PARAMS& parameters) : parameters_(parameters) {
  const unsigned size = parameters.elementSize;
  require(size == 1 || size == 2 || size == 4);
  if (extent_of(parameters).is_empty()) return;
  require(parameters.dst % size == 0 && (parameters.height == 1 || parameters.pitch % size == 0));
  locate(parameters);
}

bool Fill::stays_on_device() const { return extent_of(parameters_).is_empty() || is_on_device(locate(parameters_)); }

bool Fill::is_empty() const { return extent_of(parameters_).is_empty(); }

sanitizer::MemoryUse Fill::memory_use() const {
  sanitizer::MemoryUse use;
  if (!is_empty()) use[sanitizer::Use::write] = bytes_of(locate(parameters_), extent_of(parameters_));
  return use;
}

void Fill::run() const {
  const Extent extent = extent_of(parameters_);
  if (extent.is_empty()) return;
  const PitchedMemory to = locate(parameters_);
  const auto fill = parameters_.elementSize == 1   ? &fill_row<std::uint8_t>
                    : parameters_.elementSize == 2 ? &fill_row<std::uint16_t>
                                                   : &fill_row<std::uint32_t>;
  for_each_row(extent, [&](std::size_t y, std::size_t z) { fill(to.host + to.offset(y, z), parameters_); });
  note_writes(to, {}, extent);
}

}  // namespace ptxemu::cuda
