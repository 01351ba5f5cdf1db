// The video instructions: arithmetic on chosen bytes and halves of words.
#pragma once

#include <array>
#include <cstdint>

#include "emulator/semantics/bitwise.h"
#include "emulator/semantics/comparison.h"

namespace ptxemu::emulator::video {

enum class Operation : std::uint8_t { add, sub, average, absolute_difference, min, max, shl, shr, compare };

// The first operation, on a part of a and a part of b.
struct Primary {
  Operation operation = Operation::add;
  Comparison comparison = Comparison::eq;
  bitwise::Excess excess = bitwise::Excess::clamp;
  bool saturates = false;
};

// A byte, a half or the whole of a word; `index` is in units of `width`. In a SIMD instruction, a source's indices
// continue from a into b.
struct Part {
  std::uint8_t width = 32;
  std::uint8_t index = 0;
  bool is_signed = false;
};

struct Scalar {
  enum class Secondary : std::uint8_t { merge, add, min, max };

  Primary primary;
  Secondary secondary = Secondary::merge;
  Part d, a, b;
};

struct Mad {
  Part a, b;
  bool negates_product = false;
  bool negates_c = false;
  bool plus_one = false;
  bool saturates = false;
  std::uint8_t shift = 0;
};

struct Simd {
  Primary primary;
  bool accumulates = false;
  // A bit for each part of the result that is computed. The others come from c.
  std::uint8_t mask = 0;
  Part d, a, b;
  // For each part of the result, the index of its sources.
  std::array<std::uint8_t, 4> a_indices{}, b_indices{};
};

std::uint32_t scalar(const Scalar& form, std::uint32_t a, std::uint32_t b, std::uint32_t c);
std::uint32_t mad(const Mad& form, std::uint32_t a, std::uint32_t b, std::uint32_t c);
std::uint32_t simd(const Simd& form, std::uint32_t a, std::uint32_t b, std::uint32_t c);

}  // namespace ptxemu::emulator::video
