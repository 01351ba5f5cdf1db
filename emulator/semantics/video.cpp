// The stages of a video instruction: extract, operate, saturate, and combine with c.
#include "emulator/semantics/video.h"

#include <algorithm>
#include <cstdlib>

namespace ptxemu::emulator::video {
namespace {

std::int64_t extract(Part part, std::uint64_t bits) {
  const std::uint32_t position = part.index * part.width;
  if (part.is_signed) return bitwise::bfe(static_cast<std::int64_t>(bits), position, part.width);
  return static_cast<std::int64_t>(bitwise::bfe(bits, position, part.width));
}

std::uint32_t merge(Part part, std::int64_t value, std::uint32_t into) {
  return bitwise::bfi(static_cast<std::uint32_t>(value), into, part.index * part.width, part.width);
}

std::int64_t saturated(Part part, __int128_t value) {
  const std::int64_t values = std::int64_t{1} << part.width;
  const std::int64_t least = part.is_signed ? -values / 2 : 0;
  return static_cast<std::int64_t>(std::clamp<__int128_t>(value, least, least + values - 1));
}

std::int64_t operate(const Primary& primary, std::int64_t a, std::int64_t b) {
  const std::uint32_t count = bitwise::limited(primary.excess, static_cast<std::uint32_t>(b));
  switch (primary.operation) {
    case Operation::add: return a + b;
    case Operation::sub: return a - b;
    case Operation::average: return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Operation::absolute_difference: return std::abs(a - b);
    case Operation::min: return std::min(a, b);
    case Operation::max: return std::max(a, b);
    // The intermediate result has 34 bits.
    case Operation::shl: return bitwise::low_bits(a << count, 34);
    case Operation::shr: return a >> count;
    case Operation::compare: break;
  }
  return compare_integers(primary.comparison, a, b) ? 1 : 0;
}

std::int64_t first_result(const Primary& primary, Part d, std::int64_t a, std::int64_t b) {
  const std::int64_t value = operate(primary, a, b);
  return primary.saturates ? saturated(d, value) : value;
}

}  // namespace

std::uint32_t scalar(const Scalar& form, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  const std::int64_t value = first_result(form.primary, form.d, extract(form.a, a), extract(form.b, b));
  const std::int64_t third = extract({.is_signed = form.d.is_signed}, c);
  switch (form.secondary) {
    case Scalar::Secondary::add: return static_cast<std::uint32_t>(value + third);
    case Scalar::Secondary::min: return static_cast<std::uint32_t>(std::min(value, third));
    case Scalar::Secondary::max: return static_cast<std::uint32_t>(std::max(value, third));
    case Scalar::Secondary::merge: break;
  }
  return merge(form.d, value, c);
}

std::uint32_t mad(const Mad& form, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  const Part whole{.is_signed = form.a.is_signed || form.b.is_signed || form.negates_product || form.negates_c};
  const __int128_t product = __int128_t{extract(form.a, a)} * extract(form.b, b);
  const std::int64_t addend = extract(whole, c);
  const __int128_t sum =
      (form.negates_product ? -product : product) + (form.negates_c ? -addend : addend) + (form.plus_one ? 1 : 0);
  const __int128_t scaled = sum >> form.shift;
  return static_cast<std::uint32_t>(form.saturates ? saturated(whole, scaled) : scaled);
}

std::uint32_t simd(const Simd& form, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  const auto both = from_words<std::uint64_t>({a, b});
  const auto at = [](Part part, std::uint8_t index) { return Part{part.width, index, part.is_signed}; };
  for (std::uint8_t i = 0; i < 32 / form.d.width; ++i) {
    if ((form.mask >> i & 1) == 0) continue;
    const std::int64_t value = first_result(form.primary, form.d, extract(at(form.a, form.a_indices[i]), both),
                                            extract(at(form.b, form.b_indices[i]), both));
    c = form.accumulates ? c + static_cast<std::uint32_t>(value) : merge(at(form.d, i), value, c);
  }
  return c;
}

}  // namespace ptxemu::emulator::video
