// A texture or surface object: where its texels lie, and how they are sampled. Its handle is its address in global
// memory.
#pragma once

#include <array>
#include <cstdint>

#include "emulator/semantics/images/texel.h"

namespace ptxemu::emulator::images {

inline constexpr std::uint32_t cube_faces = 6;

enum class Shape : std::uint8_t {
  buffer,  // linear memory, which takes only integer coordinates
  line,
  plane,
  volume,
  cube,
};

using Extent = std::array<std::uint32_t, 3>;
using Index = std::array<std::int64_t, 3>;

// One mipmap level. A slice is a layer, a cube's face, or a plane of a volume.
struct Level {
  std::uint64_t address = 0;
  Extent extent{};
  std::uint32_t texel_size = 0;
  std::uint64_t pitch = 0;

  std::uint64_t slice_pitch() const { return pitch * extent[1]; }
  std::uint64_t address_of(const Index& texel, std::uint32_t slice) const {
    return address + (slice + texel[2]) * slice_pitch() + texel[1] * pitch + texel[0] * texel_size;
  }
};

// The mipmap levels are stored one after another, each with all of the stored slices.
struct Image {
  static constexpr std::uint32_t most_levels = 32;

  std::uint64_t address = 0;
  Extent extent = {1, 1, 1};
  // 0 pads each row to the widest access, so that all rows are aligned alike.
  std::uint32_t pitch = 0;
  std::uint32_t levels = 0;  // 0 unless it is mipmapped
  std::uint32_t layers = 0;  // 0 unless it is layered; a cube is one layer
  // A view has only some of the layers that are stored.
  std::uint32_t first_layer = 0;
  std::uint32_t stored_layers = 1;
  TexelFormat format;
  Shape shape = Shape::plane;
  std::uint32_t unused = 0;

  std::uint32_t axes() const { return shape == Shape::volume ? 3 : shape >= Shape::plane ? 2 : 1; }
  std::uint32_t slices_per_layer() const { return shape == Shape::cube ? cube_faces : 1; }
  // The layer is clamped to the last one.
  std::uint32_t first_slice_of(std::uint32_t layer) const;
  // The level after the last starts at the end of the image.
  Level level(std::uint32_t index) const;
};

// Numbered as in CUDA.
enum class AddressMode : std::uint8_t { wrap, clamp, mirror, border };
enum class Filter : std::uint8_t { point, linear };

struct Sampler {
  Texel border{};
  float level_bias = 0;
  float least_level = 0;
  float greatest_level = 0;
  std::array<AddressMode, 3> address_modes = {AddressMode::clamp, AddressMode::clamp, AddressMode::clamp};
  Filter filter = Filter::point;
  Filter level_filter = Filter::point;
  // Not bool, since a bad handle can lead to any bytes.
  std::uint8_t normalized = 0;
  std::uint8_t seamless = 0;
  std::uint8_t anisotropic = 0;
  std::uint32_t unused = 0;
};

// Values that other data is unlikely to hold: "ptxe.tex" and "ptxe.sur".
enum class ObjectKind : std::uint64_t { texture = 0x7865742e65787470, surface = 0x7275732e65787470 };

struct Object {
  ObjectKind kind = ObjectKind::texture;
  Image image;
  Sampler sampler;

  // Whether the object is safe to use. A kernel can pass any address as a handle, and overwrite any object.
  bool is_valid() const;
};
static_assert(sizeof(Object) == 96, "it has no padding, whose bytes would vary");

}  // namespace ptxemu::emulator::images
