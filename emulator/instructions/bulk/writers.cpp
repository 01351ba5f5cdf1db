#include "emulator/instructions/bulk/writers.h"

#include <cmath>
#include <cstring>

#include "emulator/semantics/atomic.h"
#include "emulator/semantics/bitwise.h"
#include "emulator/semantics/float/floating.h"
#include "emulator/semantics/integer.h"

namespace ptxemu::emulator {
namespace {

template <class T, T (*Update)(T, T)>
void reduce(const Transfer::Piece& piece) {
  for (std::uint32_t offset = 0; offset < piece.size; offset += sizeof(T)) {
    T old;
    T operand;
    std::memcpy(&old, piece.to + offset, sizeof(T));
    std::memcpy(&operand, piece.from + offset, sizeof(T));
    const T updated = Update(old, operand);
    std::memcpy(piece.to + offset, &updated, sizeof(T));
  }
}

template <class T>
Transfer::Writer integer_reducer(Reduction reduction) {
  using Bits = std::make_unsigned_t<T>;
  constexpr bool counts = std::same_as<T, std::uint32_t>;
  switch (reduction) {
    case Reduction::add: return &reduce<Bits, integer::add<Bits>>;
    case Reduction::min: return &reduce<T, integer::min<T>>;
    case Reduction::max: return &reduce<T, integer::max<T>>;
    case Reduction::inc: return counts ? &reduce<std::uint32_t, atomic::inc> : nullptr;
    case Reduction::dec: return counts ? &reduce<std::uint32_t, atomic::dec> : nullptr;
    case Reduction::bit_and: return &reduce<Bits, bitwise::bit_and<Bits>>;
    case Reduction::bit_or: return &reduce<Bits, bitwise::bit_or<Bits>>;
    case Reduction::bit_xor: return &reduce<Bits, bitwise::bit_xor<Bits>>;
  }
  return nullptr;
}

template <class T>
Transfer::Writer float_reducer(Reduction reduction) {
  if constexpr (sizeof(T) == 2) {
    if (reduction == Reduction::min) return &reduce<T, floating::min<T>>;
    if (reduction == Reduction::max) return &reduce<T, floating::max<T>>;
  }
  return reduction == Reduction::add ? &reduce<T, floating::add<T>> : nullptr;
}

std::uint32_t as_tf32(std::uint32_t /*old*/, std::uint32_t bits) {
  constexpr std::uint32_t last_kept = 1U << (formats::f32.fraction_bits - formats::tf32.fraction_bits);
  if (bits == floating::out_of_bounds_nan * 0x10001U) return bits;
  if (std::isnan(floating::from_bits<float>(bits))) return formats::f32.canonical_nan() & ~(last_kept - 1);
  return (bits + last_kept / 2 - ((bits & last_kept) == 0 ? 1 : 0)) & ~(last_kept - 1);
}

}  // namespace

Transfer::Writer reducer_for(Reduction reduction, TensorType type) {
  switch (type) {
    case TensorType::u32: return integer_reducer<std::uint32_t>(reduction);
    case TensorType::s32: return integer_reducer<std::int32_t>(reduction);
    case TensorType::u64: return integer_reducer<std::uint64_t>(reduction);
    case TensorType::s64: return integer_reducer<std::int64_t>(reduction);
    case TensorType::f16: return float_reducer<Half>(reduction);
    case TensorType::bf16: return float_reducer<BFloat>(reduction);
    case TensorType::f32:
    case TensorType::tf32: return float_reducer<float>(reduction);
    case TensorType::f64: return reduction == Reduction::add ? &reduce<double, atomic::add_in_global> : nullptr;
    case TensorType::f32_ftz:
    case TensorType::tf32_ftz:
      return reduction == Reduction::add ? &reduce<float, floating::flushing<floating::add<float>>> : nullptr;
    default: return nullptr;
  }
}

void round_to_tf32(const Transfer::Piece& piece) { reduce<std::uint32_t, as_tf32>(piece); }

}  // namespace ptxemu::emulator
