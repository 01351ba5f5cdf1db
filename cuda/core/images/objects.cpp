#include "cuda/core/images/objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "cuda/core/attributes.h"
#include "cuda/core/device.h"

namespace ptxemu::cuda {
namespace {

using emulator::images::AddressMode;
using emulator::images::ChannelKind;
using emulator::images::Image;
using emulator::images::Shape;

void check_alignment(std::string_view what, std::uint64_t value, CUdevice_attribute attribute) {
  const auto alignment = static_cast<unsigned>(device_attribute(device().engine.architecture(), attribute));
  if (value % alignment == 0) return;
  fail(CUDA_ERROR_INVALID_VALUE, fmt::format("a texture's {} is {:#x}, not a multiple of {}", what, value, alignment));
}

// A texture may be larger than its buffer, as on a GPU. A fetch past the buffer's end faults.
Image over_memory(const Image& image) {
  require(device().regions.find(image.address) != nullptr);
  check_alignment("address", image.address, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
  check_alignment("pitch", image.pitch, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
  return image;
}

Image linear_image(const CUDA_RESOURCE_DESC& resource) {
  const auto& linear = resource.res.linear;
  const emulator::images::TexelFormat format = texel_format(linear.format, linear.numChannels);
  const std::size_t width = linear.sizeInBytes / format.size();
  require(is_within(width, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH));
  return over_memory({.address = linear.devPtr,
                      .extent = {static_cast<std::uint32_t>(width), 1, 1},
                      .format = format,
                      .shape = Shape::buffer});
}

Image pitched_image(const CUDA_RESOURCE_DESC& resource) {
  const auto& pitched = resource.res.pitch2D;
  const emulator::images::TexelFormat format = texel_format(pitched.format, pitched.numChannels);
  require(is_within(pitched.width, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH) &&
          is_within(pitched.height, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) &&
          is_within(pitched.pitchInBytes, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH) &&
          pitched.width * format.size() <= pitched.pitchInBytes);
  return over_memory(
      {.address = pitched.devPtr,
       .extent = {static_cast<std::uint32_t>(pitched.width), static_cast<std::uint32_t>(pitched.height), 1},
       .pitch = static_cast<std::uint32_t>(pitched.pitchInBytes),
       .format = format});
}

Image view_of(const Array& array, const std::optional<CUDA_RESOURCE_VIEW_DESC>& view) {
  Image image = array.image;
  if (!view) return image;
  if (view->format != CU_RES_VIEW_FORMAT_NONE) image.format = texel_format(view->format);
  require(image.format.size() == array.image.format.size());
  require(view->width == array.descriptor.Width && view->height == array.descriptor.Height &&
          view->depth == array.descriptor.Depth);

  require(view->firstMipmapLevel <= view->lastMipmapLevel && view->lastMipmapLevel < std::max(image.levels, 1U));
  const emulator::images::Level first = image.level(view->firstMipmapLevel);
  image.address = first.address;
  image.extent = first.extent;
  if (image.levels != 0) image.levels = view->lastMipmapLevel - view->firstMipmapLevel + 1;

  if (image.layers == 0) {
    require(view->firstLayer == 0 && view->lastLayer == 0);
    return image;
  }
  // As in the array's depth, each face of a cube counts.
  const std::uint32_t slices = image.slices_per_layer();
  require(view->firstLayer <= view->lastLayer && view->lastLayer < array.slices());
  require(view->firstLayer % slices == 0 && (view->lastLayer + 1) % slices == 0);
  image.first_layer = view->firstLayer / slices;
  image.layers = (view->lastLayer - view->firstLayer + 1) / slices;
  return image;
}

Image image_of(const ImageObject& object) {
  const CUDA_RESOURCE_DESC& resource = object.resource;
  const Textures& known = device().textures;
  require(resource.flags == 0);
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY)
    return view_of(*known.arrays.at(resource.res.array.hArray), object.view);
  require(object.kind == emulator::images::ObjectKind::texture);
  if (resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    return view_of(*known.mipmapped_arrays.at(resource.res.mipmap.hMipmappedArray), object.view);
  }
  require(!object.view &&
          (resource.resType == CU_RESOURCE_TYPE_LINEAR || resource.resType == CU_RESOURCE_TYPE_PITCH2D));
  return resource.resType == CU_RESOURCE_TYPE_LINEAR ? linear_image(resource) : pitched_image(resource);
}

ChannelKind kind_as_read(emulator::images::TexelFormat format, unsigned flags) {
  if ((flags & CU_TRSF_READ_AS_INTEGER) == 0 && !format.gives_floats() && format.bits < 32) {
    format.kind = format.kind == ChannelKind::signed_integer ? ChannelKind::snorm : ChannelKind::unorm;
  }
  const bool may_be_srgb = format.kind == ChannelKind::unorm && format.bits == 8;
  return may_be_srgb && (flags & CU_TRSF_SRGB) != 0 ? ChannelKind::srgb : format.kind;
}

emulator::images::Filter filter_of(CUfilter_mode mode) {
  require(mode == CU_TR_FILTER_MODE_POINT || mode == CU_TR_FILTER_MODE_LINEAR);
  return static_cast<emulator::images::Filter>(mode);
}

emulator::images::Sampler sampler_of(const CUDA_TEXTURE_DESC& texture, const Image& image) {
  constexpr unsigned known_flags = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_SRGB |
                                   CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION | CU_TRSF_SEAMLESS_CUBEMAP;
  const bool normalized = (texture.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  const bool seamless = (texture.flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0;
  require((texture.flags & ~known_flags) == 0 && (!seamless || image.shape == Shape::cube));
  if (image.shape == Shape::buffer) return {};
  if (image.levels != 0 && !normalized) {
    fail(CUDA_ERROR_INVALID_VALUE, "a texture over a mipmapped array needs normalized coordinates");
  }

  emulator::images::Sampler sampler{
      .border = std::bit_cast<emulator::images::Texel>(texture.borderColor),
      .level_bias = texture.mipmapLevelBias,
      .least_level = texture.minMipmapLevelClamp,
      .greatest_level = texture.maxMipmapLevelClamp,
      .filter = filter_of(texture.filterMode),
      .level_filter = image.levels != 0 ? filter_of(texture.mipmapFilterMode) : emulator::images::Filter::point,
      .normalized = normalized,
      .seamless = seamless,
      .anisotropic = texture.maxAnisotropy > 1};
  for (std::uint32_t axis = 0; axis < std::max(image.axes(), 2U) && !seamless; ++axis) {
    require(static_cast<unsigned>(texture.addressMode[axis]) <= CU_TR_ADDRESS_MODE_BORDER);
    // Wrapping and mirroring need normalized coordinates.
    const auto mode = static_cast<AddressMode>(texture.addressMode[axis]);
    if (normalized || mode == AddressMode::border) sampler.address_modes[axis] = mode;
  }
  return sampler;
}

}  // namespace

std::uint64_t Textures::create(const ImageObject& object) {
  emulator::images::Object made{.kind = object.kind, .image = image_of(object)};
  const bool is_texture = object.kind == emulator::images::ObjectKind::texture;
  if (is_texture) {
    made.image.format.kind = kind_as_read(made.image.format, object.texture.flags);
    made.sampler = sampler_of(object.texture, made.image);
  }
  const std::string_view name = is_texture ? "cudaTextureObject" : "cudaSurfaceObject";
  const memory::Allocation place =
      device().regions.allocate(name, RegionKind::image, sizeof made, object.context).allocation;
  std::memcpy(place.host, &made, sizeof made);
  objects[place.address] = object;
  return place.address;
}

const ImageObject& Textures::object_at(std::uint64_t handle, emulator::images::ObjectKind kind) const {
  const auto found = objects.find(handle);
  require(found != objects.end() && found->second.kind == kind);
  return found->second;
}

void Textures::forget_all_of(const Context& context) {
  const auto forget = [&](auto& handles) {
    for (const auto& array : handles.all()) {
      if (array->context == &context) handles.remove(array.get());
    }
  };
  forget(arrays);
  forget(mipmapped_arrays);
  std::erase_if(objects, [&](const auto& entry) { return entry.second.context == &context; });
}

}  // namespace ptxemu::cuda
