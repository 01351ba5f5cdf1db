// What arithmetic needs to know about a PTX type.
#pragma once

#include <cassert>

#include "emulator/semantics/float/format.h"
#include "isa/types.h"

namespace ptxemu::emulator {

inline bool is_signed(isa::Type type) { return isa::kind_of(type) == isa::TypeKind::signed_integer; }
inline bool is_float(isa::Type type) { return isa::kind_of(type) == isa::TypeKind::floating; }

// f16 for f16x2, bf16 for bf16x2, and otherwise the type itself.
constexpr isa::Type unpacked(isa::Type type) {
  return type == isa::Type::f16x2 ? isa::Type::f16 : type == isa::Type::bf16x2 ? isa::Type::bf16 : type;
}

// The format of a floating type, or of its elements.
constexpr FloatFormat format_of_type(isa::Type type) {
  using enum isa::Type;
  // clang-format off
  switch (type) {
    case f64: return formats::f64;
    case tf32: return formats::tf32;
    case f16: case f16x2: return formats::f16;
    case bf16: case bf16x2: return formats::bf16;
    case e5m2: case e5m2x2: case e5m2x4: return formats::e5m2;
    case e4m3: case e4m3x2: case e4m3x4: return formats::e4m3;
    case e3m2: case e3m2x2: case e3m2x4: return formats::e3m2;
    case e2m3: case e2m3x2: case e2m3x4: return formats::e2m3;
    case e2m1: case e2m1x2: case e2m1x4: return formats::e2m1;
    default: assert(type == f32); return formats::f32;
  }
  // clang-format on
}

}  // namespace ptxemu::emulator
