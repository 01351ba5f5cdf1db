// One element of an array: the types it may have, and conversions between its bits and a number.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/types.h"

namespace ptxemu::memory {

static_assert(std::numeric_limits<long double>::digits >= 64, "a long double must hold every 64-bit integer");

// A number as a user wrote it.
struct Number {
  enum class Form : std::uint8_t {
    integer,  // 12
    real,     // 1.5, 1e3, inf, nan
    bits,     // 0x3f800000
  };

  Form form = Form::integer;
  long double value = 0;
};

std::optional<Number> parse_number(std::string_view text);
// u8 to u64, s8 to s64, f16, bf16, f32 and f64.
const std::vector<std::string>& element_type_names();
// Throws support::Error if `name` is not among those.
isa::Type element_type_named(std::string_view name);

// Below, an element is the low bits of an integer, and the types b8 to b64 count as unsigned.

// Floats round to nearest even. Throws support::Error if the type cannot hold the number.
std::uint64_t encode(isa::Type type, Number number);
// The nearest value of a floating-point type, which may be infinite.
std::uint64_t round_to_float(isa::Type type, long double value);
long double decode(isa::Type type, std::uint64_t bits);
// "-7", or "1.5 (0x3fc00000)".
std::string describe_element(isa::Type type, std::uint64_t bits);

// The bits of a floating-point type's significand, the hidden one included.
int precision_of(isa::Type type);

}  // namespace ptxemu::memory
