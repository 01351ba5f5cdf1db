// The formats of texels, and the conversions between their bits in memory and the four words that a thread sees.
#pragma once

#include <array>
#include <cstdint>

namespace ptxemu::emulator::images {

// How a channel's bits are read. All but the first two give floats.
enum class ChannelKind : std::uint8_t { unsigned_integer, signed_integer, floating, unorm, snorm, srgb };

struct TexelFormat {
  // This value of `bits` means three channels of 10 bits, and a fourth of 2.
  static constexpr std::uint8_t packed_bits = 10;

  ChannelKind kind = ChannelKind::floating;
  std::uint8_t bits = 32;
  std::uint8_t channels = 1;

  bool operator==(const TexelFormat&) const = default;
  bool is_valid() const;
  std::uint32_t size() const { return bits == packed_bits ? 4 : bits / 8 * channels; }
  bool gives_floats() const { return kind >= ChannelKind::floating; }
};

// Red, green, blue and alpha, each an integer or a float.
using Texel = std::array<std::uint32_t, 4>;
// A texel as it lies in memory, in the first size() bytes.
using TexelBits = std::array<std::uint32_t, 4>;

// A channel that the format lacks is 0.
Texel unpack(TexelFormat format, const TexelBits& bits);
// A value that its channel cannot hold saturates.
TexelBits pack(TexelFormat format, const Texel& texel);
// Converts a border colour to what a texture of this format returns for it.
Texel as_border(TexelFormat format, const Texel& colour);

// A weighted sum of float texels.
class Blend {
 public:
  explicit Blend(TexelFormat format);
  void add(const Texel& texel, double weight);
  Texel result() const;

 private:
  // Normalized channels are filtered as 16-bit integers, and this is the integer for 1.0. It is 0 for other formats.
  double unit_ = 0;
  bool gives_halves_;
  std::array<double, 4> sums_{};
};

// One texel as it comes out of the filter.
Texel as_filtered(TexelFormat format, const Texel& texel);

}  // namespace ptxemu::emulator::images
