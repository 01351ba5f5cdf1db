// cvt, against MPFR and the manual.
#include <bit>

#include "tests/emulator/semantics/float_oracle.h"

namespace ptxemu::test {
namespace {

using std::uint64_t;

const std::vector<IntegerType> all_integers = integer_types({8, 16, 32, 64});

double integral(mpfr_rnd_t mode, double x) {
  return rounded_to(f64, mode, [&](mpfr_ptr d, mpfr_rnd_t how) { return mpfr_rint(d, Real(x).get(), how); });
}

// Adds values of `from` that lie on and beside the halfway points of `to`, over its whole range.
Inputs narrowing_inputs(const FloatType& from, const FloatType& to) {
  Inputs inputs = unary_inputs(from);
  if (from.width() == 16) return inputs;
  const FloatType finer{{}, to.exponent_bits, std::min(to.fraction_bits + 1, 52), infinity};
  for (const Operands& in : float_inputs(finer, 1000)) {
    const double x = finer.value(in[1]);
    const uint64_t bits =
        from.width() == 64 ? std::bit_cast<uint64_t>(x) : std::bit_cast<std::uint32_t>(static_cast<float>(x));
    for (const uint64_t near : {bits - 1, bits, bits + 1}) inputs.push_back({near & ones(from.width())});
  }
  return inputs;
}

TEST(CvtBetweenIntegers, ExtendsByTheSourceThenTruncatesThenFillsTheRegisterByTheResult) {
  const Inputs inputs = integer_inputs(64);
  for (const IntegerType to : all_integers) {
    for (const IntegerType from : all_integers) {
      const std::string types = fmt::format("{}.{} d, a;", to.name(), from.name());
      expect_each("cvt." + types, {64, 64}, inputs, [&](const Operands& in) {
        return static_cast<uint64_t>(to.value(static_cast<uint64_t>(from.value(in[0]))));
      });
      if (to.least() <= from.least() && to.greatest() >= from.greatest()) continue;
      expect_each("cvt.sat." + types, {64, 64}, inputs,
                  [&](const Operands& in) { return static_cast<uint64_t>(to.clamped(from.value(in[0]))); });
    }
  }
  EXPECT_EQ(result_of(32, "cvt.s16.s32 d, 0x18000;"), 0xffff8000);
}

TEST(CvtToFloat, RoundsAnIntegerOnce) {
  for (const IntegerType from : all_integers) {
    const Inputs inputs = from.width <= 16 ? all_values(from.width) : integer_inputs(from.width);
    for (const FloatType& to : {f64, f32, f16, bf16}) {
      for (const Mode& mode : modes) {
        if (from.width <= to.fraction_bits && mode.name != "rn" && mode.name != "rm") continue;  // always exact
        check_each(fmt::format("cvt.{}.{}.{} d, a;", mode.name, to.name, from.name()), {to.width(), from.width}, inputs,
                   [&](const Operands& in, uint64_t d) {
                     return to.holds(d, rounded_to(to, mode.mpfr, [&](mpfr_ptr result, mpfr_rnd_t how) {
                                       const __int128_t x = from.value(in[0]);
                                       return x < 0 ? mpfr_set_si(result, static_cast<std::int64_t>(x), how)
                                                    : mpfr_set_ui(result, static_cast<uint64_t>(x), how);
                                     }));
                   });
      }
    }
  }
}

// Adds values halfway between integers, and the neighbours of the limits of each integer type.
Inputs inputs_near_integers(const FloatType& type) {
  Inputs inputs = unary_inputs(type);
  if (type.width() == 16) return inputs;
  const auto add = [&](double x) {
    const uint64_t bits =
        type.width() == 64 ? std::bit_cast<uint64_t>(x) : std::bit_cast<std::uint32_t>(static_cast<float>(x));
    inputs.insert(inputs.end(), {{bits - 1}, {bits}, {bits + 1}});
  };
  for (int exponent = 1; exponent <= 65; ++exponent) {
    for (const double offset : {-1.0, -0.5, 0.0, 0.5}) {
      add(std::ldexp(1, exponent) + offset);
      add(-std::ldexp(1, exponent) + offset);
    }
  }
  return inputs;
}

TEST(CvtToInteger, RoundsAndAlwaysSaturates) {
  for (const FloatType& from : {f64, f32, f16, bf16}) {
    const Inputs inputs = inputs_near_integers(from);
    for (const Mode& mode : modes) {
      std::vector<double> wholes;
      for (const Operands& in : inputs) wholes.push_back(integral(mode.mpfr, from.value(in[0])));
      const auto whole = [&](const Operands& in) { return wholes[&in - inputs.data()]; };

      check_each(fmt::format("cvt.{0}i.{1}.{1} d, a;", mode.name, from.name), Widths(2, from.width()), inputs,
                 [&](const Operands& in, uint64_t d) { return from.holds(d, whole(in)); });
      for (const IntegerType to : all_integers) {
        const uint64_t for_nan = from.width() == 64 || to.width == 64 ? uint64_t{1} << (to.width - 1) : 0;
        const auto least = static_cast<double>(to.least());
        const auto beyond = static_cast<double>(to.greatest() + 1);
        expect_each(fmt::format("cvt.{}i.{}.{} d, a;", mode.name, to.name(), from.name), {to.width, from.width()},
                    inputs, [&](const Operands& in) {
                      const double x = whole(in);
                      if (std::isnan(x)) return for_nan;
                      if (x >= beyond) return static_cast<uint64_t>(to.greatest());
                      return x < 0 ? static_cast<uint64_t>(static_cast<std::int64_t>(std::max(x, least)))
                                   : static_cast<uint64_t>(x);
                    });
      }
    }
  }
}

TEST(CvtBetweenFloats, RoundsOnceInEveryMode) {
  for (const FloatType& from : {f64, f32, f16, bf16}) {
    for (const FloatType& to : {f64, f32, f16, bf16}) {
      const Inputs inputs = narrowing_inputs(from, to);
      const bool exact = to.width() > from.width() || to.name == from.name;
      for (const Mode& mode : modes) {
        if (exact && mode.name != "rn") continue;
        const std::string rounding = exact ? "" : fmt::format(".{}", mode.name);
        check_each(fmt::format("cvt{}.{}.{} d, a;", rounding, to.name, from.name), {to.width(), from.width()}, inputs,
                   [&](const Operands& in, uint64_t d) {
                     const double x = from.value(in[0]);
                     if (from.name == "f32" && to.name == "f32") return d == in[0];
                     if (from.name == "bf16" && to.name == "f32") return d == in[0] << 16;
                     if (std::isnan(x) && from.width() == 64) return std::isnan(to.value(d));
                     return to.holds(d, rounded(to, mode.mpfr, x));
                   });
      }
    }
  }
}

TEST(CvtBetweenFloats, KeepsAndQuietsAPayloadOnlyToOrFromF64) {
  EXPECT_EQ(result_of(64, "cvt.f64.f32 d, 0fff800001;"), 0xfff8000020000000);
  EXPECT_EQ(result_of(32, "cvt.rn.f32.f64 d, 0dfff0000020000000;"), 0xffc00001);
  EXPECT_EQ(result_of(32, "cvt.rz.f32.f64 d, 0dfff0000020000000;"), 0xffc00001);
  EXPECT_EQ(result_of(16, "cvt.rn.f16.f64 d, 0d7ff0040000000000;"), 0x7e01);
  EXPECT_EQ(result_of({64, 16}, "cvt.f64.f16 d, a;", {0x7c01}), 0x7ff8040000000000);
  EXPECT_EQ(result_of(16, "cvt.rn.f16.f32 d, 0fffc00001;"), 0x7fff);
}

TEST(CvtFtz, FlushesAnF32SourceOrResultExceptOnTheWayToF16) {
  EXPECT_EQ(result_of(32, "cvt.rmi.s32.f32 d, 0f80000001;"), 0xffffffff);
  EXPECT_EQ(result_of(32, "cvt.rmi.ftz.s32.f32 d, 0f80000001;"), 0);
  EXPECT_EQ(result_of(64, "cvt.ftz.f64.f32 d, 0f80000001;"), 0x8000000000000000);
  EXPECT_EQ(result_of(32, "cvt.rn.ftz.f32.f64 d, -1e-40;"), 0x80000000);
  EXPECT_EQ(result_of({32, 16}, "cvt.ftz.f32.bf16 d, a;", {1}), 0);
  EXPECT_EQ(result_of({32, 16}, "cvt.ftz.f32.f16 d, a;", {1}), 0x33800000);
  EXPECT_EQ(result_of(16, "cvt.rp.ftz.f16.f32 d, 0f00000001;"), 1);
}

TEST(CvtSat, ClampsAFloatToZeroAndOneAndMakesNanAndMinusZeroPlusZero) {
  for (const FloatType& type : {f64, f32, f16}) {
    check_each(fmt::format("cvt.sat.{0}.{0} d, a;", type.name), Widths(2, type.width()), unary_inputs(type),
               [&](const Operands& in, uint64_t d) { return type.holds(d, saturated(type.value(in[0]))); });
  }
  EXPECT_EQ(result_of(32, "cvt.rn.sat.f32.s32 d, 7;"), 0x3f800000);
  EXPECT_EQ(result_of(64, "cvt.rn.f32.s32 d, -1;"), 0xbf800000);
}

// What .satfinite and .relu make of x.
double finished(const FloatType& type, std::string_view modifiers, double x) {
  if (modifiers.find("satfinite") != std::string_view::npos) x = std::clamp(x, -type.largest, type.largest);
  return modifiers.find("relu") != std::string_view::npos && x <= 0 ? 0 : x;
}

TEST(CvtReluAndSatfinite, ClampButKeepANan) {
  for (const FloatType& to : {f16, bf16, tf32}) {
    const int padding = to.name == "tf32" ? 13 : 0;
    const Inputs inputs = narrowing_inputs(f32, to);
    for (const Mode& mode : {modes[0], modes[1]}) {
      for (const char* modifiers : {"", ".relu", ".satfinite", ".relu.satfinite"}) {
        check_each(fmt::format("cvt.{}{}.{}.f32 d, a;", mode.name, modifiers, to.name), {to.width() + padding, 32},
                   inputs, [&](const Operands& in, uint64_t d) {
                     const double x = finished(to, modifiers, rounded(to, mode.mpfr, f32.value(in[0])));
                     return (d & ones(padding)) == 0 && to.holds(d >> padding, x);
                   });
      }
    }
  }
}

TEST(CvtRna, RoundsATieAwayFromZero) {
  EXPECT_EQ(result_of(32, "cvt.rna.tf32.f32 d, 0fbf801000;"), 0xbf802000);
  EXPECT_EQ(result_of(32, "cvt.rna.tf32.f32 d, 0f3f800fff;"), 0x3f800000);
  EXPECT_EQ(result_of(32, "cvt.rna.tf32.f32 d, 0f7f7fffff;"), 0x7f800000);
  EXPECT_EQ(result_of(32, "cvt.rna.satfinite.tf32.f32 d, 0f7f7fffff;"), 0x7f7fe000);
}

TEST(CvtToTinyFloat, SaturatesAndTurnsNanIntoAllOnes) {
  for (const FloatType& to : {e5m2, e4m3, e3m2, e2m3, e2m1}) {
    const int field = to.width() == 4 ? 4 : 8;
    for (const FloatType& from : {f32, f16, bf16}) {
      const Inputs inputs = narrowing_inputs(from, to);
      for (const std::string modifiers : {".satfinite", ".satfinite.relu"}) {
        if (from.width() == 16 && modifiers.ends_with("relu")) continue;
        // The other element is zero.
        const std::string source = from.width() == 32 ? "f32 d, 0.0, a;" : fmt::format("{}x2 d, a;", from.name);
        check_each(fmt::format("cvt.rn{}.{}x2.{}", modifiers, to.name, source), {2 * field, 32}, inputs,
                   [&](const Operands& in, uint64_t d) {
                     const double x = finished(to, modifiers, rounded(to, MPFR_RNDN, from.value(in[0])));
                     return d >> to.width() == 0 && to.holds(d, x);
                   });
      }
    }
  }
}

TEST(CvtFromTinyFloat, IsExactForEveryValue) {
  for (const FloatType& from : {e5m2, e4m3, e3m2, e2m3, e2m1}) {
    const int field = from.width() == 4 ? 4 : 8;
    Inputs inputs = all_values(from.width());
    for (Operands& in : inputs) in[0] |= (in[0] ^ 5) << field;
    for (const char* relu : {"", ".relu"}) {
      check_each(fmt::format("cvt.rn{}.f16x2.{}x2 d, a;", relu, from.name), {32, 2 * field}, inputs,
                 [&](const Operands& in, uint64_t d) {
                   return f16.holds(d & 0xffff, finished(f16, relu, from.value(in[0]))) &&
                          f16.holds(d >> 16, finished(f16, relu, from.value(in[0] >> field)));
                 });
    }
  }
}

TEST(CvtToPacked, PutsTheFirstOperandInTheHighPart) {
  EXPECT_EQ(result_of(32, "cvt.rn.f16x2.f32 d, 1.0, -2.0;"), 0x3c00c000);
  EXPECT_EQ(result_of(32, "cvt.rz.relu.bf16x2.f32 d, 1.0, -2.0;"), 0x3f800000);
  EXPECT_EQ(result_of(16, "cvt.rn.satfinite.e4m3x2.f32 d, 1.0, -2.0;"), 0x38c0);
  EXPECT_EQ(result_of({16, 32}, "cvt.rn.satfinite.e5m2x2.f16x2 d, a;", {0x3c00c000}), 0x3cc0);
  EXPECT_EQ(result_of(8, "cvt.rn.satfinite.e2m1x2.f32 d, 1.0, -2.0;"), 0x2c);
  EXPECT_EQ(result_of({32, 32, 32}, "cvt.rn.f16x2.f32 b, a, b; mov.b32 d, b;", {0x3f800000, 0xc0000000}), 0x3c00c000);
}

TEST(CvtToScale, KeepsOnlyTheExponent) {
  EXPECT_EQ(result_of(16, "cvt.rz.ue8m0x2.f32 d, -3.0, 1.0;"), 0x807f);
  EXPECT_EQ(result_of(16, "cvt.rp.ue8m0x2.f32 d, 3.0, 1.0;"), 0x817f);
  EXPECT_EQ(result_of(16, "cvt.rp.ue8m0x2.f32 d, 0f00400001, 0f00400000;"), 0x0100);
  EXPECT_EQ(result_of(16, "cvt.rp.ue8m0x2.f32 d, 0f7f000001, 0.0;"), 0xff00);
  EXPECT_EQ(result_of({16, 32}, "cvt.rp.satfinite.ue8m0x2.bf16x2 d, a;", {0x7f807fc0}), 0xfeff);
  expect_each("cvt.rn.bf16x2.ue8m0x2 d, a;", {32, 16}, all_values(8), [](const Operands& in) {
    return 0x00400000 | (in[0] == 0xff ? 0x7fff : in[0] == 0 ? 0x0040 : in[0] << 7);
  });
}

TEST(CvtFixedPoint, CountsSixtyFourthsAndAppliesEachElementsScale) {
  EXPECT_EQ(result_of(16, "cvt.rn.satfinite.s2f6x2.f32 d, 1.5, -0.25;"), 0x60f0);
  EXPECT_EQ(result_of(16, "cvt.rn.satfinite.s2f6x2.f32 d, 9.0, 0f7fc00000;"), 0x7f7f);
  EXPECT_EQ(result_of({16, 16}, "cvt.rn.satfinite.scaled::n2::ue8m0.s2f6x2.f32 d, 3.0, 0.5, a;", {0x807e}), 0x6040);
  EXPECT_EQ(result_of({32, 16, 16}, "cvt.rn.scaled::n2::ue8m0.bf16x2.s2f6x2 d, a, b;", {0x60c0, 0x807e}), 0x4040bf00);
}

TEST(CvtStochastic, RoundsAwayWhenTheRandomBitsCarryOutOfTheDiscardedOnes) {
  const auto convert = [](const std::string& type, uint64_t a, uint64_t b, uint64_t random) {
    return result_of({32, 32, 32, 32}, "cvt.rs." + type + ".f32 d, a, b, c;", {a, b, random});
  };
  EXPECT_EQ(convert("f16x2", 0x3f800001, 0xbf800001, 0x1ffe1fff), 0x3c00bc01);
  EXPECT_EQ(convert("bf16x2", 0x3f804000, 0x3f804000, 0xc000bfff), 0x3f813f80);
}

TEST(CvtStochastic, IsUnbiasedInEachOfFourElements) {
  // 1.125 is halfway from 1 to the next e5m2, 1.25.
  Inputs inputs = all_values(16);
  for (Operands& in : inputs) in = {0x3f900000, in[0] * 0x10001};
  std::array<int, 4> raised{};
  for (const uint64_t d : results_of("cvt.rs.satfinite.e5m2x4.f32 d, {a, a, a, a}, b;", {32, 32, 32}, inputs)) {
    for (std::size_t i = 0; i < 4; ++i) raised[i] += static_cast<int>(d >> 8 * i & 0xff) - 0x3c;
  }
  EXPECT_EQ(raised, (std::array{32768, 32768, 32768, 32768}));
  EXPECT_EQ(
      result_of({16, 32, 32, 32}, "cvt.rs.satfinite.e2m1x4.f32 d, {a, b, b, b}, c;", {0x40c00000, 0x3f800000, ~0U}),
      0x7222);
}

TEST(CvtPack, SaturatesBothValuesAndShiftsCAboveThem) {
  EXPECT_EQ(result_of(32, "cvt.pack.sat.s16.s32 d, -40000, 5;"), 0x80000005);
  EXPECT_EQ(result_of(32, "cvt.pack.sat.u16.s32 d, -1, 70000;"), 0x0000ffff);
  EXPECT_EQ(result_of(32, "cvt.pack.sat.s8.s32.b32 d, 200, -2, 0xabcd1234;"), 0x12347ffe);
  EXPECT_EQ(result_of(32, "cvt.pack.sat.u4.s32.b32 d, 99, 3, 0xabcd1234;"), 0xcd1234f3);
  EXPECT_EQ(result_of(32, "cvt.pack.sat.s2.s32.b32 d, -9, 9, 0xabcd1234;"), 0xbcd12349);
}

}  // namespace
}  // namespace ptxemu::test
