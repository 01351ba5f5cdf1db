// The constants of cuBLAS and cuBLASLt, as their reference gives them. Their headers are not needed to build.
#pragma once

#include <library_types.h>

namespace ptxemu::cuda::blas {

// NOLINTBEGIN(performance-enum-size): each is an int in the ABI

enum class Status {
  success = 0,
  not_initialized = 1,
  alloc_failed = 3,
  invalid_value = 7,
  arch_mismatch = 8,
  mapping_error = 11,
  execution_failed = 13,
  internal_error = 14,
  not_supported = 15,
  license_error = 16,
};

enum class Transpose { none, plain, conjugate };
enum class PointerMode { host, device };

enum class ComputeType {
  f16 = 64,
  f16_pedantic = 65,
  f32 = 68,
  f32_pedantic = 69,
  f64 = 70,
  f64_pedantic = 71,
  i32 = 72,
  i32_pedantic = 73,
  f32_fast_f16 = 74,
  f32_fast_bf16 = 75,
  f32_fast_tf32 = 77,
  f32_emulated = 78,
  f64_emulated = 79,
};

// NOLINTEND(performance-enum-size)

// cublasMath_t has one of these in its low bits, and flags above them.
inline constexpr int math_mode_mask = 0xf;
inline constexpr int tf32_math_mode = 3;

inline constexpr int version = 130000;

}  // namespace ptxemu::cuda::blas
