#include "cuda/core/images/formats.h"

#include <array>

#include "cuda/core/error.h"

namespace ptxemu::cuda {
namespace {

using enum emulator::images::ChannelKind;

// Both enumerations list formats in threes: with 1, 2 and 4 channels.
template <std::size_t Count>
emulator::images::TexelFormat from_threes(const std::array<emulator::images::TexelFormat, Count>& formats,
                                          unsigned index) {
  require(index / 3 < Count);
  emulator::images::TexelFormat format = formats[index / 3];
  format.channels = 1 << index % 3;
  return format;
}

emulator::images::TexelFormat named_format(CUarray_format format, std::uint8_t channels) {
  if (format >= CU_AD_FORMAT_UNORM_INT8X1) {
    return from_threes(std::to_array<emulator::images::TexelFormat>({{unorm, 8}, {unorm, 16}, {snorm, 8}, {snorm, 16}}),
                       format - CU_AD_FORMAT_UNORM_INT8X1);
  }
  if (format >= CU_AD_FORMAT_BC1_UNORM) fail_unimplemented("a block-compressed or video format");
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8: return {unsigned_integer, 8, channels};
    case CU_AD_FORMAT_UNSIGNED_INT16: return {unsigned_integer, 16, channels};
    case CU_AD_FORMAT_UNSIGNED_INT32: return {unsigned_integer, 32, channels};
    case CU_AD_FORMAT_SIGNED_INT8: return {signed_integer, 8, channels};
    case CU_AD_FORMAT_SIGNED_INT16: return {signed_integer, 16, channels};
    case CU_AD_FORMAT_SIGNED_INT32: return {signed_integer, 32, channels};
    case CU_AD_FORMAT_HALF: return {floating, 16, channels};
    case CU_AD_FORMAT_FLOAT: return {floating, 32, channels};
    case CU_AD_FORMAT_UNORM_INT_101010_2: return {unorm, emulator::images::TexelFormat::packed_bits, channels};
    default: throw Error(CUDA_ERROR_INVALID_VALUE);
  }
}

}  // namespace

emulator::images::TexelFormat texel_format(CUarray_format format, unsigned channels) {
  const emulator::images::TexelFormat found = named_format(format, static_cast<std::uint8_t>(channels));
  require(found.channels == channels && found.is_valid());
  return found;
}

emulator::images::TexelFormat texel_format(CUresourceViewFormat format) {
  if (format >= CU_RES_VIEW_FORMAT_UNSIGNED_BC1 && format <= CU_RES_VIEW_FORMAT_UNSIGNED_BC7) {
    fail_unimplemented("a block-compressed view");
  }
  // clang-format off
  constexpr auto formats = std::to_array<emulator::images::TexelFormat>({
      {unsigned_integer, 8}, {signed_integer, 8}, {unsigned_integer, 16}, {signed_integer, 16},
      {unsigned_integer, 32}, {signed_integer, 32}, {floating, 16}, {floating, 32}});
  // clang-format on
  return from_threes(formats, format - CU_RES_VIEW_FORMAT_UINT_1X8);
}

}  // namespace ptxemu::cuda
