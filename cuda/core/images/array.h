// Arrays: device memory with a shape and a format, which kernels reach through texture and surface objects.
#pragma once

#include <cstddef>
#include <vector>

#include "cuda/core/images/formats.h"
#include "emulator/semantics/images/image.h"

namespace ptxemu::cuda {

class Context;

struct Array {
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  emulator::images::Image image;
  Context* context = nullptr;
  // Whether it is a level of a mipmapped array, which then owns its memory.
  bool is_level = false;

  // A volume's depth, or the number of layers, with a cube's faces counted singly.
  std::size_t slices() const { return descriptor.Depth == 0 ? 1 : descriptor.Depth; }
};

struct MipmappedArray : Array {
  std::vector<CUarray> levels;
};

CUarray create_array(const CUDA_ARRAY3D_DESCRIPTOR& descriptor, Context& context);
CUmipmappedArray create_mipmapped_array(const CUDA_ARRAY3D_DESCRIPTOR& descriptor, unsigned levels, Context& context);
// All work that uses the array must have finished.
void destroy(Array& array);
void destroy(MipmappedArray& array);

// Whether a size is from 1 up to that limit of the device.
bool is_within(std::size_t size, CUdevice_attribute limit);

}  // namespace ptxemu::cuda
