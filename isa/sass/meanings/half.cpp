// Arithmetic and comparison on pairs of f16 or bf16.
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

constexpr std::uint32_t signs = 0x8000'8000;

std::string_view take_type(Translation& t) {
  // This only picks the unit that runs it.
  t.take("MMA");
  return t.take("BF16_V2") ? "bf16x2" : "f16x2";
}

Value pair_source(Translation& t) {
  if (t.next_is(ListedOperand::Kind::real)) {
    t.take_operand(ListedOperand::Kind::real);
    t.take_operand(ListedOperand::Kind::real);
    return t.encoded_immediate();
  }
  const bool minus = t.take_minus();
  const bool absolute = t.take_absolute();
  const std::uint32_t selector = t.take_suffix("H0_H0") ? 0x1010 : t.take_suffix("H1_H1") ? 0x3232 : 0;
  const bool is_f32 = t.take_suffix("F32");
  Value value = t.source();
  if (value.is(0)) return minus ? signs : 0;
  if (is_f32) value = t.compute("cvt.rz.f16x2.f32", {value, value});
  if (selector != 0) value = t.compute("prmt.b32", {value, 0, selector});
  if (absolute) value = t.compute("and.b32", {value, ~signs});
  return minus ? t.compute("xor.b32", {value, signs}) : value;
}

// One half of the next operand, as an f32.
Value widened_source(Translation& t, std::string_view type) {
  const bool is_plain = !t.peek().minus && !t.peek().absolute && t.take_suffix("H0_H0");
  const Value half = is_plain ? t.source() : pair_source(t);
  if (half.is(0) || half.is(signs)) return half.bits & 0x8000'0000;
  return t.compute(fmt::format("cvt.f32.{}", type), {half});
}

void hadd2_to_f32(Translation& t) {
  const Value result = t.result();
  const Value a = widened_source(t, "f16");
  const Value b = widened_source(t, "f16");
  const std::string_view saturation = take_saturation(t);
  // Adding -0 changes nothing.
  if (saturation.empty() && (a.is(0x8000'0000) || b.is(0x8000'0000))) {
    t.emit("mov.b32", {result, a.is(0x8000'0000) ? b : a});
  } else {
    t.emit(fmt::format("add.rn{}.f32", saturation), {result, a, b});
  }
}

void emit_arithmetic(Translation& t, std::string_view name, std::size_t count) {
  const std::string_view type = take_type(t);
  const std::string modifiers =
      fmt::format("{}{}{}{}", take_flush(t), take_saturation(t), t.take_as("OOB", ".oob"), t.take_as("RELU", ".relu"));
  std::vector<Value> operands{t.result()};
  for (std::size_t i = 0; i < count; ++i) operands.push_back(pair_source(t));

  // ptxas loads a constant as -0 * 0 + c, if neither half is a NaN.
  const auto is_number = [](std::uint64_t half) { return (half & 0x7fff) <= 0x7c00; };
  const Value& c = operands.back();
  if (count == 3 && modifiers.empty() && operands[1].is(signs) && operands[2].is(0) && c.is_constant() &&
      is_number(c.bits) && is_number(c.bits >> 16)) {
    t.emit("mov.b32", {operands.front(), c});
  } else {
    t.emit(fmt::format("{}.rn{}.{}", name, modifiers, type), std::move(operands));
  }
}

void hadd2(Translation& t) { t.take("F32") ? hadd2_to_f32(t) : emit_arithmetic(t, "add", 2); }
void hmul2(Translation& t) { emit_arithmetic(t, "mul", 2); }
void hfma2(Translation& t) { emit_arithmetic(t, "fma", 3); }

void hmnmx2(Translation& t) {
  const bool xorsign = t.take("XORSIGN");
  const std::string modifiers =
      fmt::format("{}{}{}.{}", take_flush(t), t.take_as("NAN", ".NaN"), xorsign ? ".xorsign.abs" : "", take_type(t));
  const Value result = t.result();
  std::vector<Value> sources(2);
  for (Value& source : sources) {
    if (xorsign && !t.take_absolute()) Translation::unsupported(".XORSIGN is emulated only on magnitudes");
    source = pair_source(t);
  }
  emit_extreme(t, modifiers, result, std::move(sources), t.predicate());
}

void hset2(Translation& t) {
  const std::string_view type = take_type(t);
  const std::string mnemonic = fmt::format("set.{}.{}{}.{}.{}", take_comparison(t), take_connective(t), take_flush(t),
                                           t.take("BF") ? type : "u32", type);
  t.emit(mnemonic, {t.result(), pair_source(t), pair_source(t), t.predicate()});
}

void hsetp2(Translation& t) {
  const std::string mnemonic = fmt::format("setp.{}{}.{}", take_comparison(t), take_flush(t), take_type(t));
  Outcomes outcomes(t);
  const Value low = t.temporary_predicate();
  const Value high = t.temporary_predicate();
  t.emit(mnemonic, {low, pair_source(t), pair_source(t)}, high);
  outcomes.with = t.predicate();
  if (!t.take("H_AND")) return outcomes.write(t, low, high);
  const Value both = connected(t, "and", low, high);
  outcomes.write(t, both, !both);
}

// Blackwell's sums of halves and an f32.
template <std::size_t Halves>
void mixed(Translation& t) {
  const std::string type = t.take_one({"BF16", "F16"}, "f16");
  const std::string rounding = take_rounding(t);
  std::vector<Value> operands{t.result()};
  for (std::size_t i = 0; i < Halves; ++i) {
    const std::uint32_t part = take_part(t);
    operands.push_back(shifted_down(t, pair_source(t), part));
  }
  operands.push_back(float_source(t, Type::f32));
  t.emit(fmt::format("{}.{}{}.f32.{}", Halves == 1 ? "add" : "fma", rounding, take_saturation(t), type),
         std::move(operands));
}

constexpr auto meanings = std::to_array<Meaning>({
    {"HADD2", hadd2},
    {"HMUL2", hmul2},
    {"HFMA2", hfma2},
    {"HMNMX2", hmnmx2},
    {"HSET2", hset2},
    {"HSETP2", hsetp2},
    {"FHADD", mixed<1>},
    {"FHFMA", mixed<2>},
});

}  // namespace

Meanings half_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
