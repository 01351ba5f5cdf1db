#include "memory/comparison.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstring>

namespace ptxemu::memory {

bool is_close(isa::Type type, std::uint64_t got, std::uint64_t want, Tolerance tolerance) {
  const long double ours = decode(type, got);
  const long double theirs = decode(type, want);
  if (std::isnan(ours) || std::isnan(theirs)) return std::isnan(ours) && std::isnan(theirs);
  if (std::isinf(ours) || std::isinf(theirs)) return ours == theirs;
  return std::abs(ours - theirs) <= tolerance.absolute + tolerance.relative * std::abs(theirs);
}

boost::dynamic_bitset<> differing_elements(std::span<const std::byte> got, ArrayView want,
                                           const std::optional<Tolerance>& tolerance) {
  assert(got.size() == want.bytes.size());
  boost::dynamic_bitset<> differing(want.count());
  if (got.empty() || std::memcmp(got.data(), want.bytes.data(), got.size()) == 0) return differing;

  const ArrayView actual{want.type, got};
  const bool exact = !tolerance || isa::kind_of(want.type) == isa::TypeKind::bits;
  for (std::uint64_t index = 0; index < differing.size(); ++index) {
    if (actual[index] == want[index]) continue;
    differing[index] = exact || !is_close(want.type, actual[index], want[index], *tolerance);
  }
  return differing;
}

std::optional<std::uint64_t> ulps_between(isa::Type type, std::uint64_t a, std::uint64_t b) {
  if (isa::kind_of(type) != isa::TypeKind::floating) return std::nullopt;
  if (std::isnan(decode(type, a)) || std::isnan(decode(type, b))) return std::nullopt;
  const std::uint64_t sign = std::uint64_t{1} << (isa::bits_of(type) - 1);
  const auto rank = [&](std::uint64_t bits) { return (bits & sign) != 0 ? sign - (bits ^ sign) : sign + bits; };
  return std::max(rank(a), rank(b)) - std::min(rank(a), rank(b));
}

}  // namespace ptxemu::memory
