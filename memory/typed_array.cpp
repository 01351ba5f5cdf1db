#include "memory/typed_array.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "support/diagnostic.h"

namespace ptxemu::memory {
namespace {

static_assert(std::endian::native == std::endian::little, "device memory is little-endian, and so must the host be");

// Output number `index` of SplitMix64.
std::uint64_t split_mix(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

template <class Generator>
void generate(isa::Type type, std::span<std::byte> bytes, Generator element) {
  const std::size_t size = isa::bytes_of(type);
  for (std::uint64_t index = 0; index < bytes.size() / size; ++index) {
    const std::uint64_t bits = element(index);
    std::memcpy(&bytes[index * size], &bits, size);
  }
}

void generate_random(isa::Type type, std::span<std::byte> bytes, std::uint64_t seed, bool both_signs) {
  const bool is_float = isa::kind_of(type) == isa::TypeKind::floating;
  const int kept = is_float ? precision_of(type) : static_cast<int>(isa::bits_of(type));
  const long double unit = std::ldexp(1.0L, -kept);
  generate(type, bytes, [&](std::uint64_t index) {
    const std::uint64_t top = split_mix(seed, index) >> (64 - kept);
    return is_float ? round_to_float(type, both_signs ? 2 * top * unit - 1 : top * unit) : top;
  });
}

[[noreturn]] void fail(std::string message) {
  throw support::Error(support::ErrorKind::invalid_data, std::move(message));
}

}  // namespace

std::uint64_t ArrayView::operator[](std::uint64_t index) const {
  const std::size_t size = isa::bytes_of(type);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * size], size);
  return bits;
}

TypedArray::TypedArray(isa::Type type, std::uint64_t count, Contents contents)
    : type_(type), count_(count), contents_(std::move(contents)) {
  if (count > largest_array / isa::bytes_of(type)) {
    fail(fmt::format("{} elements of {} exceed the limit of {} GiB for one array", count, isa::name_of(type),
                     largest_array >> 30));
  }
}

TypedArray TypedArray::of_bytes(isa::Type type, Bytes bytes) {
  auto owner = std::make_shared<const Bytes>(std::move(bytes));
  TypedArray array = borrowing(type, *owner);
  std::get<Listed>(array.contents_).owner = std::move(owner);
  return array;
}

TypedArray TypedArray::borrowing(isa::Type type, std::span<const std::byte> bytes) {
  if (bytes.size() % isa::bytes_of(type) != 0) {
    fail(fmt::format("{} bytes are not a whole number of {} elements", bytes.size(), isa::name_of(type)));
  }
  return {type, bytes.size() / isa::bytes_of(type), Listed{bytes}};
}

TypedArray TypedArray::filled(isa::Type type, std::uint64_t count, Number value) {
  return {type, count, Constant{encode(type, value)}};
}

TypedArray TypedArray::iota(isa::Type type, std::uint64_t count) { return {type, count, Iota{}}; }

TypedArray TypedArray::random(isa::Type type, std::uint64_t count, std::uint64_t seed, bool both_signs) {
  return {type, count, Random{seed, both_signs}};
}

bool TypedArray::is_all_zeros() const {
  if (const auto* listed = std::get_if<Listed>(&contents_))
    return std::ranges::all_of(listed->bytes, [](std::byte byte) { return byte == std::byte{0}; });
  const auto* constant = std::get_if<Constant>(&contents_);
  return constant != nullptr && constant->bits == 0;
}

std::optional<std::uint64_t> TypedArray::seed() const {
  const auto* random = std::get_if<Random>(&contents_);
  return random != nullptr ? std::optional(random->seed) : std::nullopt;
}

TypedArray TypedArray::with_seed(std::uint64_t seed) const {
  return random(type_, count_, seed, std::get<Random>(contents_).both_signs);
}

void TypedArray::write_to(std::span<std::byte> zeroed) const {
  if (const auto* listed = std::get_if<Listed>(&contents_)) {
    std::copy_n(listed->bytes.data(), listed->bytes.size(), zeroed.data());
  } else if (const auto* constant = std::get_if<Constant>(&contents_)) {
    if (constant->bits != 0) generate(type_, zeroed, [&](std::uint64_t) { return constant->bits; });
  } else if (const auto* random = std::get_if<Random>(&contents_)) {
    generate_random(type_, zeroed, random->seed, random->both_signs);
  } else if (isa::kind_of(type_) == isa::TypeKind::floating) {
    generate(type_, zeroed, [&](std::uint64_t index) { return round_to_float(type_, index); });
  } else {
    generate(type_, zeroed, [](std::uint64_t index) { return index; });
  }
}

Bytes TypedArray::bytes() const {
  Bytes result(size());
  write_to(result);
  return result;
}

void append_bits(Bytes& bytes, std::uint64_t bits, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) bytes.push_back(static_cast<std::byte>(bits >> (8 * i)));
}

Bytes parse_hex(std::string_view digits) {
  if (digits.size() % 2 != 0) fail(fmt::format("hex needs two digits for each byte, but has {}", digits.size()));
  Bytes bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    const char* pair = digits.data() + at;
    std::uint8_t value = 0;
    if (std::from_chars(pair, pair + 2, value, 16).ptr != pair + 2) {
      fail(fmt::format("'{}', at digit {}, is not a byte in hex", digits.substr(at, 2), at + 1));
    }
    bytes.push_back(std::byte{value});
  }
  return bytes;
}

}  // namespace ptxemu::memory
