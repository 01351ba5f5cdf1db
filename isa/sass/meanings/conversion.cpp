// Conversions.
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

std::string take_float_type(Translation& t) { return t.take_one({"F16", "BF16", "F32", "F64"}, "f32"); }

std::string take_integer_type(Translation& t) {
  return t.take_one({"U2", "S2", "U4", "S4", "U8", "S8", "U16", "S16", "U32", "S32", "U64", "S64"}, "s32");
}

std::string_view take_integer_rounding(Translation& t) {
  return t.take_choice<std::string_view>({{"TRUNC", "rzi"}, {"FLOOR", "rmi"}, {"CEIL", "rpi"}}, "rni");
}

std::uint32_t width_of(const std::string& type) { return bits_of(*type_named(type)); }

Value part_source(Translation& t) {
  const std::uint32_t part = take_part(t);
  return shifted_down(t, t.source(), part);
}

Value source_of_type(Translation& t, const std::string& type) {
  if (width_of(type) > 16) return float_source(t, *type_named(type));
  const bool minus = t.take_minus();
  const bool absolute = t.take_absolute();
  const Value half = part_source(t);
  return minus || absolute ? t.compute("lop3.b32", {half, absolute ? 0x7fff : 0xffff, minus ? 0x8000 : 0, 0x6a}) : half;
}

void i2f(Translation& t) {
  const std::string to = take_float_type(t);
  const std::string from = take_integer_type(t);
  t.emit(fmt::format("cvt.{}.{}.{}", take_rounding(t), to, from), {t.result(), part_source(t)});
}

void f2i(Translation& t) {
  const std::string to = take_integer_type(t);
  const std::string from = take_float_type(t);
  // "NaN to zero" is what PTX does wherever ptxas writes it, and only there.
  if (width_of(to) < 64 && width_of(from) < 64) t.require("NTZ");
  t.emit(fmt::format("cvt.{}{}.{}.{}", take_integer_rounding(t), take_flush(t), to, from),
         {t.result(), source_of_type(t, from)});
}

// Its operands are those of I2IP.
void f2ip(Translation& t) {
  const std::string to = t.take_one({"U8", "S8"});
  t.require("F32");
  t.require("NTZ");
  const std::string convert = fmt::format("cvt.{}.s32.f32", take_integer_rounding(t));
  t.emit(fmt::format("cvt.pack.sat.{}.s32.b32", to),
         {t.result(), t.compute(convert, {float_source(t, Type::f32)}),
          t.compute(convert, {float_source(t, Type::f32)}), part_source(t)});
}

void f2f(Translation& t) {
  const std::string to = take_float_type(t);
  const std::string from = take_float_type(t);
  const std::string rounding = take_rounding(t);
  t.emit(fmt::format("cvt{}{}.{}.{}", width_of(to) > width_of(from) ? "" : "." + rounding, take_flush(t), to, from),
         {t.result(), source_of_type(t, from)});
}

void frnd(Translation& t) {
  const std::string type = take_float_type(t);
  t.emit(fmt::format("cvt.{0}{1}.{2}.{2}", take_integer_rounding(t), take_flush(t), type),
         {t.result(), source_of_type(t, type)});
}

void i2i(Translation& t) {
  const std::string to = take_integer_type(t);
  t.require("S32");
  t.require("SAT");
  t.emit(fmt::format("cvt.sat.{}.s32", to), {t.result(), t.source()});
}

void i2ip(Translation& t) {
  const std::string to = take_integer_type(t);
  t.require("S32");
  t.require("SAT");
  std::vector<Value> operands{t.result(), t.source(), t.source()};
  // The suffix counts the bits of c that are kept.
  t.take_suffix(std::to_string(32 - 2 * width_of(to)));
  const Value c = t.source();
  if (width_of(to) < 16) operands.push_back(c);
  t.emit(fmt::format("cvt.pack.sat.{}.s32{}", to, width_of(to) < 16 ? ".b32" : ""), std::move(operands));
}

// Before sm_89 the types may be left out. With MERGE_C, a 16-bit result goes below the low half of c.
void f2fp(Translation& t) {
  const auto take_type = [&](std::string_view fallback) {
    return t.take_one({"F16", "BF16", "TF32", "F32", "E4M3", "E5M2", "E2M1", "E2M3", "E3M2"}, fallback);
  };
  const std::string to = take_type("f16");
  const std::string from = take_type("f32");
  const std::string rounding = take_rounding(t);
  const std::string convert =
      fmt::format("cvt.{}{}{}", rounding, t.take_as("SATFINITE", ".satfinite"), t.take_as("RELU", ".relu"));
  const std::string layout =
      t.take_one({"PACK_AB", "PACK_B", "MERGE_C", "PACK_AB_MERGE_C", "UNPACK_B", "UNPACK_B_MERGE_C"});

  const Value result = t.result();
  const Value converted = layout.ends_with("merge_c") ? t.temporary() : result;
  if (layout.starts_with("pack_ab")) {
    t.emit(fmt::format("{}.{}x2.{}", convert, to, from),
           {converted, float_source(t, Type::f32), float_source(t, Type::f32)});
  } else if (layout.starts_with("unpack_b")) {
    t.emit(fmt::format("{}.{}x2.{}x2", convert, to, from), {converted, part_source(t)});
  } else if (!layout.empty()) {
    t.emit(fmt::format("{}.{}.{}", convert, to, from), {converted, float_source(t, Type::f32)});
  }
  if (!layout.ends_with("merge_c")) return;
  if (to == "e2m1") Translation::unsupported("a result of 8 bits is not emulated");
  t.emit("prmt.b32", {result, converted, part_source(t), 0x5410});
}

constexpr auto meanings = std::to_array<Meaning>({
    {"I2F I2FP UI2F UI2FP", i2f},
    {"F2I UF2I", f2i},
    {"F2IP UF2IP", f2ip},
    {"F2F UF2F", f2f},
    {"FRND UFRND", frnd},
    {"I2I UI2I", i2i},
    {"I2IP UI2IP", i2ip},
    {"F2FP UF2FP", f2fp},
});

}  // namespace

Meanings conversion_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
