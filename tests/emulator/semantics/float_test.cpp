// Floating-point instructions, against MPFR and the manual.
#include <bit>
#include <utility>

#include "tests/emulator/semantics/float_oracle.h"

namespace ptxemu::test {
namespace {

using std::uint64_t;
using FloatOperands = std::array<double, 3>;

std::string operand_list(int count) { return std::string(" d, a, b, c").substr(0, 2 + 3 * count) + ";"; }

// `start` is the instruction up to its type.
void expect_floats(const std::string& start, const FloatType& type, int count, const Inputs& inputs,
                   const std::function<double(FloatOperands)>& expected) {
  const bool flushes = start.find(".ftz") != std::string::npos;
  const bool saturates = start.find(".sat") != std::string::npos;
  const auto seen = [&](double x) { return flushes ? type.flushed(x) : x; };
  check_each(fmt::format("{}.{}{}", start, type.name, operand_list(count)), Widths(4, type.width()), inputs,
             [&](const Operands& in, uint64_t d) {
               const double x =
                   seen(expected({seen(type.value(in[0])), seen(type.value(in[1])), seen(type.value(in[2]))}));
               return type.holds(d, saturates ? saturated(x) : x);
             });
}

struct Operation {
  std::string opcode;
  int count = 0;
  int (*mpfr)(mpfr_ptr, mpfr_ptr, mpfr_ptr, mpfr_ptr, mpfr_rnd_t) = nullptr;

  double operator()(const FloatType& type, mpfr_rnd_t mode, FloatOperands in) const {
    return rounded_to(type, mode, [&](mpfr_ptr d, mpfr_rnd_t how) {
      return mpfr(d, Real(in[0]).get(), Real(in[1]).get(), Real(in[2]).get(), how);
    });
  }
};

const Operation add{"add", 2, [](auto d, auto a, auto b, auto, auto mode) { return mpfr_add(d, a, b, mode); }};
const Operation sub{"sub", 2, [](auto d, auto a, auto b, auto, auto mode) { return mpfr_sub(d, a, b, mode); }};
const Operation mul{"mul", 2, [](auto d, auto a, auto b, auto, auto mode) { return mpfr_mul(d, a, b, mode); }};
const Operation div{"div", 2, [](auto d, auto a, auto b, auto, auto mode) { return mpfr_div(d, a, b, mode); }};
const Operation fma{"fma", 3, [](auto d, auto a, auto b, auto c, auto mode) { return mpfr_fma(d, a, b, c, mode); }};
const Operation mad{"mad", 3, fma.mpfr};
const Operation rcp{"rcp", 1, [](auto d, auto a, auto, auto, auto mode) { return mpfr_d_div(d, 1, a, mode); }};
const Operation sqrt{"sqrt", 1, [](auto d, auto a, auto, auto, auto mode) { return mpfr_sqrt(d, a, mode); }};

void expect_rounded(const Operation& operation, const Mode& mode, const std::string& modifiers, const FloatType& type,
                    const Inputs& inputs) {
  const std::string start = fmt::format("{}.{}{}", operation.opcode, mode.name, modifiers);
  expect_floats(start, type, operation.count, inputs, [&](FloatOperands in) {
    // The same precision, with no underflow.
    const FloatType unbounded{{}, f64.exponent_bits, type.fraction_bits, f64.largest};
    const bool flushes = modifiers.starts_with(".ftz");
    if (flushes && type.flushed(operation(unbounded, mode.mpfr, in)) == 0) return operation(unbounded, mode.mpfr, in);
    return operation(type, mode.mpfr, in);
  });
}

TEST(FloatArithmetic, AgreesWithMpfrInEveryRoundingMode) {
  for (const FloatType& type : {f32, f64}) {
    const Inputs inputs = float_inputs(type, 5000);
    for (const Operation& operation : {add, sub, mul, div, fma, mad, rcp, sqrt}) {
      for (const Mode& mode : modes) expect_rounded(operation, mode, "", type, inputs);
    }
  }
}

TEST(FloatArithmetic, FlushesAndSaturatesInEveryRoundingMode) {
  const Inputs inputs = float_inputs(f32, 500);
  for (const Mode& mode : modes) {
    for (const Operation& operation : {div, rcp, sqrt}) expect_rounded(operation, mode, ".ftz", f32, inputs);
    for (const Operation& operation : {add, sub, mul, fma}) {
      for (const char* modifiers : {".ftz", ".sat", ".ftz.sat"})
        expect_rounded(operation, mode, modifiers, f32, inputs);
    }
  }
}

TEST(Fma, KeepsWhatAProductsOwnRoundingWouldLose) {
  for (const FloatType& type : {f32, f64}) {
    Inputs inputs = float_inputs(type);
    const auto products =
        results_of(fmt::format("mul.rn.{0} d, a, b; neg.{0} d, d;", type.name), Widths(3, type.width()), inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i][2] = products[i];
    for (const Mode& mode : modes) expect_rounded(fma, mode, "", type, inputs);
  }
}

TEST(Ftz, ActsOnAResultThatIsRoundedToFullPrecision) {
  EXPECT_EQ(result_of(32, "mul.rn.f32 d, 0f00800000, 0f3f7fffff;"), 0x00800000);
  EXPECT_EQ(result_of(32, "mul.rn.ftz.f32 d, 0f00800000, 0f3f7fffff;"), 0);
  EXPECT_EQ(result_of(32, "mul.rp.ftz.f32 d, 0f00800000, 0f3f7fffff;"), 0);
  EXPECT_EQ(result_of(32, "mul.rn.ftz.f32 d, 0f00800001, 0f3f7ffffe;"), 0x00800000);
}

TEST(FloatArithmetic, NeverFusesAMulAndAnAdd) {
  EXPECT_EQ(result_of(32, "mul.f32 d, 0f3f800001, 0f3f800001; add.f32 d, d, 0fbf800002;"), 0);
}

TEST(HalfArithmetic, RoundsOnce) {
  for (const FloatType& type : {f16, bf16}) {
    const Inputs inputs = float_inputs(type, 20000);
    for (const Operation& operation : {add, sub, mul, fma}) expect_rounded(operation, modes[0], "", type, inputs);
    expect_floats("fma.rn.relu", type, 3, float_inputs(type), [&](FloatOperands in) {
      const double x = fma(type, MPFR_RNDN, in);
      return x <= 0 ? 0 : x;
    });
  }
  for (const Operation& operation : {add, sub, mul, fma}) {
    for (const char* modifiers : {".ftz", ".sat"})
      expect_rounded(operation, modes[0], modifiers, f16, float_inputs(f16));
  }
  // Each product lies halfway between two values, and c is too small for an f32 sum to notice.
  EXPECT_EQ(result_of({16, 16, 16, 16}, "fma.rn.f16 d, a, b, c;", {0x5c01, 0x4600, 0x8001}), 0x6601);
  EXPECT_EQ(result_of({16, 16, 16, 16}, "fma.rn.bf16 d, a, b, c;", {0x3f81, 0x3fc0, 0x8001}), 0x3fc1);
}

TEST(PackedArithmetic, IsTheScalarFormOnEachElement) {
  const std::vector<std::pair<FloatType, std::vector<std::pair<std::string, int>>>> forms = {
      {f32, {{"add.rz", 2}, {"sub.ftz", 2}, {"mul.rn", 2}, {"fma.rp.ftz", 3}}},
      {f16,
       {{"add.ftz.sat", 2},
        {"sub", 2},
        {"mul", 2},
        {"fma.rn.relu", 3},
        {"neg.ftz", 1},
        {"abs", 1},
        {"min", 2},
        {"max.NaN.xorsign.abs", 2},
        {"ex2.approx", 1},
        {"tanh.approx", 1}}},
      {bf16,
       {{"add", 2},
        {"sub", 2},
        {"mul", 2},
        {"fma.rn", 3},
        {"neg", 1},
        {"abs", 1},
        {"min.NaN", 2},
        {"max", 2},
        {"ex2.approx.ftz", 1},
        {"tanh.approx", 1}}}};
  for (const auto& [type, starts] : forms) {
    const int w = type.width();
    const Inputs inputs = float_inputs(type, 500);
    Inputs pairs(inputs.size() - 1);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      for (std::size_t j = 0; j < 3; ++j) pairs[i][j] = inputs[i + 1][j] << w | inputs[i][j];
    }
    for (const auto& [start, count] : starts) {
      const std::string scalar = fmt::format("{}.{}", start, type.name);
      const auto singly = results_of(scalar + operand_list(count), Widths(4, w), inputs);
      std::vector<uint64_t> expected(pairs.size());
      for (std::size_t i = 0; i < pairs.size(); ++i) expected[i] = singly[i + 1] << w | singly[i];
      EXPECT_TRUE(results_of(scalar + "x2" + operand_list(count), Widths(4, 2 * w), pairs) == expected) << scalar;
    }
  }
}

TEST(Fma, OobGivesZeroForTheFillOfATensorCopy) {
  EXPECT_EQ(result_of({32, 32, 32, 32}, "fma.rn.oob.f16x2 d, a, b, c;", {0x7ff73c00, 0x3c004000, 0x3c003c00}), 0x4200);
  EXPECT_EQ(result_of({16, 16, 16, 16}, "fma.rn.oob.bf16 d, a, b, c;", {0x3f80, 0x7fc0, 0}), 0x7fff);
}

TEST(MixedPrecision, WidensItsHalvesAndRoundsOnce) {
  for (const FloatType& half : {f16, bf16}) {
    Inputs inputs = float_inputs(half, 500);
    const Inputs addends = float_inputs(f32, 500);
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i][2] = addends[i][2];
    for (const Mode& mode : modes) {
      const auto form = [&](std::string_view text) { return fmt::format(fmt::runtime(text), mode.name, half.name); };
      check_each(form("fma.{}.f32.{} d, a, b, c;"), {32, 16, 16, 32}, inputs, [&](const Operands& in, uint64_t d) {
        return f32.holds(d, fma(f32, mode.mpfr, {half.value(in[0]), half.value(in[1]), f32.value(in[2])}));
      });
      check_each(form("sub.{}.sat.f32.{} d, a, c;"), {32, 16, 16, 32}, inputs, [&](const Operands& in, uint64_t d) {
        return f32.holds(d, saturated(sub(f32, mode.mpfr, {half.value(in[0]), f32.value(in[2])})));
      });
    }
  }
}

TEST(F64Nan, KeepsThePayloadOfBThenCThenA) {
  const std::string a = "0d7ff000000000000a";
  const std::string b = "0dfff800000000000b";
  const std::string c = "0d7ff800000000000c";
  for (const char* mode : {"rn", "rz"}) {
    EXPECT_EQ(result_of(64, fmt::format("fma.{}.f64 d, {}, {}, {};", mode, a, b, c)), 0xfff800000000000b);
    EXPECT_EQ(result_of(64, fmt::format("fma.{}.f64 d, {}, 1.0, {};", mode, a, c)), 0x7ff800000000000c);
    EXPECT_EQ(result_of(64, fmt::format("add.{}.f64 d, {}, 1.0;", mode, a)), 0x7ff800000000000a);
    EXPECT_EQ(result_of(64, fmt::format("div.{}.f64 d, 0.0, 0.0;", mode)), 0xfff8000000000000);
  }
  EXPECT_EQ(result_of(64, fmt::format("min.f64 d, {}, {};", c, a)), 0x7ff800000000000a);
  EXPECT_EQ(result_of(64, fmt::format("abs.f64 d, {};", b)), 0xfff800000000000b);
}

TEST(Sign, ChangesButANanBecomesTheCanonicalOne) {
  for (const FloatType& type : {f64, f32, f16, bf16}) {
    expect_floats("abs", type, 1, unary_inputs(type), [](FloatOperands in) { return std::abs(in[0]); });
    expect_floats("neg", type, 1, unary_inputs(type), [](FloatOperands in) { return -in[0]; });
  }
  for (const FloatType& type : {f32, f16}) {
    expect_floats("abs.ftz", type, 1, float_inputs(type), [](FloatOperands in) { return std::abs(in[0]); });
    expect_floats("neg.ftz", type, 1, float_inputs(type), [](FloatOperands in) { return -in[0]; });
  }
}

TEST(Copysign, TakesTheSignFromAAndCopiesBitsFromB) {
  EXPECT_EQ(result_of(32, "copysign.f32 d, -1.0, 0f7f800001;"), 0xff800001);
  EXPECT_EQ(result_of(64, "copysign.f64 d, 0.0, -2.0;"), 0x4000000000000000);
}

TEST(MinAndMax, PreferANumberToANanAndOrderTheZeros) {
  for (const std::string opcode : {"min", "max"}) {
    // MPFR has the same rules for NaNs and zeros.
    const auto extreme = [&](double a, double b) {
      return rounded_to(f64, MPFR_RNDN, [&](mpfr_ptr d, mpfr_rnd_t mode) {
        return (opcode == "min" ? mpfr_min : mpfr_max)(d, Real(a).get(), Real(b).get(), mode);
      });
    };
    for (const FloatType& type : {f64, f32, f16, bf16}) {
      const Inputs inputs = float_inputs(type, 500);
      const auto plain = [&](FloatOperands in) { return extreme(in[0], in[1]); };
      expect_floats(opcode, type, 2, inputs, plain);
      if (type.name == "f64") continue;
      if (type.name != "bf16") expect_floats(opcode + ".ftz", type, 2, inputs, plain);
      expect_floats(opcode + ".NaN", type, 2, inputs,
                    [&](FloatOperands in) { return std::isunordered(in[0], in[1]) ? not_a_number : plain(in); });
      expect_floats(opcode + ".xorsign.abs", type, 2, inputs, [&](FloatOperands in) {
        return std::copysign(extreme(std::abs(in[0]), std::abs(in[1])),
                             std::signbit(in[0]) == std::signbit(in[1]) ? 1 : -1);
      });
    }
    expect_floats(opcode, f32, 3, float_inputs(f32),
                  [&](FloatOperands in) { return extreme(extreme(in[0], in[1]), in[2]); });
    expect_floats(opcode + ".ftz.NaN.abs", f32, 3, float_inputs(f32), [&](FloatOperands in) {
      if (std::ranges::any_of(in, [](double x) { return std::isnan(x); })) return not_a_number;
      return extreme(extreme(std::abs(in[0]), std::abs(in[1])), std::abs(in[2]));
    });
  }
}

TEST(Setp, IsFalseOnANanUnlessItIsUnordered) {
  const std::vector<std::pair<std::string, std::function<bool(double, double)>>> relations = {
      {"eq", std::equal_to()},   {"ne", std::not_equal_to()}, {"lt", std::less()},
      {"le", std::less_equal()}, {"gt", std::greater()},      {"ge", std::greater_equal()}};
  for (const auto& [type, ftz] : {std::pair(f64, ""), std::pair(f32, ""), std::pair(f32, ".ftz"), std::pair(f16, ""),
                                  std::pair(f16, ".ftz"), std::pair(bf16, "")}) {
    const FloatType format = type;
    const std::string suffix = fmt::format("{}.{} d, a, b;", ftz, type.name);
    const Inputs inputs = float_inputs(type, 200);
    const auto value = [&](uint64_t bits) {
      return suffix.starts_with(".ftz") ? format.flushed(format.value(bits)) : format.value(bits);
    };
    const auto expect = [&](const std::string& name, bool on_nan, const std::function<bool(double, double)>& holds) {
      expect_each("setp." + name + suffix, {1, format.width(), format.width()}, inputs, [&](const Operands& in) {
        return std::isunordered(value(in[0]), value(in[1])) ? on_nan : holds(value(in[0]), value(in[1]));
      });
    };
    for (const auto& [name, holds] : relations) {
      expect(name, false, holds);
      expect(name + "u", true, holds);
    }
    expect("num", false, [](double, double) { return true; });
    expect("nan", true, [](double, double) { return false; });
  }
}

TEST(Setp, OnAPackedTypeWritesAPredicateForEachHalf) {
  const std::string body = "setp.lt.f16x2 %p1|%p2, a, b; selp.u32 d, 1, 0, %p1; @%p2 add.u32 d, d, 2;";
  EXPECT_EQ(result_of({32, 32, 32}, body, {0x3c004000, 0x40003c00}), 2);
  EXPECT_EQ(result_of({32, 32, 32}, body, {0x3c003c00, 0x40004000}), 3);
}

TEST(Testp, CallsZeroNormal) {
  for (const FloatType& type : {f32, f64}) {
    const auto expect = [&](std::string_view property, const std::function<bool(double)>& holds) {
      expect_each(fmt::format("testp.{}.{} d, a;", property, type.name), {1, type.width()}, float_inputs(type, 100),
                  [&](const Operands& in) { return holds(type.value(in[0])); });
    };
    expect("finite", [](double x) { return std::isfinite(x); });
    expect("infinite", [](double x) { return std::isinf(x); });
    expect("number", [](double x) { return !std::isnan(x); });
    expect("notanumber", [](double x) { return std::isnan(x); });
    expect("normal", [&](double x) { return std::isfinite(x) && type.flushed(x) == x; });
    expect("subnormal", [&](double x) { return std::isfinite(x) && type.flushed(x) != x; });
  }
}

// tests/hardware compares the approximations with a GPU's.
TEST(Approximation, IsExactForPowersOfTwo) {
  EXPECT_EQ(result_of(32, "ex2.approx.f32 d, 10.0;"), 0x44800000);
  EXPECT_EQ(result_of(32, "ex2.approx.f32 d, -126.0;"), 0x00800000);
  EXPECT_EQ(result_of(32, "lg2.approx.f32 d, 1024.0;"), 0x41200000);
  EXPECT_EQ(result_of(32, "rcp.approx.f32 d, 8.0;"), 0x3e000000);
}

TEST(ApproximateDivision, IsWithinTwoUlpsUntilTheReciprocalUnderflows) {
  for (const std::string kind : {"approx", "full"}) {
    check_each("div." + kind + ".f32 d, a, b;", {32, 32, 32}, float_inputs(f32), [&](const Operands& in, uint64_t d) {
      const double a = f32.value(in[0]);
      const double b = f32.value(in[1]);
      if (kind == "approx" && std::abs(b) > 0x1p126) return f32.holds(d, a * std::copysign(0, b));
      const auto nearest = static_cast<float>(div(f32, MPFR_RNDN, {a, b}));
      return f32.holds(d, nearest) || d - std::bit_cast<std::uint32_t>(nearest) + 2 <= 4;
    });
  }
}

TEST(GrossApproximation, ReadsAndWritesOnlyTheHighWord) {
  EXPECT_EQ(result_of(64, "rcp.approx.ftz.f64 d, 0d40000000ffffffff;"), 0x3fe0000000000000);
  EXPECT_EQ(result_of(64, "rcp.approx.ftz.f64 d, 3.0;"), 0x3fd5555500000000);
  EXPECT_EQ(result_of(64, "rcp.approx.ftz.f64 d, 0d800fffff00000000;"), 0xfff0000000000000);
  EXPECT_EQ(result_of(64, "rcp.approx.ftz.f64 d, 0d7fe0000000000000;"), 0);
  EXPECT_EQ(result_of(64, "rsqrt.approx.ftz.f64 d, 0d40100000ffffffff;"), 0x3fe0000000000000);
  EXPECT_EQ(result_of(64, "rsqrt.approx.ftz.f64 d, -1.0;"), 0x7fffffff00000000);
}

TEST(Literal, IsAnF64RoundedToTheInstructionsType) { EXPECT_EQ(result_of(32, "add.f32 d, 0.1, 0.0;"), 0x3dcccccd); }

constexpr std::string_view sm_13 = ".version 1.4\n.target sm_13\n";

TEST(Sm1x, FlushesEveryF32OperationButNoF64One) {
  EXPECT_EQ(result_of(32, "add.f32 d, 0f80000001, 0f80000001;", sm_13), 0x80000000);
  EXPECT_EQ(result_of(32, "max.f32 d, 0f00000001, 0f00000000;", sm_13), 0);
  EXPECT_EQ(result_of(1, "setp.gt.f32 d, 0f00000001, 0f00000000;", sm_13), 0);
  EXPECT_EQ(result_of(32, "cvt.rpi.s32.f32 d, 0f00000001;", sm_13), 0);
  EXPECT_EQ(result_of(64, "add.f64 d, 0d0000000000000001, 0d0000000000000001;", sm_13), 2);
}

TEST(Sm1x, UpToPtx14CvtDoesNotFlushWhere64BitsAreInvolved) {
  EXPECT_EQ(result_of(64, "cvt.rpi.s64.f32 d, 0f00000001;", sm_13), 1);
  EXPECT_EQ(result_of(64, "cvt.f64.f32 d, 0f00000001;", sm_13), 0x36a0000000000000);
  EXPECT_EQ(result_of(32, "cvt.rn.f32.f64 d, 0d36a0000000000000;", sm_13), 1);
  EXPECT_EQ(result_of(64, "cvt.f64.f32 d, 0f00000001;", ".version 2.0\n.target sm_13\n"), 0);
}

TEST(Sm1x, MadTruncatesItsProductUnlessCIsZero) {
  // The product is 2.25 + 1.5 ulp and a little.
  const std::string mad_by = "mad.f32 d, 0f3fc00001, 0f3fc00001, ";
  EXPECT_EQ(result_of(32, mad_by + "-2.25;", sm_13), 0x34800000);
  EXPECT_EQ(result_of(32, mad_by + "0.0;", sm_13), 0x40100002);
  EXPECT_EQ(result_of(32, mad_by + "-2.25;", ".version 2.0\n.target sm_20\n"), 0x34c00000);
}

TEST(Sm1x, MapF64ToF32ComputesInF32) {
  constexpr std::string_view mapped = ".version 1.4\n.target sm_10, map_f64_to_f32\n";
  EXPECT_EQ(result_of(64, "div.rn.f64 d, 1.0, 3.0;", mapped), 0x3fd5555560000000);
  EXPECT_EQ(result_of(64, "cvt.rn.f64.s32 d, 16777217;", mapped), 0x4170000000000000);
  EXPECT_EQ(result_of(32, "cvt.rzi.s32.f64 d, 16777217.0;", mapped), 16777216);
  EXPECT_EQ(result_of(1, "setp.eq.f64 d, 16777217.0, 16777216.0;", mapped), 1);
}

TEST(Ptx13, AnUnmarkedInstructionIsApproximateInF32AndRoundedInF64) {
  constexpr std::string_view old = ".version 1.3\n.target sm_13\n";
  EXPECT_EQ(result_of(32, "div.f32 d, 0f7f000000, 0f7f000000;", old), 0);
  EXPECT_EQ(result_of(32, "ex2.f32 d, -130.0;", old), 0);
  EXPECT_EQ(result_of(64, "div.f64 d, 1.0, 3.0;", old), 0x3fd5555555555555);
  EXPECT_EQ(result_of(64, "rcp.f64 d, 3.0;", old), 0x3fd5555555555555);
  EXPECT_EQ(result_of(64, "rsqrt.f64 d, 9.0;", old), 0x3fd5555555555555);
}

}  // namespace
}  // namespace ptxemu::test
