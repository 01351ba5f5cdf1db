// cvt: a short chain of ops for each element, vectorized where the host has the conversion.
#include "emulator/semantics/conversion.h"

#include <algorithm>
#include <array>

#include "emulator/instructions/arithmetic/common.h"
#include "emulator/instructions/arithmetic/float_lowering.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/fast_paths.h"
#include "emulator/semantics/integer.h"

namespace ptxemu::emulator {
namespace {

using isa::Type;
using std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t;

using UpToWords = Types<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t>;
using HostIntegers = Types<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>;

uint32_t elements_of(Type type) {
  const std::string_view name = isa::name_of(type);
  return name.ends_with("x2") ? 2 : name.ends_with("x4") ? 4 : 1;
}

bool is_half(Type type) { return unpacked(type) == Type::f16 || unpacked(type) == Type::bf16; }
bool is_host_float(Type type) { return type == Type::f32 || type == Type::f64; }
bool is_integer(Type type) { return !is_float(type) && type != Type::s2f6x2; }

// The narrowest unsigned type that holds `type`, so that an op reads no more of a wide register than it uses.
Type unsigned_of(Type type) {
  const uint32_t bits = isa::bits_of(type);
  return bits <= 8 ? Type::u8 : bits <= 16 ? Type::u16 : bits <= 32 ? Type::u32 : Type::u64;
}

template <class Out, class In>
Out convert_words(const Conversion& conversion, In a, uint32_t extra) {
  return static_cast<Out>(convert(conversion, a, extra));
}

// A sequence of ops, each of which takes the previous result. An op is emitted only once the next is known, so that the
// last can write straight to the result register.
class Chain {
 public:
  Chain(Lowering& lowering, Slot source) : lowering_(lowering), sources_{source} {}

  void then(const Operation& operation, Settings settings = {}, const Slots& others = {}) {
    if (pending_) sources_ = {compute(lowering_, pending_->operation, sources_, 2, pending_->settings)};
    sources_.insert(sources_.end(), others.begin(), others.end());
    pending_.emplace(operation, settings);
  }
  void finish(Slot result) { lowering_.emit(pending_->operation, {result}, sources_, pending_->settings); }

 private:
  Lowering& lowering_;
  Slots sources_;
  std::optional<Computation> pending_;
};

class Converter {
 public:
  // Takes every modifier.
  explicit Converter(Lowering& lowering)
      : lowering_(lowering), written_to_(lowering.take_type()), written_from_(lowering.take_type()) {
    conversion_.to = computed_type(lowering, written_to_);
    conversion_.from = computed_type(lowering, written_from_);
    take_any_rounding();
    conversion_.relu = lowering.take("relu");
    conversion_.satfinite = lowering.take("satfinite");
    saturates_ = lowering.take("sat");
    flushes_ = lowering.take("ftz") || flushes_by_default();
    conversion_.flushes = flushes_ && conversion_.to == Type::f32 && conversion_.from == Type::f64;
    has_extra_ = lowering.take("scaled::n2::ue8m0") || conversion_.rounding == Rounding::stochastic;
  }

  void emit() {
    const Slot result = lowering_.result(0);
    const uint32_t count = elements_of(written_to_);
    if (count == 1) {
      emit_element(result, lowering_.source(1));
    } else {
      Slots converted;
      for (uint32_t i = 0; i < count; ++i) {
        conversion_.element = i;
        converted.push_back(lowering_.temporary());
        emit_element(converted.back(), source_element(i, count));
      }
      emit_fields(lowering_, result, converted, isa::bits_of(written_to_) / count);
    }
    if (isa::words_of(written_to_) == 1 && result.words > 1) {
      lowering_.emit_extension(result, is_integer(written_to_) ? written_to_ : Type::b32);
    }
  }

 private:
  void take_any_rounding() {
    using enum Rounding;
    const auto integral =
        lowering_.take_choice<Rounding>({{"rni", nearest_even}, {"rzi", toward_zero}, {"rmi", down}, {"rpi", up}});
    const auto rare = lowering_.take_choice<Rounding>({{"rna", nearest_away}, {"rs", stochastic}});
    conversion_.to_integral = integral.has_value();
    conversion_.rounding = integral.value_or(rare.value_or(take_rounding(lowering_).value_or(nearest_even)));
  }

  bool flushes_by_default() const {
    const bool wide = isa::bits_of(written_to_) == 64 || written_from_ == Type::f64;
    return lowering_.module().sm() < 20 && !(wide && lowering_.module().effective_version() <= isa::Version{1, 4});
  }

  // The first source in the text becomes the highest element.
  Slot source_element(uint32_t index, uint32_t count) {
    if (elements_of(written_from_) > 1) {
      return field_of(lowering_, lowering_.source(1), index, isa::bits_of(written_from_) / count);
    }
    return count == 4 ? lowering_.source(1, 3 - index) : lowering_.source(2 - index);
  }

  // Whether the conversion only copies whole words, with zeros for any that the source lacks.
  bool is_a_copy() const {
    const uint32_t to_bits = isa::bits_of(conversion_.to);
    const uint32_t from_bits = isa::bits_of(conversion_.from);
    if (!is_integer(conversion_.to) || !is_integer(conversion_.from) || saturates_) return false;
    return to_bits >= 32 && from_bits >= 32 && (to_bits <= from_bits || !is_signed(conversion_.from));
  }

  void emit_element(Slot result, Slot source) {
    const Type to = conversion_.to;
    const Type from = conversion_.from;
    if (is_a_copy()) {
      const auto words = static_cast<std::uint8_t>(isa::words_of(to));
      return lowering_.emit_copy(result.part(0, words),
                                 source.part(0, std::min<std::uint8_t>(words, isa::words_of(from))));
    }
    Chain chain(lowering_, source);
    if (from != written_from_) chain.then(to_f32_operation(lowering_, written_from_));
    // Contrary to the manual, sm_20 and later do not flush when converting to f16.
    const bool flushes_source = from == Type::f32 && (to != Type::f16 || lowering_.module().sm() < 20);
    // Flushing is arithmetic, so it makes a NaN canonical.
    if (flushes_ && flushes_source)
      chain.then(lowering_.vectorized<floating::flushing<floating::convert<float, float>>>(Primitive::convert_float)
                     .with(&Semantics::flushes_subnormals));

    if (is_integer(to) && is_float(from)) {
      float_to_integer(chain);
    } else if (is_integer(to) && !saturates_) {
      integer_to_integer(chain);
    } else if (const auto operation = host_conversion()) {
      chain.then(*operation);
    } else {
      general_conversion(chain);
    }

    if (flushes_ && to == Type::f32 && is_half(from)) chain.then(flush_operation(lowering_, to));
    if (saturates_ && is_float(to)) chain.then(saturate_operation(lowering_, to));
    if (to != written_to_) chain.then(from_f32_operation(lowering_, written_to_));
    chain.finish(result);
    if (from == Type::s32 && is_integer(to) && isa::bits_of(to) == 64 && !saturates_) {
      lowering_.add_fast_path(fast_path::sign_extension());
    }
  }

  Operation extension(Type type) const {
    if (isa::bits_of(type) == 32) type = Type::b32;
    using Extendable = Types<int8_t, uint8_t, int16_t, uint16_t, uint32_t, WordPair>;
    return vectorized_for<Extendable>(lowering_, Primitive::extend, type,
                                      []<class T>() { return &integer::extend<T>; });
  }

  // Extends by the source's signedness, and then keeps the low bits.
  void integer_to_integer(Chain& chain) const {
    const uint32_t to_bits = isa::bits_of(conversion_.to);
    if (to_bits <= isa::bits_of(conversion_.from)) return chain.then(extension(conversion_.to));
    if (to_bits == 64) {
      const auto pick = []<class T>() { return &integer::extend_to_pair<T>; };
      return chain.then(vectorized_for<UpToWords>(lowering_, Primitive::extend_to_pair, conversion_.from, pick));
    }
    chain.then(extension(conversion_.from));
    if (to_bits == 16) chain.then(extension(conversion_.to));
  }

  template <Rounding Mode>
  Operation to_integral(Primitive primitive, Type type) const {
    return vectorized_for<HostFloats>(lowering_, primitive, type,
                                      []<class T>() { return &floating::to_integral<Mode, T>; });
  }

  Operation to_integral(Type type) const {
    switch (conversion_.rounding) {
      case Rounding::toward_zero: return to_integral<Rounding::toward_zero>(Primitive::round_toward_zero, type);
      case Rounding::down: return to_integral<Rounding::down>(Primitive::round_down, type);
      case Rounding::up: return to_integral<Rounding::up>(Primitive::round_up, type);
      default: return to_integral<Rounding::nearest_even>(Primitive::round_to_nearest, type);
    }
  }

  void float_to_integer(Chain& chain) const {
    const Type from = is_half(conversion_.from) ? Type::f32 : conversion_.from;
    if (from != conversion_.from) chain.then(to_f32_operation(lowering_, conversion_.from));
    if (conversion_.rounding != Rounding::toward_zero) chain.then(to_integral(from));
    const auto from_f32 = []<class T>() { return &floating::truncate<T, float>; };
    const auto from_f64 = []<class T>() { return &floating::truncate<T, double>; };
    chain.then(from == Type::f32
                   ? vectorized_for<HostIntegers>(lowering_, Primitive::truncate, conversion_.to, from_f32)
                   : vectorized_for<HostIntegers>(lowering_, Primitive::truncate, conversion_.to, from_f64));
  }

  // A conversion to a float that the host has natively, if there is one.
  std::optional<Operation> host_conversion() const {
    const Type to = unpacked(conversion_.to);
    const Type from = unpacked(conversion_.from);
    if (conversion_.to_integral) return to == from && is_host_float(to) ? std::optional(to_integral(to)) : std::nullopt;
    if (to == Type::f32 && from == Type::bf16 && !flushes_)
      return lowering_.vectorized<floating::value<BFloat>>(Primitive::widen_bfloat);
    if (conversion_.rounding != Rounding::nearest_even || conversion_.relu || conversion_.satfinite ||
        conversion_.flushes)
      return std::nullopt;
    // This is a plain move, which leaves NaNs unchanged.
    if (is_host_float(to) && from == to && !flushes_) return extension(to == Type::f32 ? Type::b32 : Type::b64);
    if (is_integer(from) && to == Type::f32) {
      return vectorized_for<HostIntegers>(lowering_, Primitive::from_integer, from,
                                          []<class T>() { return &floating::from_integer<float, T>; });
    }
    if (is_integer(from) && to == Type::f64) {
      return vectorized_for<HostIntegers>(lowering_, Primitive::from_integer, from,
                                          []<class T>() { return &floating::from_integer<double, T>; });
    }
    if (to == Type::f32 && (is_half(from) || is_host_float(from))) return to_f32_operation(lowering_, from);
    if (from == Type::f32 && (is_half(to) || is_host_float(to))) return from_f32_operation(lowering_, to);
    return std::nullopt;
  }

  void general_conversion(Chain& chain) const {
    const auto to_word = []<class In>() { return &convert_words<uint32_t, In>; };
    const auto to_pair = []<class In>() { return &convert_words<uint64_t, In>; };
    using Sources = Types<uint8_t, uint16_t, uint32_t, uint64_t>;
    const Type source = unsigned_of(conversion_.from);
    constexpr uint32_t unit_scales = 0x7f7f;
    const Slot extra = has_extra_ ? lowering_.source(lowering_.operand_count() - 1) : lowering_.constant(unit_scales);
    chain.then(isa::words_of(conversion_.to) == 2 ? scalar_for<Sources>(lowering_, Primitive::convert, source, to_pair)
                                                  : scalar_for<Sources>(lowering_, Primitive::convert, source, to_word),
               Settings(conversion_), {extra});
  }

  Lowering& lowering_;
  Type written_to_;
  Type written_from_;
  Conversion conversion_;
  bool saturates_ = false;
  bool flushes_ = false;
  // Whether the last operand holds random bits or scale factors.
  bool has_extra_ = false;
};

void emit_pack(Lowering& lowering) {
  const Type to = lowering.take_type();
  lowering.take_any({"sat", "s32", "b32"});
  const Slot rest = lowering.operand_count() == 4 ? lowering.source(3) : lowering.constant(0);
  lowering.emit(Lowering::scalar<pack_saturated>(Primitive::pack_saturated), {lowering.result(0)},
                {lowering.source(1), lowering.source(2), rest}, Settings(to));
}

void decode_cvt(Lowering& lowering) {
  if (lowering.take("pack")) return emit_pack(lowering);
  Converter(lowering).emit();
}

}  // namespace

Decoders conversion_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({{Opcode::cvt, decode_cvt}});
  return decoders;
}

}  // namespace ptxemu::emulator
