// PTX's types and state spaces.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ptxemu::isa {

inline constexpr std::uint32_t warp_size = 32;

// clang-format off
enum class Type : std::uint8_t {
  pred,
  b1, b8, b16, b32, b64, b128,
  u2, u4, u8, u16, u32, u64, u16x2,
  s2, s4, s8, s16, s32, s64, s16x2, s2f6x2,
  f16, f16x2, bf16, bf16x2, tf32, f32, f32x2, f64,
  e4m3, e5m2, e2m1, e2m3, e3m2, ue8m0, ue4m3,
  e4m3x2, e5m2x2, e2m1x2, e2m3x2, e3m2x2, ue8m0x2,
  e4m3x4, e5m2x4, e2m1x4, e2m3x4, e3m2x4,
  texref, samplerref, surfref,
};
// clang-format on

enum class TypeKind : std::uint8_t { predicate, bits, unsigned_integer, signed_integer, floating, opaque };

// Names have no leading dot.
std::string_view name_of(Type type);
std::optional<Type> type_named(std::string_view name);
TypeKind kind_of(Type type);
// The width of the whole value if it is packed, and of the handle if it is opaque.
std::uint32_t bits_of(Type type);
inline std::uint32_t bytes_of(Type type) { return (bits_of(type) + 7) / 8; }
// The 32-bit registers that a value occupies: none for a predicate.
inline std::uint32_t words_of(Type type) { return type == Type::pred ? 0 : (bits_of(type) + 31) / 32; }

enum class Space : std::uint8_t { generic, reg, global, constant, shared, local, param, tex };

std::string_view name_of(Space space);
// Takes a qualified name too: "shared::cta", "param::entry", "const[2]".
std::optional<Space> space_named(std::string_view name);

struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  constexpr std::uint64_t count() const { return std::uint64_t{x} * y * z; }
  // The coordinates of the element with this linear index; x varies fastest.
  constexpr Dim3 coordinates(std::uint64_t index) const {
    return {static_cast<std::uint32_t>(index % x), static_cast<std::uint32_t>(index / x % y),
            static_cast<std::uint32_t>(index / x / y)};
  }
  constexpr std::uint32_t operator[](std::uint32_t axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  bool operator==(const Dim3&) const = default;
};

// The type of each float in a value, if that is f16, bf16, f32 or f64.
constexpr std::optional<Type> float_in(Type type) {
  switch (type) {
    case Type::f16:
    case Type::f16x2: return Type::f16;
    case Type::bf16:
    case Type::bf16x2: return Type::bf16;
    case Type::tf32:
    case Type::f32:
    case Type::f32x2: return Type::f32;
    case Type::f64: return Type::f64;
    default: return std::nullopt;
  }
}

// `alignment` need not be a power of two.
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

}  // namespace ptxemu::isa
