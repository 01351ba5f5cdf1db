// Integer arithmetic, carry chains and the video instructions, against 128-bit arithmetic and the manual.
#include <algorithm>

#include "tests/emulator/semantics/many_inputs.h"

namespace ptxemu::test {
namespace {

using Int = __int128_t;
using std::uint32_t, std::uint64_t;

// `form` has a {} for the type.
void expect_on(const IntegerType& type, std::string_view form, const std::function<Int(Int, Int, Int)>& expected) {
  const int w = type.width;
  expect_each(fmt::format(fmt::runtime(form), type.name()), {w, w, w, w}, integer_inputs(w), [&](const Operands& in) {
    return static_cast<uint64_t>(expected(type.value(in[0]), type.value(in[1]), type.value(in[2])));
  });
}

// The low 128 bits of the product, which are enough for 64-bit operands.
__uint128_t product(Int a, Int b) { return static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b); }

TEST(IntegerArithmetic, WrapsInEveryType) {
  for (const IntegerType type : integer_types()) {
    const auto low = [](Int a, Int b) -> Int { return static_cast<uint64_t>(product(a, b)); };
    const auto high = [&](Int a, Int b) -> Int { return static_cast<uint64_t>(product(a, b) >> type.width); };
    expect_on(type, "add.{} d, a, b;", [](Int a, Int b, Int) { return a + b; });
    expect_on(type, "sub.{} d, a, b;", [](Int a, Int b, Int) { return a - b; });
    expect_on(type, "mul.lo.{} d, a, b;", [&](Int a, Int b, Int) { return low(a, b); });
    expect_on(type, "mul.hi.{} d, a, b;", [&](Int a, Int b, Int) { return high(a, b); });
    expect_on(type, "mad.lo.{} d, a, b, c;", [&](Int a, Int b, Int c) { return low(a, b) + c; });
    expect_on(type, "mad.hi.{} d, a, b, c;", [&](Int a, Int b, Int c) { return high(a, b) + c; });
    expect_on(type, "sad.{} d, a, b, c;", [](Int a, Int b, Int c) { return c + (a < b ? b - a : a - b); });
    expect_on(type, "min.{} d, a, b;", [](Int a, Int b, Int) { return std::min(a, b); });
    expect_on(type, "max.{} d, a, b;", [](Int a, Int b, Int) { return std::max(a, b); });
    if (!type.is_signed) continue;
    expect_on(type, "neg.{} d, a;", [](Int a, Int, Int) { return -a; });
    expect_on(type, "abs.{} d, a;", [](Int a, Int, Int) { return a < 0 ? -a : a; });
  }
}

TEST(IntegerArithmetic, DividesTowardZeroAndGivesAllOnesForAZeroDivisor) {
  for (const IntegerType type : integer_types()) {
    expect_on(type, "div.{} d, a, b;", [](Int a, Int b, Int) { return b == 0 ? -1 : a / b; });
    expect_on(type, "rem.{} d, a, b;", [](Int a, Int b, Int) { return b == 0 ? -1 : a % b; });
  }
  EXPECT_EQ(result_of(32, "div.s32 d, 0x80000000, -1;"), 0x80000000);
  EXPECT_EQ(result_of(32, "rem.s32 d, 0x80000000, -1;"), 0);
}

TEST(IntegerArithmetic, ClampsUnderSatAndRelu) {
  expect_on(s32, "add.sat.{} d, a, b;", [](Int a, Int b, Int) { return s32.clamped(a + b); });
  expect_on(s32, "sub.sat.{} d, a, b;", [](Int a, Int b, Int) { return s32.clamped(a - b); });
  expect_on(s32, "mad.hi.sat.{} d, a, b, c;", [](Int a, Int b, Int c) { return s32.clamped((a * b >> 32) + c); });
  expect_on(s32, "min.relu.{} d, a, b;", [](Int a, Int b, Int) { return std::max<Int>(std::min(a, b), 0); });
  expect_on(s32, "max.relu.{} d, a, b;", [](Int a, Int b, Int) { return std::max<Int>({a, b, 0}); });
}

TEST(IntegerArithmetic, KeepsTheHalvesOfAPackedTypeApart) {
  EXPECT_EQ(result_of({32, 32, 32}, "add.u16x2 d, a, b;", {0x0001ffff, 0x00020002}), 0x00030001);
  EXPECT_EQ(result_of({32, 32, 32}, "add.s16x2 d, a, b;", {0xffffffff, 0x0002ffff}), 0x0001fffe);
  EXPECT_EQ(result_of({32, 32, 32}, "min.u16x2 d, a, b;", {0xffff0001, 0x0002fffe}), 0x00020001);
  EXPECT_EQ(result_of({32, 32, 32}, "min.s16x2 d, a, b;", {0xffff0001, 0x0002fffe}), 0xfffffffe);
  EXPECT_EQ(result_of({32, 32, 32}, "max.relu.s16x2 d, a, b;", {0xffff0001, 0xfff0fffe}), 0x00000001);
}

TEST(WideMultiply, KeepsTheWholeProduct) {
  for (const IntegerType type : integer_types({16, 32})) {
    const int w = type.width;
    const auto whole = [&](uint64_t a, uint64_t b) { return static_cast<uint64_t>(type.value(a) * type.value(b)); };
    expect_each(fmt::format("mul.wide.{} d, a, b;", type.name()), {2 * w, w, w}, integer_inputs(w),
                [&](const Operands& in) { return whole(in[0], in[1]); });
    expect_each(fmt::format("mad.wide.{} d, a, b, c;", type.name()), {2 * w, w, w, 2 * w}, integer_inputs(2 * w),
                [&](const Operands& in) { return whole(in[0], in[1]) + in[2]; });
    for (const uint64_t constant : {0UL, 1UL, 2UL, 12UL, 1UL << (w - 2), 1UL << (w - 1), ones(w) - 3}) {
      expect_each(fmt::format("mul.wide.{} d, a, {};", type.name(), constant), {2 * w, w}, integer_inputs(w),
                  [&](const Operands& in) { return whole(in[0], constant); });
    }
  }
}

TEST(Mul24, TakesTheLow24BitsAndCallsBits47To16High) {
  for (const IntegerType type : integer_types({32})) {
    const IntegerType low{type.is_signed, 24};
    const auto whole = [&](Int a, Int b) { return low.value(a) * low.value(b); };
    expect_on(type, "mul24.lo.{} d, a, b;", [&](Int a, Int b, Int) { return whole(a, b); });
    expect_on(type, "mul24.hi.{} d, a, b;", [&](Int a, Int b, Int) { return whole(a, b) >> 16; });
    expect_on(type, "mad24.lo.{} d, a, b, c;", [&](Int a, Int b, Int c) { return whole(a, b) + c; });
    expect_on(type, "mad24.hi.{} d, a, b, c;", [&](Int a, Int b, Int c) { return (whole(a, b) >> 16) + c; });
  }
  EXPECT_EQ(result_of(32, "mad24.hi.sat.s32 d, 0x7fffff, 0x7fffff, 0x7fffffff;"), 0x7fffffff);
}

TEST(DotProduct, ExtendsEachOperandByItsOwnType) {
  for (const IntegerType a : integer_types({32})) {
    for (const IntegerType b : integer_types({32})) {
      const auto expect = [&](std::string_view opcode, int a_width, int first_byte) {
        expect_each(fmt::format("{}.{}.{} d, a, b, c;", opcode, a.name(), b.name()), {32, 32, 32, 32},
                    integer_inputs(32), [&](const Operands& in) {
                      Int sum = in[2];
                      for (int i = 0; i < 32 / a_width; ++i) {
                        sum += IntegerType{a.is_signed, a_width}.value(in[0] >> a_width * i) *
                               IntegerType{b.is_signed, 8}.value(in[1] >> 8 * (first_byte + i));
                      }
                      return static_cast<uint64_t>(sum);
                    });
      };
      expect("dp4a", 8, 0);
      expect("dp2a.lo", 16, 0);
      expect("dp2a.hi", 16, 2);
    }
  }
}

TEST(CarryChain, CarriesAsUnsignedWhateverTheType) {
  for (const IntegerType type : integer_types({32, 64})) {
    const int w = type.width;
    const auto raw = [&](Int x) -> Int { return static_cast<uint64_t>(x) & ones(w); };
    const auto high = [&](Int a, Int b) { return raw(static_cast<uint64_t>(product(a, b) >> w)); };
    const auto low = [&](Int a, Int b) { return raw(static_cast<uint64_t>(product(a, b))); };
    const auto carry = [&](Int a, Int b) { return (raw(a) + raw(b)) >> w; };
    expect_on(type, "add.cc.{0} d, a, b; addc.{0} d, d, c;",
              [&](Int a, Int b, Int c) { return a + b + c + carry(a, b); });
    expect_on(type, "add.cc.{0} d, a, b; addc.cc.{0} d, b, c; addc.{0} d, 0, 0;",
              [&](Int a, Int b, Int c) { return (raw(b) + raw(c) + carry(a, b)) >> w; });
    expect_on(type, "sub.cc.{0} d, a, b; subc.{0} d, d, c;",
              [&](Int a, Int b, Int c) { return a - b - c - (raw(a) < raw(b) ? 1 : 0); });
    expect_on(type, "sub.cc.{0} d, a, b; subc.cc.{0} d, b, c; subc.{0} d, 0, 0;",
              [&](Int a, Int b, Int c) { return (raw(b) - raw(c) - (raw(a) < raw(b) ? 1 : 0)) >> w; });
    expect_on(type, "mad.lo.cc.{0} d, a, b, c; madc.hi.{0} d, a, b, d;",
              [&](Int a, Int b, Int c) { return low(a, b) + c + high(a, b) + carry(low(a, b), c); });
    expect_on(type, "mad.hi.cc.{0} d, a, b, c; madc.lo.cc.{0} d, a, c, b; addc.{0} d, 0, 0;",
              [&](Int a, Int b, Int c) { return (low(a, c) + raw(b) + carry(high(a, b), c)) >> w; });
  }
}

TEST(CarryChain, OnlyACcFormWritesTheFlag) {
  EXPECT_EQ(result_of(32, "add.cc.u32 d, -1, 1; add.u32 d, 0, 0; addc.u32 d, 0, 0; addc.u32 d, d, 0;"), 2);
}

TEST(CarryChain, TheFlagMeansNoBorrowAfterASubtraction) {
  EXPECT_EQ(result_of(32, "sub.cc.u32 d, 5, 3; addc.u32 d, 0, 0;"), 1);
  EXPECT_EQ(result_of(32, "sub.cc.u32 d, 3, 5; addc.u32 d, 0, 0;"), 0);
  EXPECT_EQ(result_of(32, "add.cc.u32 d, 0, 0; subc.u32 d, 7, 2;"), 4);
}

uint64_t video(const std::string& instruction, uint32_t a, uint32_t b, uint32_t c = 0) {
  return result_of({32, 32, 32, 32}, instruction, {a, b, c});
}

TEST(ScalarVideo, ExtendsEachSelectedPartByItsOwnType) {
  EXPECT_EQ(video("vadd.s32.s32.u32 d, a.b1, b.h1;", 0x0000ff00, 0xffff0000), 0xfffe);
  EXPECT_EQ(video("vsub.s32.u32.s32 d, a.b3, b.h0;", 0x80000000, 0x0000fffe), 130);
  EXPECT_EQ(video("vabsdiff.u32.s32.u32 d, a, b;", -5, 7), 12);
  EXPECT_EQ(video("vmin.s32.s32.u32 d, a, b;", -5, 0xfffffff0), 0xfffffffb);
  EXPECT_EQ(video("vmax.s32.s32.u32 d, a, b;", -5, 0xfffffff0), 0xfffffff0);
  EXPECT_EQ(video("vset.s32.u32.lt d, a, b;", -1, 0), 1);
}

TEST(ScalarVideo, SaturatesToTheDestinationsPartBeforeMerging) {
  EXPECT_EQ(video("vadd.u32.u32.u32.sat d, a, b;", 0xffffffff, 2), 0xffffffff);
  EXPECT_EQ(video("vsub.u32.u32.u32.sat d, a, b;", 1, 2), 0);
  EXPECT_EQ(video("vadd.s32.u32.u32.sat d.b2, a, b, c;", 100, 100, 0x11223344), 0x117f3344);
  EXPECT_EQ(video("vadd.s32.u32.u32 d.h1, a, b, c;", 0xffff, 3, 0x11223344), 0x00023344);
}

TEST(ScalarVideo, CombinesWithCInTheDestinationsSignedness) {
  EXPECT_EQ(video("vabsdiff.u32.u32.u32.add d, a, b, c;", 3, 10, 100), 107);
  EXPECT_EQ(video("vadd.s32.s32.s32.min d, a, b, c;", 3, 4, -1), 0xffffffff);
  EXPECT_EQ(video("vadd.u32.s32.s32.min d, a, b, c;", 3, 4, -1), 7);
  EXPECT_EQ(video("vset.u32.u32.ge.max d, a, b, c;", 4, 4, 0), 1);
}

TEST(ScalarVideo, ShiftsClampOrWrapTheirCount) {
  EXPECT_EQ(video("vshl.u32.u32.u32.clamp d, a, b;", 1, 33), 0);
  EXPECT_EQ(video("vshl.u32.u32.u32.wrap d, a, b;", 1, 33), 2);
  EXPECT_EQ(video("vshl.u32.u32.u32.sat.clamp d, a, b;", 1, 33), 0xffffffff);
  EXPECT_EQ(video("vshr.s32.s32.u32.clamp d, a, b;", -8, 40), 0xffffffff);
  EXPECT_EQ(video("vshr.u32.u32.u32.wrap d, a.h1, b.b1;", 0x80000000, 0x2400), 0x0800);
}

TEST(Vmad, NegatesAddsOneScalesAndSaturates) {
  EXPECT_EQ(video("vmad.u32.u32.u32 d, a.b1, b.h0, c;", 0x0300, 0x10005, 7), 22);
  EXPECT_EQ(video("vmad.s32.u32.u32 d, -a, b, c;", 3, 5, 7), 0xfffffff8);
  EXPECT_EQ(video("vmad.s32.u32.u32 d, -a, -b, c;", 3, 5, 7), 22);
  EXPECT_EQ(video("vmad.s32.u32.u32.sat d, a, b, -c;", 3, 5, 17), 0xfffffffe);
  EXPECT_EQ(video("vmad.u32.u32.u32.po.shr7 d, a, b, c;", 16, 15, 15), 2);
  EXPECT_EQ(video("vmad.s32.s32.s32.shr15 d, a, b, c;", -65536, 65536, 0), 0xfffe0000);
  EXPECT_EQ(video("vmad.u32.u32.u32.sat d, a, b, c;", 0xffffffff, 0xffffffff, 0), 0xffffffff);
  EXPECT_EQ(video("vmad.s32.s32.u32.sat d, a, b, c;", 0x80000000, 2, 0), 0x80000000);
}

TEST(SimdVideo, OperatesOnEachPart) {
  EXPECT_EQ(video("vadd4.u32.u32.u32 d, a, b, c;", 0xff800201, 0x02800304), 0x01000505);
  EXPECT_EQ(video("vadd4.u32.u32.u32.sat d, a, b, c;", 0xff800201, 0x02800304), 0xffff0505);
  EXPECT_EQ(video("vsub2.s32.s32.s32.sat d, a, b, c;", 0x80000005, 0x00010007), 0x8000fffe);
  EXPECT_EQ(video("vmin4.s32.s32.s32 d, a, b, c;", 0xff7f0102, 0x01800201), 0xff800101);
  EXPECT_EQ(video("vmax2.u32.u32.u32 d, a, b, c;", 0xffff0001, 0x00010002), 0xffff0002);
  EXPECT_EQ(video("vset4.u32.u32.gt d, a, b, c;", 0x05010300, 0x04020301), 0x01000000);
}

TEST(SimdVideo, AveragesRoundAwayFromZero) {
  EXPECT_EQ(video("vavrg2.s32.s32.s32 d, a, b, c;", 0xffff0001, 0xfffe0002), 0xfffe0002);
  EXPECT_EQ(video("vavrg4.u32.u32.u32 d, a, b, c;", 0xff000102, 0xfe010102), 0xff010102);
}

TEST(SimdVideo, SelectsFromBothSourcesAndMergesOrAccumulatesUnderTheMask) {
  EXPECT_EQ(video("vadd4.u32.u32.u32 d, a.b7700, b.b0123, c;", 0x04030201, 0x40302010), 0x41420405);
  EXPECT_EQ(video("vadd2.u32.u32.u32 d.h1, a.h02, b.h33, c;", 0x00020001, 0x00200010, 0xaaaabbbb), 0x0021bbbb);
  EXPECT_EQ(video("vabsdiff4.u32.u32.u32.add d, a, b, c;", 0x0a0001ff, 0x000a0300, 1000), 1277);
  EXPECT_EQ(video("vsub4.s32.u32.u32.add d.b20, a, b, c;", 0x09010901, 0x00030004, 10), 5);
  EXPECT_EQ(video("vset2.s32.s32.ne.add d, a, b, c;", 0x00010002, 0x00030004, 5), 7);
}

}  // namespace
}  // namespace ptxemu::test
