#include "emulator/semantics/images/texel.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "emulator/semantics/float/half.h"
#include "emulator/semantics/float/soft_float.h"

namespace ptxemu::emulator::images {
namespace {

constexpr std::uint32_t alpha = 3;

float as_float(std::uint32_t word) { return std::bit_cast<float>(word); }
std::uint32_t as_word(double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); }

// Where a channel lies in a texel's bits.
struct ChannelField {
  ChannelField(TexelFormat format, std::uint32_t channel)
      : word(channel * format.bits / 32),
        shift(channel * format.bits % 32),
        bits(std::min<std::uint32_t>(format.bits, 32 - shift)) {}

  std::uint32_t largest() const { return ~0U >> (32 - bits); }
  std::int32_t largest_signed() const { return static_cast<std::int32_t>(largest() >> 1); }
  std::int32_t extend_sign(std::uint32_t value) const {
    return static_cast<std::int32_t>(value << (32 - bits)) >> (32 - bits);
  }

  std::uint32_t word;
  std::uint32_t shift;
  std::uint32_t bits;
};

double srgb_to_linear(double value) {
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

std::uint32_t truncated_to_half(std::uint32_t word) {
  if (std::isnan(as_float(word))) return (word >> 16 & 0xfc00) | std::max(word >> 13 & 0x3ff, 1U);
  return static_cast<std::uint32_t>(
      soft::pack(formats::f16, soft::unpack(formats::f32, word), {Rounding::toward_zero}));
}

// NaN becomes 0.
double saturate(ChannelKind kind, std::uint32_t word) {
  const float value = as_float(word);
  return std::isnan(value) ? 0 : std::clamp(value, kind == ChannelKind::snorm ? -1.0F : 0.0F, 1.0F);
}

// A GPU's cheap conversion keeps four more bits than the channel has, and rounds ties down.
std::uint32_t rough_unorm(const ChannelField& field, std::uint32_t word) {
  const double scale = 16.0 * (field.largest() + 1);
  return static_cast<std::uint32_t>(
      std::ceil(std::floor(saturate(ChannelKind::unorm, word) * scale) / scale * field.largest() - 0.5));
}

std::uint32_t rounded_away(FloatFormat format, double value) {
  const soft::Number exact = soft::unpack(formats::f64, std::bit_cast<std::uint64_t>(value));
  return static_cast<std::uint32_t>(soft::pack(format, exact, {Rounding::nearest_away}));
}

std::uint32_t unpack_channel(ChannelKind kind, const ChannelField& field, std::uint32_t value) {
  switch (kind) {
    case ChannelKind::unsigned_integer: return value;
    case ChannelKind::signed_integer: return field.extend_sign(value);
    case ChannelKind::floating: return field.bits == 32 ? value : as_word(widen(static_cast<Half>(value)));
    case ChannelKind::unorm: return as_word(1.0 * value / field.largest());
    case ChannelKind::snorm: return as_word(std::max(1.0 * field.extend_sign(value) / field.largest_signed(), -1.0));
    default: return as_word(srgb_to_linear(1.0 * value / field.largest()));
  }
}

std::uint32_t pack_channel(ChannelKind kind, const ChannelField& field, std::uint32_t value) {
  switch (kind) {
    case ChannelKind::unsigned_integer: return std::min(value, field.largest());
    case ChannelKind::signed_integer:
      return std::clamp(static_cast<std::int32_t>(value), -field.largest_signed() - 1, field.largest_signed());
    case ChannelKind::floating: return field.bits == 32 ? value : truncated_to_half(value);
    case ChannelKind::snorm: return std::lrint(saturate(kind, value) * field.largest_signed());
    default:
      return field.bits == TexelFormat::packed_bits ? rough_unorm(field, value)
                                                    : std::lrint(saturate(kind, value) * field.largest());
  }
}

}  // namespace

bool TexelFormat::is_valid() const {
  if (bits == packed_bits) return kind == ChannelKind::unorm && channels == 4;
  if (channels != 1 && channels != 2 && channels != 4) return false;
  switch (kind) {
    case ChannelKind::unsigned_integer:
    case ChannelKind::signed_integer: return bits == 8 || bits == 16 || bits == 32;
    case ChannelKind::floating: return bits == 16 || bits == 32;
    case ChannelKind::unorm:
    case ChannelKind::snorm: return bits == 8 || bits == 16;
    default: return kind == ChannelKind::srgb && bits == 8;
  }
}

Texel unpack(TexelFormat format, const TexelBits& bits) {
  Texel texel{};
  for (std::uint32_t channel = 0; channel < format.channels; ++channel) {
    const ChannelField field(format, channel);
    const ChannelKind kind = format.kind == ChannelKind::srgb && channel == alpha ? ChannelKind::unorm : format.kind;
    texel[channel] = unpack_channel(kind, field, bits[field.word] >> field.shift & field.largest());
  }
  return texel;
}

TexelBits pack(TexelFormat format, const Texel& texel) {
  TexelBits bits{};
  for (std::uint32_t channel = 0; channel < format.channels; ++channel) {
    const ChannelField field(format, channel);
    bits[field.word] |= (pack_channel(format.kind, field, texel[channel]) & field.largest()) << field.shift;
  }
  return bits;
}

Texel as_border(TexelFormat format, const Texel& colour) {
  TexelBits bits{};
  for (std::uint32_t channel = 0; channel < format.channels; ++channel) {
    const ChannelField field(format, channel);
    const bool is_unorm = format.kind == ChannelKind::unorm || format.kind == ChannelKind::srgb;
    const std::uint32_t value = is_unorm                ? rough_unorm(field, colour[channel])
                                : format.gives_floats() ? pack_channel(format.kind, field, colour[channel])
                                                        : colour[channel];
    bits[field.word] |= (value & field.largest()) << field.shift;
  }
  if (format.kind == ChannelKind::srgb) format.kind = ChannelKind::unorm;  // the colour is linear already
  return unpack(format, bits);
}

Blend::Blend(TexelFormat format) : gives_halves_(format.kind == ChannelKind::floating && format.bits == 16) {
  if (format.kind == ChannelKind::unorm) unit_ = 0xffff;
  if (format.kind == ChannelKind::snorm) unit_ = 0x7fff;
}

void Blend::add(const Texel& texel, double weight) {
  for (std::size_t channel = 0; channel < sums_.size(); ++channel) {
    const double value = as_float(texel[channel]);
    sums_[channel] += weight * (unit_ == 0 ? value : std::rint(value * unit_));
  }
}

Texel Blend::result() const {
  Texel texel;
  std::ranges::transform(sums_, texel.begin(), [&](double sum) {
    if (unit_ != 0) return as_word(std::floor(sum + 0.5) / unit_);
    if (gives_halves_ && !std::isnan(sum)) return as_word(widen(static_cast<Half>(rounded_away(formats::f16, sum))));
    return rounded_away(formats::f32, sum);
  });
  return texel;
}

Texel as_filtered(TexelFormat format, const Texel& texel) {
  if (format.kind != ChannelKind::unorm && format.kind != ChannelKind::snorm) return texel;
  Blend blend(format);
  blend.add(texel, 1);
  return blend.result();
}

}  // namespace ptxemu::emulator::images
