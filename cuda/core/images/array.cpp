#include "cuda/core/images/array.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "cuda/core/attributes.h"
#include "cuda/core/device.h"

namespace ptxemu::cuda {
namespace {

using Descriptor = CUDA_ARRAY3D_DESCRIPTOR;
using emulator::images::Shape;

bool has(const Descriptor& array, unsigned flag) { return (array.Flags & flag) != 0; }

Shape shape_of(const Descriptor& array) {
  if (has(array, CUDA_ARRAY3D_CUBEMAP)) return Shape::cube;
  if (array.Depth != 0 && !has(array, CUDA_ARRAY3D_LAYERED)) return Shape::volume;
  return array.Height == 0 ? Shape::line : Shape::plane;
}

#define PTXEMU_LIMIT(name) CU_DEVICE_ATTRIBUTE_MAXIMUM_##name
// The limit for surfaces if the array is one, and otherwise that for textures.
#define PTXEMU_EITHER_LIMIT(name) (is_surface ? PTXEMU_LIMIT(SURFACE##name) : PTXEMU_LIMIT(TEXTURE##name))

// Checks the extent against the table in the documentation of cuArray3DCreate.
bool has_valid_extent(const Descriptor& array, bool is_mipmapped) {
  const bool is_surface = has(array, CUDA_ARRAY3D_SURFACE_LDST);
  const bool is_layered = has(array, CUDA_ARRAY3D_LAYERED);
  const auto fits = [&](auto... limits) {
    const std::array sizes = {array.Width, array.Height, array.Depth};
    const std::size_t* size = sizes.data();
    return (is_within(*size++, limits) && ...);
  };
  switch (shape_of(array)) {
    case Shape::cube:
      if (array.Width != array.Height || array.Depth % emulator::images::cube_faces != 0) return false;
      if (!is_layered) return fits(PTXEMU_EITHER_LIMIT(CUBEMAP_WIDTH)) && array.Depth == emulator::images::cube_faces;
      return fits(PTXEMU_EITHER_LIMIT(CUBEMAP_LAYERED_WIDTH)) &&
             is_within(array.Depth, PTXEMU_EITHER_LIMIT(CUBEMAP_LAYERED_LAYERS));
    case Shape::volume:
      return fits(PTXEMU_EITHER_LIMIT(3D_WIDTH), PTXEMU_EITHER_LIMIT(3D_HEIGHT), PTXEMU_EITHER_LIMIT(3D_DEPTH)) ||
             (!is_surface && fits(PTXEMU_LIMIT(TEXTURE3D_WIDTH_ALTERNATE), PTXEMU_LIMIT(TEXTURE3D_HEIGHT_ALTERNATE),
                                  PTXEMU_LIMIT(TEXTURE3D_DEPTH_ALTERNATE)));
    case Shape::plane:
      if (is_layered) {
        return fits(PTXEMU_EITHER_LIMIT(2D_LAYERED_WIDTH), PTXEMU_EITHER_LIMIT(2D_LAYERED_HEIGHT),
                    PTXEMU_EITHER_LIMIT(2D_LAYERED_LAYERS));
      }
      if (has(array, CUDA_ARRAY3D_TEXTURE_GATHER)) {
        return fits(PTXEMU_LIMIT(TEXTURE2D_GATHER_WIDTH), PTXEMU_LIMIT(TEXTURE2D_GATHER_HEIGHT));
      }
      return is_mipmapped ? fits(PTXEMU_LIMIT(TEXTURE2D_MIPMAPPED_WIDTH), PTXEMU_LIMIT(TEXTURE2D_MIPMAPPED_HEIGHT))
                          : fits(PTXEMU_EITHER_LIMIT(2D_WIDTH), PTXEMU_EITHER_LIMIT(2D_HEIGHT));
    default:
      if (!is_layered)
        return fits(is_mipmapped ? PTXEMU_LIMIT(TEXTURE1D_MIPMAPPED_WIDTH) : PTXEMU_EITHER_LIMIT(1D_WIDTH));
      return fits(PTXEMU_EITHER_LIMIT(1D_LAYERED_WIDTH)) &&
             is_within(array.Depth, PTXEMU_EITHER_LIMIT(1D_LAYERED_LAYERS));
  }
}

void check_flags(const Descriptor& array) {
  if (has(array, CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) fail_unimplemented("a sparse or deferred array");
  if (has(array, CUDA_ARRAY3D_DEPTH_TEXTURE)) fail_unimplemented("a depth texture");
  require(array.Flags < 2 * CUDA_ARRAY3D_VIDEO_ENCODE_DECODE);
  if (has(array, CUDA_ARRAY3D_TEXTURE_GATHER)) require(array.Height != 0 && array.Depth == 0);
}

// `levels` is 0 for an array that is not mipmapped.
Array allocate(const Descriptor& descriptor, unsigned levels, Context& context) {
  check_flags(descriptor);
  require(has_valid_extent(descriptor, levels != 0));
  emulator::images::Image image{.format = texel_format(descriptor.Format, descriptor.NumChannels),
                                .shape = shape_of(descriptor)};
  const auto length = [](std::size_t size) { return static_cast<std::uint32_t>(std::max<std::size_t>(size, 1)); };
  image.extent = {length(descriptor.Width), length(descriptor.Height),
                  image.shape == Shape::volume ? length(descriptor.Depth) : 1};
  if (has(descriptor, CUDA_ARRAY3D_LAYERED)) {
    image.layers = image.stored_layers = length(descriptor.Depth) / image.slices_per_layer();
  }
  image.levels = std::min<unsigned>(levels, std::bit_width(std::ranges::max(image.extent)));
  const std::uint64_t size = image.level(std::max(image.levels, 1U)).address;
  image.address = device().regions.allocate("cudaArray", RegionKind::image, size, &context).allocation.address;
  return {descriptor, image, &context};
}

Array level_of(Array array, std::uint32_t index) {
  const emulator::images::Level level = array.image.level(index);
  array.is_level = true;
  array.image.address = level.address;
  array.image.extent = level.extent;
  array.image.levels = 0;
  array.descriptor.Width = level.extent[0];
  if (array.descriptor.Height != 0) array.descriptor.Height = level.extent[1];
  if (array.image.shape == Shape::volume) array.descriptor.Depth = level.extent[2];
  return array;
}

}  // namespace

CUarray create_array(const Descriptor& descriptor, Context& context) {
  return device().textures.arrays.add(std::make_shared<Array>(allocate(descriptor, 0, context)));
}

CUmipmappedArray create_mipmapped_array(const Descriptor& descriptor, unsigned levels, Context& context) {
  const auto array =
      std::make_shared<MipmappedArray>(MipmappedArray{allocate(descriptor, std::max(levels, 1U), context)});
  for (std::uint32_t index = 0; index < array->image.levels; ++index) {
    array->levels.push_back(device().textures.arrays.add(std::make_shared<Array>(level_of(*array, index))));
  }
  return device().textures.mipmapped_arrays.add(array);
}

void destroy(Array& array) {
  if (!array.is_level) device().regions.release(array.image.address);
  device().textures.arrays.remove(&array);
}

void destroy(MipmappedArray& array) {
  for (const CUarray level : array.levels) {
    if (const auto found = device().textures.arrays.find(level)) destroy(*found);
  }
  device().regions.release(array.image.address);
  device().textures.mipmapped_arrays.remove(&array);
}

bool is_within(std::size_t size, CUdevice_attribute limit) {
  return size >= 1 && size <= static_cast<std::size_t>(device_attribute(device().engine.architecture(), limit));
}

}  // namespace ptxemu::cuda
