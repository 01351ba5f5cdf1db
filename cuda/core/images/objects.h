// Texture and surface objects, and the table of them and of arrays.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "cuda/core/handles.h"
#include "cuda/core/images/array.h"

namespace ptxemu::cuda {

// The descriptions that the program made an object from. Kernels see an emulator::images::Object in device memory,
// whose address is the handle.
struct ImageObject {
  emulator::images::ObjectKind kind = emulator::images::ObjectKind::texture;
  Context* context = nullptr;
  CUDA_RESOURCE_DESC resource{};
  CUDA_TEXTURE_DESC texture{};
  std::optional<CUDA_RESOURCE_VIEW_DESC> view;
};

struct Textures {
  std::uint64_t create(const ImageObject& object);
  // Throws unless there is one of that kind.
  const ImageObject& object_at(std::uint64_t handle, emulator::images::ObjectKind kind) const;
  // Forgets a context's objects and arrays. Their memory is freed with its other regions.
  void forget_all_of(const Context& context);

  Handles<Array, CUarray> arrays;
  Handles<MipmappedArray, CUmipmappedArray> mipmapped_arrays;
  std::map<std::uint64_t, ImageObject> objects;
};

}  // namespace ptxemu::cuda
