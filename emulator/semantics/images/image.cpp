#include "emulator/semantics/images/image.h"

#include <algorithm>

#include "isa/types.h"

namespace ptxemu::emulator::images {

std::uint32_t Image::first_slice_of(std::uint32_t layer) const {
  return (first_layer + std::min(layer, std::max(layers, 1U) - 1)) * slices_per_layer();
}

Level Image::level(std::uint32_t index) const {
  Level found{address, extent, format.size()};
  while (true) {
    found.pitch = pitch != 0 ? pitch : isa::round_up(std::uint64_t{found.extent[0]} * found.texel_size, sizeof(Texel));
    if (index-- == 0) return found;
    found.address += found.slice_pitch() * found.extent[2] * stored_layers * slices_per_layer();
    for (std::uint32_t& length : found.extent) length = std::max(length / 2, 1U);
  }
}

bool Object::is_valid() const {
  const auto is_known = [](AddressMode mode) { return mode <= AddressMode::border; };
  const bool is_cube = image.shape == Shape::cube && image.extent[0] == image.extent[1];
  return (sampler.seamless == 0 || is_cube) && image.format.is_valid() && image.shape <= Shape::cube &&
         image.levels <= Image::most_levels && std::ranges::count(image.extent, 0U) == 0 &&
         (image.address | image.pitch) % sizeof(Texel) == 0 && std::ranges::all_of(sampler.address_modes, is_known) &&
         std::max(sampler.filter, sampler.level_filter) <= Filter::linear;
}

}  // namespace ptxemu::emulator::images
