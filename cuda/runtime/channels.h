// The runtime's way of describing a texel's channels, and the driver's.
#pragma once

#include <cstddef>

#include "cuda/runtime/toolkit.h"

namespace ptxemu::cuda::runtime {

struct Format {
  CUarray_format format;
  unsigned channels;
};

Format format_of(const cudaChannelFormatDesc& channels);
cudaChannelFormatDesc channels_of(Format format);

struct ArrayInfo {
  cudaChannelFormatDesc channels;
  cudaExtent extent;
  unsigned flags;

  std::size_t element_size() const { return (channels.x + channels.y + channels.z + channels.w) / 8; }
};

ArrayInfo info_of(CUarray array);

// The runtime's handles point to types that are never defined.
inline CUarray driver_array(cudaArray_const_t array) {
  return reinterpret_cast<CUarray>(const_cast<cudaArray_t>(array));
}
inline cudaArray_t runtime_array(CUarray array) { return reinterpret_cast<cudaArray_t>(array); }

}  // namespace ptxemu::cuda::runtime
