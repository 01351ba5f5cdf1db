#include "isa/types.h"

#include <algorithm>
#include <array>

namespace ptxemu::isa {
namespace {

struct TypeFacts {
  std::string_view name;
  TypeKind kind;
  std::uint32_t bits;
};

using enum TypeKind;

// In the order of the enumerators.
constexpr auto types = std::to_array<TypeFacts>({
    {"pred", predicate, 1},
    {"b1", bits, 1},
    {"b8", bits, 8},
    {"b16", bits, 16},
    {"b32", bits, 32},
    {"b64", bits, 64},
    {"b128", bits, 128},
    {"u2", unsigned_integer, 2},
    {"u4", unsigned_integer, 4},
    {"u8", unsigned_integer, 8},
    {"u16", unsigned_integer, 16},
    {"u32", unsigned_integer, 32},
    {"u64", unsigned_integer, 64},
    {"u16x2", unsigned_integer, 32},
    {"s2", signed_integer, 2},
    {"s4", signed_integer, 4},
    {"s8", signed_integer, 8},
    {"s16", signed_integer, 16},
    {"s32", signed_integer, 32},
    {"s64", signed_integer, 64},
    {"s16x2", signed_integer, 32},
    {"s2f6x2", signed_integer, 16},
    {"f16", floating, 16},
    {"f16x2", floating, 32},
    {"bf16", floating, 16},
    {"bf16x2", floating, 32},
    {"tf32", floating, 32},
    {"f32", floating, 32},
    {"f32x2", floating, 64},
    {"f64", floating, 64},
    {"e4m3", floating, 8},
    {"e5m2", floating, 8},
    {"e2m1", floating, 4},
    {"e2m3", floating, 8},
    {"e3m2", floating, 8},
    {"ue8m0", floating, 8},
    {"ue4m3", floating, 8},
    {"e4m3x2", floating, 16},
    {"e5m2x2", floating, 16},
    {"e2m1x2", floating, 8},
    {"e2m3x2", floating, 16},
    {"e3m2x2", floating, 16},
    {"ue8m0x2", floating, 16},
    {"e4m3x4", floating, 32},
    {"e5m2x4", floating, 32},
    {"e2m1x4", floating, 16},
    {"e2m3x4", floating, 32},
    {"e3m2x4", floating, 32},
    {"texref", opaque, 64},
    {"samplerref", opaque, 64},
    {"surfref", opaque, 64},
});
static_assert(types.size() == static_cast<std::size_t>(Type::surfref) + 1);

constexpr auto spaces =
    std::to_array<std::string_view>({"generic", "reg", "global", "const", "shared", "local", "param", "tex"});

const TypeFacts& facts_of(Type type) { return types[static_cast<std::size_t>(type)]; }

}  // namespace

std::string_view name_of(Type type) { return facts_of(type).name; }
TypeKind kind_of(Type type) { return facts_of(type).kind; }
std::uint32_t bits_of(Type type) { return facts_of(type).bits; }

std::optional<Type> type_named(std::string_view name) {
  const auto* found = std::ranges::find(types, name, &TypeFacts::name);
  if (found == types.end()) return std::nullopt;
  return static_cast<Type>(found - types.begin());
}

std::string_view name_of(Space space) { return spaces[static_cast<std::size_t>(space)]; }

std::optional<Space> space_named(std::string_view name) {
  // PTX has no word for the generic space.
  const auto* found = std::find(spaces.begin() + 1, spaces.end(), name.substr(0, name.find_first_of(":[")));
  if (found == spaces.end()) return std::nullopt;
  return static_cast<Space>(found - spaces.begin());
}

}  // namespace ptxemu::isa
