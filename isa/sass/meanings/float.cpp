// Arithmetic and comparison in f32 and f64.
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

std::string rounded(Translation& t, std::string_view name, Type type) {
  const std::string rounding = take_rounding(t);
  return fmt::format("{}.{}{}{}.{}", name, rounding, take_flush(t), take_saturation(t), name_of(type));
}

template <Type T>
void add(Translation& t) {
  const Value result = t.result();
  // A subtraction saves the step that would change a sign. Which of two NaNs an f64 keeps depends on their order.
  const bool reversed = T == Type::f32 && !t.peek(1).minus && t.take_minus();
  const Value a = float_source(t, T);
  const bool subtracts = reversed || t.take_minus();
  const Value b = float_source(t, T);
  t.emit(rounded(t, subtracts ? "sub" : "add", T), {result, reversed ? b : a, reversed ? a : b});
}

template <Type T>
void mul(Translation& t) {
  const auto scale =
      t.take_choice<float>({{"M2", 2}, {"M4", 4}, {"M8", 8}, {"D2", 0.5}, {"D4", 0.25}, {"D8", 0.125}}, 1);
  const Value result = t.result();
  const Value a = float_source(t, T);
  const Value b = float_source(t, T);
  if (scale == 1) {
    t.emit(rounded(t, "mul", T), {result, a, b});
    return;
  }
  // The product is exact as an f64, so it is rounded only once.
  const std::string_view flush = take_flush(t);
  const std::string widen = fmt::format("cvt{}.f64.f32", flush);
  const Value product = t.compute("mul.rn.f64", {t.compute(widen, {a}), t.compute(widen, {b})});
  t.emit(fmt::format("cvt.{}{}{}.f32.f64", take_rounding(t), flush, take_saturation(t)),
         {result, t.compute("mul.rn.f64", {product, std::bit_cast<std::uint64_t>(double{scale})})});
}

template <Type T>
void fma(Translation& t) {
  t.emit(rounded(t, "fma", T), {t.result(), float_source(t, T), float_source(t, T), float_source(t, T)});
}

// Blackwell's instructions on two f32s. An operand is a pair, or one value for both.
template <const std::string_view& Name, std::size_t Count>
void on_pairs(Translation& t) {
  const std::string mnemonic = rounded(t, Name, Type::f32);
  const Value result = t.result();
  std::array<std::vector<Value>, 2> operands{{{result}, {result.word(1)}}};
  for (std::size_t i = 0; i < Count; ++i) {
    const bool is_pair = t.take_suffix("F32x2");
    const bool swapped = is_pair && t.take_suffix("LO_HI");
    t.take_suffix(is_pair ? "HI_LO" : "F32");
    const std::uint32_t kept = t.take_absolute() ? 0x7fff'ffff : ~0U;
    const std::uint32_t flipped = t.take_minus() ? 0x8000'0000 : 0;
    const Value source = t.real_source(Type::f32);
    for (const std::uint32_t word : {0, 1}) {
      const Value element = is_pair ? source.word(swapped ? 1 - word : word) : source;
      const bool is_plain = kept == ~0U && flipped == 0;
      operands[word].push_back(is_plain ? element : t.compute("lop3.b32", {element, kept, flipped, 0x6a}));
    }
  }
  for (std::vector<Value>& each : operands) t.emit(mnemonic, std::move(each));
}

constexpr std::string_view add_name = "add";
constexpr std::string_view mul_name = "mul";
constexpr std::string_view fma_name = "fma";

template <std::size_t Count>
void fmnmx(Translation& t) {
  const bool xorsign = t.take("XORSIGN");
  const std::string modifiers =
      fmt::format("{}{}{}.f32", take_flush(t), t.take_as("NAN", ".NaN"), xorsign ? ".xorsign.abs" : "");
  const Value result = t.result();
  std::vector<Value> sources(Count);
  for (Value& source : sources) {
    if (xorsign && !t.take_absolute()) Translation::unsupported(".XORSIGN is emulated only on magnitudes");
    source = float_source(t, Type::f32);
  }
  emit_extreme(t, modifiers, result, std::move(sources), t.predicate());
}

void fsel(Translation& t) {
  t.emit("selp.b32", {t.result(), float_source(t, Type::f32), float_source(t, Type::f32), t.predicate()});
}

void fset(Translation& t) {
  const std::string mnemonic = fmt::format("set.{}.{}{}.{}.f32", take_comparison(t), take_connective(t), take_flush(t),
                                           t.take("BF") ? "f32" : "u32");
  t.emit(mnemonic, {t.result(), float_source(t, Type::f32), float_source(t, Type::f32), t.predicate()});
}

// The first outcome is whether a is the one to pick, and the second whether both are NaNs.
void emit_choice_of_extreme(Translation& t, const Outcomes& outcomes, bool minimum, const Value& a, const Value& b) {
  const Value a_is_nan = t.compute("setp.nan.f64", {a, a});
  const Value b_is_nan = t.compute("setp.nan.f64", {b, b});
  const Value is_beyond = t.compute(minimum ? "setp.lt.f64" : "setp.gt.f64", {a, b});
  const Value has_the_sign = t.compute(minimum ? "setp.lt.s32" : "setp.ge.s32", {a.word(1), 0});
  const Value wins_tie = connected(t, "and", t.compute("setp.eq.f64", {a, b}), has_the_sign);
  const Value is_only_number = connected(t, "and", b_is_nan, !a_is_nan);
  const Value picks_a = connected(t, "or", connected(t, "or", is_beyond, wins_tie), is_only_number);
  outcomes.write(t, picks_a, connected(t, "and", a_is_nan, b_is_nan));
}

template <Type T>
void setp(Translation& t) {
  const std::string extreme = T == Type::f64 ? t.take_one({"MIN", "MAX"}) : "";
  Outcomes outcomes(t);
  const Value a = float_source(t, T);
  const Value b = float_source(t, T);
  outcomes.with = t.predicate();
  if (!extreme.empty()) return emit_choice_of_extreme(t, outcomes, extreme == "min", a, b);
  outcomes.compare(t, fmt::format("setp.{}{}.{}", take_comparison(t), take_flush(t), name_of(T)), a, b);
}

void fchk(Translation& t) {
  t.take("DIVIDE");
  t.emit("step.check_division.f32", {t.result(), float_source(t, Type::f32), float_source(t, Type::f32)});
}

void mufu(Translation& t) {
  const std::string function =
      t.take_one({"RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "TANH", "RCP64H", "RSQ64H"});
  const std::string name = function.starts_with("rsq") ? "rsqrt" : function.starts_with("rcp") ? "rcp" : function;
  const std::string type = t.take_one({"F16", "BF16"}, "f32");
  const Value result = t.result();

  if (function.ends_with("64h")) {
    const Value a = t.next_is(ListedOperand::Kind::real)
                        ? t.real_source(Type::f64)
                        : t.compute("mov.b64", {Value::list({0, float_source(t, Type::f32)})});
    t.emit("mov.b32", {result, t.compute(name + ".approx.ftz.f64", {a}).word(1)});
  } else if (name == "sin" || name == "cos") {
    t.emit(fmt::format("step.{}.{}", name, type), {result, float_source(t, Type::f32)});
  } else {
    const std::uint32_t part = type == "f32" ? 0 : take_part(t);
    const Value a = type == "f32" ? float_source(t, Type::f32) : shifted_down(t, t.source(), part);
    t.emit(fmt::format("{}.approx{}.{}", name, name == "tanh" || type == "f16" ? "" : ".ftz", type), {result, a});
  }
}

constexpr auto meanings = std::to_array<Meaning>({
    {"FADD UFADD", add<Type::f32>},
    {"FMUL UFMUL", mul<Type::f32>},
    {"FFMA UFFMA", fma<Type::f32>},
    {"FADD2", on_pairs<add_name, 2>},
    {"FMUL2", on_pairs<mul_name, 2>},
    {"FFMA2", on_pairs<fma_name, 3>},
    {"FMNMX UFMNMX", fmnmx<2>},
    {"FMNMX3", fmnmx<3>},
    {"FSEL UFSEL", fsel},
    {"FSET UFSET", fset},
    {"FSETP UFSETP", setp<Type::f32>},
    {"FCHK", fchk},
    {"MUFU", mufu},
    {"DADD", add<Type::f64>},
    {"DMUL", mul<Type::f64>},
    {"DFMA", fma<Type::f64>},
    {"DSETP", setp<Type::f64>},
});

}  // namespace

Meanings float_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
