// Integer arithmetic.
#include "emulator/semantics/integer.h"

#include <array>
#include <bit>

#include "emulator/instructions/arithmetic/by_type.h"
#include "emulator/instructions/arithmetic/common.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/fast_paths.h"

namespace ptxemu::emulator {
namespace {

using std::int16_t, std::int32_t, std::int64_t, std::uint16_t, std::uint32_t, std::uint64_t;

using Addends = Types<Two<uint16_t>, uint16_t, uint32_t, WordPair>;
using Ordered = Types<Two<int16_t>, Two<uint16_t>, int16_t, uint16_t, int32_t, uint32_t, SignedWordPair, WordPair>;
using Widenable = Types<int16_t, uint16_t, int32_t, uint32_t>;
using HostIntegers = Types<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>;

// Takes .sat too.
Operation addition(Lowering& lowering, isa::Type type) {
  if (lowering.take("sat")) return lowering.vectorized<integer::add_sat>(Primitive::add_sat);
  return vectorized_for<Addends>(lowering, Primitive::add, type, []<class T>() { return &integer::add<T>; });
}

void decode_add(Lowering& lowering) {
  const isa::Type type = lowering.take_type();
  lowering.emit(addition(lowering, type));
  if (!lowering.instruction().mnemonic.has("sat")) lowering.add_fast_path(fast_path::add(type));
}

void decode_sub(Lowering& lowering) {
  const isa::Type type = lowering.take_type();
  if (lowering.take("sat")) return lowering.emit(lowering.vectorized<integer::sub_sat>(Primitive::sub_sat));
  lowering.emit(vectorized_for<Addends>(lowering, Primitive::sub, type, []<class T>() { return &integer::sub<T>; }));
  lowering.add_fast_path(fast_path::sub(type));
}

// Emits mul.wide as a shift if the factor is a constant power of two. Returns whether it did.
bool emit_wide_shift(Lowering& lowering, isa::Type type) {
  const uint64_t factor = immediate(lowering, 2).value_or(0);
  if (isa::bits_of(type) != 32 || factor < 2 || factor > 1U << 30 || !std::has_single_bit(factor)) return false;
  const auto pick = []<class T>() { return &integer::mul_wide_by_power<T>; };
  const uint32_t exponent = std::countr_zero(factor);
  lowering.emit(vectorized_for<WordIntegers>(lowering, Primitive::mul_wide_by_power, type, pick), {lowering.result(0)},
                {lowering.source(1)}, Settings(exponent));
  lowering.add_fast_path(fast_path::mul_wide_by_power(type));
  return true;
}

Operation high_product(const Lowering& lowering, isa::Type type) {
  return vectorized_for<HostIntegers>(lowering, Primitive::mul_hi, type, []<class T>() { return &integer::mul_hi<T>; });
}

void decode_mul(Lowering& lowering) {
  const isa::Type type = lowering.take_type();
  if (lowering.take("lo")) {
    lowering.emit(
        vectorized_for<Widths>(lowering, Primitive::mul_lo, type, []<class T>() { return &integer::mul_lo<T>; }));
    return lowering.add_fast_path(fast_path::mul_lo(type));
  }
  if (lowering.take("hi")) return lowering.emit(high_product(lowering, type));
  if (!lowering.take("wide")) lowering.unsupported();
  if (emit_wide_shift(lowering, type)) return;
  lowering.emit(
      vectorized_for<Widenable>(lowering, Primitive::mul_wide, type, []<class T>() { return &integer::mul_wide<T>; }));
  lowering.add_fast_path(fast_path::mul_wide(type));
}

void emit_product_and_sum(Lowering& lowering, const Operation& multiplication, isa::Type type) {
  const Slot product = compute(lowering, multiplication, {lowering.source(1), lowering.source(2)}, isa::words_of(type));
  lowering.emit(addition(lowering, type), {lowering.result(0)}, {product, lowering.source(3)});
}

void decode_mad(Lowering& lowering) {
  const isa::Type type = lowering.take_type();
  if (lowering.take("lo")) {
    lowering.emit(
        vectorized_for<Widths>(lowering, Primitive::mad_lo, type, []<class T>() { return &integer::mad_lo<T>; }));
    return lowering.add_fast_path(fast_path::mad_lo(type));
  }
  if (lowering.take("wide")) {
    lowering.emit(vectorized_for<Widenable>(lowering, Primitive::mad_wide, type,
                                            []<class T>() { return &integer::mad_wide<T>; }));
    return lowering.add_fast_path(fast_path::mad_wide(type));
  }
  if (!lowering.take("hi")) lowering.unsupported();
  emit_product_and_sum(lowering, high_product(lowering, type), type);
}

Operation product_of_24_bits(Lowering& lowering, isa::Type type) {
  if (lowering.take("hi")) {
    return vectorized_for<WordIntegers>(lowering, Primitive::mul24_hi, type,
                                        []<class T>() { return &integer::mul24_hi<T>; });
  }
  if (!lowering.take("lo")) lowering.unsupported();
  return vectorized_for<WordIntegers>(lowering, Primitive::mul24_lo, type,
                                      []<class T>() { return &integer::mul24_lo<T>; });
}

void decode_mul24(Lowering& lowering) { lowering.emit(product_of_24_bits(lowering, lowering.take_type())); }

void decode_mad24(Lowering& lowering) {
  const isa::Type type = lowering.take_type();
  emit_product_and_sum(lowering, product_of_24_bits(lowering, type), type);
}

void decode_sad(Lowering& lowering) {
  lowering.emit(
      scalar_for<Integers>(lowering, Primitive::sad, lowering.take_type(), []<class T>() { return &integer::sad<T>; }));
}

template <class Pick>
void emit_division(Lowering& lowering, Primitive primitive, Pick pick) {
  const isa::Type type = lowering.take_type();
  lowering.emit(isa::bits_of(type) == 32
                    ? vectorized_for<WordIntegers>(lowering, primitive, type, pick)
                    : scalar_for<Types<int16_t, uint16_t, int64_t, uint64_t>>(lowering, primitive, type, pick));
}

void decode_div(Lowering& lowering) {
  emit_division(lowering, Primitive::div, []<class T>() { return &integer::div<T>; });
}

void decode_rem(Lowering& lowering) {
  emit_division(lowering, Primitive::rem, []<class T>() { return &integer::rem<T>; });
}

void decode_abs(Lowering& lowering) {
  emit_by_type<Types<int16_t, int32_t, SignedWordPair>>(lowering, Primitive::abs,
                                                        []<class T>() { return &integer::abs<T>; });
}

void decode_neg(Lowering& lowering) {
  emit_by_type<Widths>(lowering, Primitive::neg, []<class T>() { return &integer::neg<T>; });
}

template <class Pick>
void emit_extreme(Lowering& lowering, Primitive primitive, Pick pick) {
  const isa::Type type = lowering.take_type();
  lowering.emit(vectorized_for<Ordered>(lowering, primitive, type, pick));
  if (!lowering.take("relu")) return;
  const auto relu = []<class T>() { return &integer::relu<T>; };
  const Slot result = lowering.result(0);
  lowering.emit(vectorized_for<Types<Two<int16_t>, int32_t>>(lowering, Primitive::relu, type, relu), {result},
                {result});
}

void decode_min(Lowering& lowering) {
  emit_extreme(lowering, Primitive::min, []<class T>() { return &integer::min<T>; });
}

void decode_max(Lowering& lowering) {
  emit_extreme(lowering, Primitive::max, []<class T>() { return &integer::max<T>; });
}

void decode_dp4a(Lowering& lowering) {
  if (is_signed(lowering.take_type())) {
    emit_by_type<WordIntegers>(lowering, Primitive::dp4a, []<class B>() { return &integer::dp4a<int32_t, B>; });
  } else {
    emit_by_type<WordIntegers>(lowering, Primitive::dp4a, []<class B>() { return &integer::dp4a<uint32_t, B>; });
  }
}

void decode_dp2a(Lowering& lowering) {
  const Settings first_byte(lowering.take_choice<uint32_t>({{"lo", 0}, {"hi", 2}}).value_or(0));
  if (is_signed(lowering.take_type())) {
    emit_by_type<WordIntegers>(
        lowering, Primitive::dp2a, []<class B>() { return &integer::dp2a<int32_t, B>; }, first_byte);
  } else {
    emit_by_type<WordIntegers>(
        lowering, Primitive::dp2a, []<class B>() { return &integer::dp2a<uint32_t, B>; }, first_byte);
  }
}

// Carry chains.

using ChainWords = Types<uint32_t, WordPair>;

// An instruction that starts a chain uses a constant carry instead of the thread's flag.
enum class Start : std::uint8_t { no, with_clear_flag, with_set_flag };

void emit_link(Lowering& lowering, const Operation& operation, Slots sources, Start start) {
  sources.push_back(start == Start::no ? lowering.carry() : lowering.constant_predicate(start == Start::with_set_flag));
  const Slot flag = lowering.take("cc") ? lowering.carry() : lowering.temporary_predicate();
  lowering.emit(operation, {lowering.result(0), flag}, sources);
}

Operation carrying_addition(const Lowering& lowering, isa::Type type) {
  return vectorized_for<ChainWords>(lowering, Primitive::addc, type, []<class T>() { return &integer::addc<T>; });
}

template <Start Starts>
void decode_addc(Lowering& lowering) {
  const Operation operation = carrying_addition(lowering, lowering.take_type());
  emit_link(lowering, operation, {lowering.source(1), lowering.source(2)}, Starts);
}

template <Start Starts>
void decode_subc(Lowering& lowering) {
  const auto pick = []<class T>() { return &integer::subc<T>; };
  const Operation operation = vectorized_for<ChainWords>(lowering, Primitive::subc, lowering.take_type(), pick);
  emit_link(lowering, operation, {lowering.source(1), lowering.source(2)}, Starts);
}

template <Start Starts>
void decode_madc(Lowering& lowering) {
  const isa::Type type = lowering.take_type();
  const Slot a = lowering.source(1);
  const Slot b = lowering.source(2);
  const Slot c = lowering.source(3);
  if (lowering.take("hi")) {
    const Slot product = compute(lowering, high_product(lowering, type), {a, b}, isa::words_of(type));
    return emit_link(lowering, carrying_addition(lowering, type), {product, c}, Starts);
  }
  lowering.take("lo");
  const auto pick = []<class T>() { return &integer::madc_lo<T>; };
  emit_link(lowering, vectorized_for<ChainWords>(lowering, Primitive::madc_lo, type, pick), {a, b, c}, Starts);
}

}  // namespace

Decoders integer_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::add, decode_add, on_integers},
      {Opcode::sub, decode_sub, on_integers},
      {Opcode::mul, decode_mul, on_integers},
      {Opcode::mad, decode_mad, on_integers},
      {Opcode::mul24, decode_mul24},
      {Opcode::mad24, decode_mad24},
      {Opcode::sad, decode_sad},
      {Opcode::div, decode_div, on_integers},
      {Opcode::rem, decode_rem},
      {Opcode::abs, decode_abs, on_integers},
      {Opcode::neg, decode_neg, on_integers},
      {Opcode::min, decode_min, on_integers},
      {Opcode::max, decode_max, on_integers},
      {Opcode::dp4a, decode_dp4a},
      {Opcode::dp2a, decode_dp2a},
  });
  return decoders;
}

Decoders carry_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::add, decode_addc<Start::with_clear_flag>, sets_carry},
      {Opcode::sub, decode_subc<Start::with_set_flag>, sets_carry},
      {Opcode::mad, decode_madc<Start::with_clear_flag>, sets_carry},
      {Opcode::addc, decode_addc<Start::no>},
      {Opcode::subc, decode_subc<Start::no>},
      {Opcode::madc, decode_madc<Start::no>},
  });
  return decoders;
}

}  // namespace ptxemu::emulator
