#include "memory/element.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <cmath>
#include <map>

#include "isa/numbered_name.h"
#include "support/diagnostic.h"
#include "support/spelling.h"

namespace ptxemu::memory {
namespace {

using isa::Type;
using isa::TypeKind;

// Past this, a number written with a point or an exponent may already have lost digits.
constexpr long double largest_exact_real = 0x1p53L - 1;

template <class T, class... Base>
std::optional<T> parse_whole(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::uint64_t mask_of(Type type) { return ~std::uint64_t{0} >> (64 - bits_of(type)); }

// The layout of f16 or bf16.
struct HalfFormat {
  explicit HalfFormat(Type type)
      : fraction_bits(precision_of(type) - 1),
        least_exponent(2 - (1 << (14 - fraction_bits))),
        infinity(0x7fffU >> fraction_bits << fraction_bits) {}

  static constexpr std::uint64_t sign = 0x8000;
  int fraction_bits;
  int least_exponent;  // of a normal number
  std::uint64_t infinity;
};

std::uint64_t round_to_half(HalfFormat format, long double value) {
  const std::uint64_t sign = std::signbit(value) ? HalfFormat::sign : 0;
  if (std::isnan(value)) return sign | format.infinity | 1U << (format.fraction_bits - 1);
  if (std::isinf(value)) return sign | format.infinity;
  const int exponent = std::max(std::ilogb(value), format.least_exponent);
  const auto significand = std::llrint(std::ldexp(std::abs(value), format.fraction_bits - exponent));
  // The hidden bit, and a carry out of the fraction, both add to the exponent's field.
  const std::uint64_t field = static_cast<std::uint64_t>(exponent - format.least_exponent) << format.fraction_bits;
  return sign | std::min<std::uint64_t>(field + significand, format.infinity);
}

long double magnitude_of_half(HalfFormat format, std::uint64_t magnitude) {
  if (magnitude > format.infinity) return std::numeric_limits<long double>::quiet_NaN();
  if (magnitude == format.infinity) return std::numeric_limits<long double>::infinity();
  const int scale = std::max(static_cast<int>(magnitude >> format.fraction_bits), 1) - 1;
  const std::uint64_t significand = magnitude - (static_cast<std::uint64_t>(scale) << format.fraction_bits);
  return std::ldexp(static_cast<long double>(significand), format.least_exponent + scale - format.fraction_bits);
}

std::string text_of(Number number) {
  switch (number.form) {
    case Number::Form::bits: return fmt::format("{:#x}", static_cast<std::uint64_t>(number.value));
    case Number::Form::integer: return fmt::format("{:.0f}", number.value);
    default: return fmt::format("{}", static_cast<double>(number.value));
  }
}

[[noreturn]] void does_not_fit(Type type, Number number, std::string hint) {
  throw support::Error(support::ErrorKind::invalid_data,
                       fmt::format("{} does not fit {}", text_of(number), name_of(type)), std::move(hint));
}

std::uint64_t encode_integer(Type type, Number number) {
  const bool is_signed = kind_of(type) == TypeKind::signed_integer;
  const auto most = static_cast<long double>(mask_of(type) >> (is_signed ? 1 : 0));
  const long double least = is_signed ? -most - 1 : 0;
  const long double value = number.value;
  if (value != std::trunc(value) || value < least || value > most) {
    does_not_fit(type, number, fmt::format("it holds the whole numbers from {:.0f} to {:.0f}", least, most));
  }
  if (number.form == Number::Form::real && std::abs(value) > largest_exact_real) {
    does_not_fit(type, number, "write a number this large with all its digits, and no point or exponent");
  }
  const auto magnitude = static_cast<std::uint64_t>(std::abs(value));
  return (value < 0 ? -magnitude : magnitude) & mask_of(type);
}

// Translates the name of a type of C, NumPy, LLVM or PTX into ours.
std::string in_our_terms(std::string_view name) {
  static const std::map<std::string_view, std::string_view> of_c = {
      {"float", "f32"}, {"double", "f64"}, {"half", "f16"}, {"int", "s32"}, {"unsigned", "u32"}, {"uint", "u32"},
      {"short", "s16"}, {"long", "s64"},   {"char", "s8"},  {"bool", "u8"}, {"byte", "u8"},      {"size", "u64"}};
  static const std::map<std::string_view, std::string_view> kinds = {
      {"float", "f"}, {"fp", "f"}, {"bfloat", "bf"}, {"int", "s"}, {"i", "s"}, {"uint", "u"}, {"b", "u"}};
  std::string text = boost::to_lower_copy(std::string(name.substr(name.starts_with('.') ? 1 : 0)));
  if (text.ends_with("_t")) text.resize(text.size() - 2);
  if (const auto found = of_c.find(text); found != of_c.end()) return std::string(found->second);
  const auto split = isa::split_number(text);
  return split && kinds.contains(split->prefix) ? fmt::format("{}{}", kinds.at(split->prefix), split->number) : text;
}

}  // namespace

std::optional<Number> parse_number(std::string_view text) {
  const auto number = [](Number::Form form, auto value) -> std::optional<Number> {
    if (!value) return std::nullopt;
    return Number{form, static_cast<long double>(*value)};
  };
  if (text.starts_with("0x")) return number(Number::Form::bits, parse_whole<std::uint64_t>(text.substr(2), 16));
  if (text == "-0") return Number{.value = -0.0L};
  if (auto natural = number(Number::Form::integer, parse_whole<std::uint64_t>(text))) return natural;
  if (auto negative = number(Number::Form::integer, parse_whole<std::int64_t>(text))) return negative;
  return number(Number::Form::real, parse_whole<double>(text));
}

const std::vector<std::string>& element_type_names() {
  static const std::vector<std::string> names = {"u8",  "u16", "u32", "u64",  "s8",  "s16",
                                                 "s32", "s64", "f16", "bf16", "f32", "f64"};
  return names;
}

Type element_type_named(std::string_view name) {
  const std::vector<std::string>& names = element_type_names();
  if (std::ranges::find(names, name) != names.end()) return *isa::type_named(name);
  // One letter tells our types apart, so the nearest spelling is no better a guess than any other.
  const std::string meant = in_our_terms(name);
  const bool is_known = std::ranges::find(names, meant) != names.end();
  throw support::Error(support::ErrorKind::invalid_data, fmt::format("unknown type '{}'", name),
                       support::suggest(is_known ? meant : "", names, "types"));
}

std::uint64_t encode(Type type, Number number) {
  if (number.form == Number::Form::bits) {
    const auto bits = static_cast<std::uint64_t>(number.value);
    if (bits > mask_of(type)) does_not_fit(type, number, fmt::format("it has {} bits", bits_of(type)));
    return bits;
  }
  if (kind_of(type) != TypeKind::floating) return encode_integer(type, number);
  const std::uint64_t bits = round_to_float(type, number.value);
  if (std::isfinite(number.value) && std::isinf(decode(type, bits))) {
    does_not_fit(type, number, "if you mean infinity, write \"inf\"");
  }
  return bits;
}

std::uint64_t round_to_float(Type type, long double value) {
  if (type == Type::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (type == Type::f64) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
  return round_to_half(HalfFormat(type), value);
}

long double decode(Type type, std::uint64_t bits) {
  if (type == Type::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == Type::f64) return std::bit_cast<double>(bits);
  if (kind_of(type) == TypeKind::floating) {
    const long double magnitude = magnitude_of_half(HalfFormat(type), bits & ~HalfFormat::sign);
    return (bits & HalfFormat::sign) != 0 ? -magnitude : magnitude;
  }
  if (kind_of(type) != TypeKind::signed_integer) return static_cast<long double>(bits);
  const std::uint32_t unused = 64 - bits_of(type);
  return static_cast<long double>(static_cast<std::int64_t>(bits << unused) >> unused);
}

std::string describe_element(Type type, std::uint64_t bits) {
  const long double value = decode(type, bits);
  std::string hex = fmt::format("0x{:0{}x}", bits, bits_of(type) / 4);
  if (kind_of(type) == TypeKind::bits) return hex;
  if (kind_of(type) != TypeKind::floating) return fmt::format("{:.0f}", value);
  if (type == Type::f64) return fmt::format("{} ({})", static_cast<double>(value), hex);
  return fmt::format("{} ({})", static_cast<float>(value), hex);
}

int precision_of(Type type) {
  switch (type) {
    case Type::bf16: return 8;
    case Type::f16: return 11;
    case Type::f32: return 24;
    default: return 53;
  }
}

}  // namespace ptxemu::memory
