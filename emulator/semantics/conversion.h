// The general cvt of one value between any two types, except from float to integer, which is in floating.h.
#pragma once

#include <cstdint>

#include "emulator/semantics/float/format.h"
#include "isa/types.h"

namespace ptxemu::emulator {

// A result that is an integer is always clamped to its type's range.
struct Conversion {
  // A packed type stands for its element.
  isa::Type to = isa::Type::f32;
  isa::Type from = isa::Type::f32;
  Rounding rounding = Rounding::nearest_even;
  bool to_integral = false;  // .rni, .rzi, .rmi or .rpi
  bool relu = false;
  bool satfinite = false;
  bool flushes = false;  // flush a subnormal result
  // Which element of a packed result this is, from the low end.
  std::uint8_t element = 0;
};

// Bits above the source's are ignored. `extra` is the instruction's whole operand of random bits, or of scale factors.
std::uint64_t convert(const Conversion& conversion, std::uint64_t a, std::uint32_t extra);

// cvt.pack, to two integers of type `to`.
std::uint32_t pack_saturated(const isa::Type& to, std::int32_t a, std::int32_t b, std::uint32_t c);

}  // namespace ptxemu::emulator
