// Logic, shifts, bit fields, comparison and selection, against the manual's bit-by-bit definitions.
#include <algorithm>
#include <bit>
#include <utility>

#include "tests/emulator/semantics/many_inputs.h"

namespace ptxemu::test {
namespace {

using std::uint32_t, std::uint64_t;

constexpr uint64_t none = 0xffffffff;

bool bit(uint64_t value, uint64_t position) { return position < 64 && (value >> position & 1) != 0; }

uint64_t from_bits(const std::function<bool(uint64_t)>& bit_at) {
  uint64_t value = 0;
  for (uint64_t i = 0; i < 64; ++i) value |= static_cast<uint64_t>(bit_at(i)) << i;
  return value;
}

Inputs all_predicates() {
  Inputs inputs;
  for (uint64_t i = 0; i < 400; ++i) inputs.push_back({i & 1, i / 3 & 1, i / 7 & 1});
  return inputs;
}

TEST(Logic, WorksOnEveryWidthAndOnPredicates) {
  for (const int w : {1, 16, 32, 64}) {
    const std::string type = w == 1 ? "pred" : fmt::format("b{}", w);
    const Inputs inputs = w == 1 ? all_predicates() : integer_inputs(w);
    expect_each("and." + type + " d, a, b;", {w, w, w}, inputs, [](const Operands& in) { return in[0] & in[1]; });
    expect_each("or." + type + " d, a, b;", {w, w, w}, inputs, [](const Operands& in) { return in[0] | in[1]; });
    expect_each("xor." + type + " d, a, b;", {w, w, w}, inputs, [](const Operands& in) { return in[0] ^ in[1]; });
    expect_each("not." + type + " d, a;", {w, w}, inputs, [](const Operands& in) { return ~in[0]; });
    if (w == 1) continue;
    expect_each("cnot." + type + " d, a;", {w, w}, inputs, [](const Operands& in) { return in[0] == 0; });
  }
}

TEST(Logic, OnPredicatesLeavesGuardedOffLanesAloneAndTakesNegations) {
  expect_each("mov.pred d, a; @c and.pred d, !d, b;", {1, 1, 1, 1}, all_predicates(),
              [](const Operands& in) { return in[2] != 0 ? ~in[0] & in[1] : in[0]; });
}

TEST(Lop3, ReturnsItsTableForTheManualsThreeConstants) {
  for (uint64_t table = 0; table < 256; table += 5) {
    EXPECT_EQ(result_of(32, fmt::format("lop3.b32 d, 0xf0f0f0f0, 0xcccccccc, 0xaaaaaaaa, {};", table)),
              table * 0x01010101);
  }
  EXPECT_EQ(result_of(1, "lop3.and.b32 _|d, 1, 3, 5, 0x80, 1;"), 1);
  EXPECT_EQ(result_of(1, "lop3.or.b32 %r1|d, 1, 2, 4, 0x80, 0;"), 0);
}

// Checks the instruction with its count in the last register operand, and then with several constant counts.
void expect_with_counts(const std::string& start, const Widths& widths,
                        const std::function<uint64_t(const Operands&, uint64_t)>& expected) {
  const std::size_t count = widths.size() - 2;
  const Inputs inputs = integer_inputs(std::max(widths[0], 32));
  expect_each(start + "abc"[count] + ";", widths, inputs,
              [&](const Operands& in) { return expected(in, in[count] & ones(32)); });
  for (const uint64_t constant : {0, 1, 15, 16, 31, 32, 33, 63, 64, 257}) {
    expect_each(fmt::format("{}{};", start, constant), widths, inputs,
                [&](const Operands& in) { return expected(in, constant); });
  }
}

TEST(Shift, ClampsItsCountInsteadOfWrappingIt) {
  for (const IntegerType type : integer_types()) {
    const int w = type.width;
    expect_with_counts(fmt::format("shr.{} d, a, ", type.name()), {w, w, 32}, [&](const Operands& in, uint64_t n) {
      return static_cast<uint64_t>(type.value(in[0]) >> std::min<uint64_t>(n, w));
    });
    if (type.is_signed) continue;
    expect_with_counts(fmt::format("shl.b{} d, a, ", w), {w, w, 32},
                       [&](const Operands& in, uint64_t n) { return n < 64 ? in[0] << n : 0; });
  }
}

TEST(FunnelShift, ClampsTo32OrWrapsToFiveBits) {
  for (const std::string mode : {"clamp", "wrap"}) {
    const auto count = [&](uint64_t n) { return mode == "clamp" ? std::min<uint64_t>(n, 32) : n & 31; };
    expect_with_counts("shf.l." + mode + ".b32 d, a, b, ", {32, 32, 32, 32},
                       [&](const Operands& in, uint64_t n) { return (in[1] << 32 | in[0]) << count(n) >> 32; });
    expect_with_counts("shf.r." + mode + ".b32 d, a, b, ", {32, 32, 32, 32},
                       [&](const Operands& in, uint64_t n) { return (in[1] << 32 | in[0]) >> count(n); });
  }
}

TEST(BitField, ReadsEightBitsOfPositionAndLengthUnlessItIs64BitsWide) {
  for (const IntegerType type : integer_types({32, 64})) {
    const int w = type.width;
    const uint64_t msb = w - 1;
    const uint64_t read = w == 32 ? 0xff : 0xffffffff;
    expect_each(fmt::format("bfe.{} d, a, b, c;", type.name()), {w, w, 32, 32}, integer_inputs(w),
                [&](const Operands& in) {
                  const uint64_t pos = in[1] & read;
                  const uint64_t len = in[2] & read;
                  const bool sign = type.is_signed && len != 0 && bit(in[0], std::min(pos + len - 1, msb));
                  return from_bits([&](uint64_t i) { return i < len && pos + i <= msb ? bit(in[0], pos + i) : sign; });
                });
    expect_each(
        fmt::format("bfi.b{} d, a, b, c, e;", w), {w, w, w, 32, 32}, integer_inputs(w), [&](const Operands& in) {
          const uint64_t pos = in[2] & read;
          const uint64_t len = in[3] & read;
          return from_bits([&](uint64_t i) { return i >= pos && i - pos < len ? bit(in[0], i - pos) : bit(in[1], i); });
        });
  }
}

TEST(BitField, MasksAndExtensionsClampOrWrapTheirOperands) {
  for (const std::string mode : {"clamp", "wrap"}) {
    const auto limited = [&](uint64_t n) { return mode == "clamp" ? std::min<uint64_t>(n, 32) : n & 31; };
    expect_each("bmsk." + mode + ".b32 d, a, b;", {32, 32, 32}, integer_inputs(32), [&](const Operands& in) {
      return from_bits([&](uint64_t i) { return i >= limited(in[0]) && i - limited(in[0]) < limited(in[1]); });
    });
    for (const IntegerType type : integer_types({32})) {
      expect_each(
          fmt::format("szext.{}.{} d, a, b;", mode, type.name()), {32, 32, 32}, integer_inputs(32),
          [&](const Operands& in) {
            const uint64_t n = limited(in[1]);
            return from_bits([&](uint64_t i) { return i < n ? bit(in[0], i) : type.is_signed && bit(in[0], n - 1); });
          });
    }
  }
}

TEST(BitCounting, CountsFindsAndReverses) {
  for (const IntegerType type : integer_types({32, 64})) {
    const int w = type.width;
    const Inputs inputs = integer_inputs(w);
    const auto highest = [&](uint64_t a, bool wanted) {
      for (uint64_t i = w; i-- > 0;) {
        if (bit(a, i) == wanted) return i;
      }
      return none;
    };
    const auto found = [&](const Operands& in) { return highest(in[0], type.value(in[0]) >= 0); };
    expect_each(fmt::format("bfind.{} d, a;", type.name()), {32, w}, inputs, found);
    expect_each(fmt::format("bfind.shiftamt.{} d, a;", type.name()), {32, w}, inputs,
                [&](const Operands& in) { return found(in) == none ? none : w - 1 - found(in); });
    expect_each(fmt::format("clz.b{} d, a;", w), {32, w}, inputs,
                [&](const Operands& in) { return in[0] == 0 ? w : w - 1 - highest(in[0], true); });
    expect_each(fmt::format("popc.b{} d, a;", w), {32, w}, inputs,
                [](const Operands& in) { return std::popcount(in[0]); });
    expect_each(fmt::format("brev.b{} d, a;", w), {w, w}, inputs,
                [&](const Operands& in) { return from_bits([&](uint64_t i) { return bit(in[0], w - 1 - i); }); });
  }
}

TEST(Fns, CountsFromTheBaseBitInTheOffsetsDirection) {
  EXPECT_EQ(result_of(32, "fns.b32 d, 0xaaaaaaaa, 3, 1;"), 3);
  EXPECT_EQ(result_of(32, "fns.b32 d, 0xaaaaaaaa, 3, -1;"), 3);
  EXPECT_EQ(result_of(32, "fns.b32 d, 0xaaaaaaaa, 2, 3;"), 7);
  EXPECT_EQ(result_of(32, "fns.b32 d, 0xaaaaaaaa, 2, -1;"), 1);
  EXPECT_EQ(result_of(32, "fns.b32 d, 0xaaaaaaaa, 2, -2;"), none);
  EXPECT_EQ(result_of(32, "fns.b32 d, 0xaaaaaaaa, 2, 0;"), none);
  EXPECT_EQ(result_of(32, "fns.b32 d, 0xaaaaaaaa, 5, 0;"), 5);
  EXPECT_EQ(result_of(32, "fns.b32 d, 0xaaaaaaaa, 0, 17;"), none);
}

TEST(Prmt, ANibblesTopBitSpreadsTheChosenBytesSign) {
  expect_each("prmt.b32 d, a, b, c;", {32, 32, 32, 32}, integer_inputs(32), [](const Operands& in) {
    return from_bits([&](uint64_t i) {
      const uint64_t nibble = in[2] >> i / 8 * 4 & 15;
      return bit(in[1] << 32 | in[0], nibble % 8 * 8 + (nibble >= 8 ? 7 : i % 8));
    });
  });
}

TEST(Prmt, ANamedModeReadsTwoBitsAndNeverSpreads) {
  // The number of the byte that goes to position i.
  const std::vector<std::pair<std::string, uint64_t (*)(uint64_t, uint64_t)>> named = {
      {"f4e", [](uint64_t c, uint64_t i) { return c + i; }},
      {"b4e", [](uint64_t c, uint64_t i) { return (c - i) % 8; }},
      {"rc8", [](uint64_t c, uint64_t) { return c; }},
      {"ecl", [](uint64_t c, uint64_t i) { return std::max(c, i); }},
      {"ecr", [](uint64_t c, uint64_t i) { return std::min(c, i); }},
      {"rc16", [](uint64_t c, uint64_t i) { return c % 2 * 2 + i % 2; }}};
  for (const auto& mode : named) {
    expect_each("prmt.b32." + mode.first + " d, a, b, c;", {32, 32, 32, 32}, integer_inputs(32),
                [&](const Operands& in) {
                  return from_bits(
                      [&](uint64_t i) { return bit(in[1] << 32 | in[0], mode.second(in[2] & 3, i / 8) * 8 + i % 8); });
                });
  }
}

TEST(Setp, ComparesIntegersByTheirSignedness) {
  using Int = __int128_t;
  struct Relation {
    std::string name, unsigned_name;
    std::function<bool(Int, Int)> holds;
  };
  const std::vector<Relation> tests = {{"eq", "eq", std::equal_to()}, {"ne", "ne", std::not_equal_to()},
                                       {"lt", "lo", std::less()},     {"le", "ls", std::less_equal()},
                                       {"gt", "hi", std::greater()},  {"ge", "hs", std::greater_equal()}};
  for (const IntegerType type : integer_types()) {
    for (const Relation& test : tests) {
      for (const std::string& name : {test.name, type.is_signed ? test.name : test.unsigned_name}) {
        expect_each(fmt::format("setp.{}.{} d, a, b;", name, type.name()), {1, type.width, type.width},
                    integer_inputs(type.width),
                    [&](const Operands& in) { return test.holds(type.value(in[0]), type.value(in[1])); });
      }
    }
  }
}

TEST(Setp, CombinesTheOutcomeAndItsOppositeWithAPredicateThatMayBeAResult) {
  const std::string both = " selp.u32 d, 2, 0, c; @%p1 add.u32 d, d, 1;";
  const auto expect = [&](const std::string& setp, const std::function<uint64_t(uint64_t, uint64_t)>& combine) {
    expect_each(setp + both, {32, 32, 32, 1}, all_predicates(), [&](const Operands& in) {
      return 2 * combine(in[0] < in[1] ? 1 : 0, in[2]) + combine(in[0] < in[1] ? 0 : 1, in[2]);
    });
  };
  expect("setp.lt.u32 c|%p1, a, b;", [](uint64_t t, uint64_t) { return t; });
  expect("setp.lt.and.u32 c|%p1, a, b, c;", std::bit_and());
  expect("setp.lt.or.u32 c|%p1, a, b, !c;", [](uint64_t t, uint64_t c) { return t | (c ^ 1); });
  expect("setp.lt.xor.u32 c|%p1, a, b, c;", std::bit_xor());
}

TEST(Set, WritesAllOnesOrOnePointZero) {
  EXPECT_EQ(result_of(32, "set.lt.s32.s64 d, -1, 0;"), 0xffffffff);
  EXPECT_EQ(result_of(32, "set.lt.u32.u64 d, -1, 0;"), 0);
  EXPECT_EQ(result_of(32, "set.eq.f32.b16 d, 1, 1;"), 0x3f800000);
  EXPECT_EQ(result_of(32, "set.eq.and.f32.b16 d, 1, 1, 0;"), 0);
  EXPECT_EQ(result_of(16, "set.gt.f16.f32 d, 2.0, 1.0;"), 0x3c00);
  EXPECT_EQ(result_of(16, "set.gt.bf16.s32 d, 2, 1;"), 0x3f80);
  EXPECT_EQ(result_of({16, 16, 16}, "set.ltu.u16.f16 d, a, b;", {0x7fff, 0}), 0xffff);
  EXPECT_EQ(result_of({32, 32, 32}, "set.lt.f16x2.f16x2 d, a, b;", {0x3c004000, 0x40003c00}), 0x3c000000);
  EXPECT_EQ(result_of({32, 32, 32}, "set.gt.u32.bf16x2 d, a, b;", {0x3f804000, 0x40003f80}), 0x0000ffff);
}

TEST(Selp, CopiesBits) {
  for (const auto& [type, w] : {std::pair("b16", 16), std::pair("f32", 32), std::pair("f64", 64)}) {
    expect_each(fmt::format("selp.{} d, a, b, c;", type), {w, w, w, 1}, integer_inputs(w),
                [](const Operands& in) { return (in[2] & ones(32)) != 0 ? in[0] : in[1]; });
  }
}

TEST(Slct, PicksAForMinusZeroAndBForNan) {
  EXPECT_EQ(result_of(64, "slct.b64.s32 d, 1, 2, 0;"), 1);
  EXPECT_EQ(result_of(64, "slct.b64.s32 d, 1, 2, -1;"), 2);
  EXPECT_EQ(result_of(32, "slct.f32.f32 d, 0fffc00001, 2.0, 0f80000000;"), 0xffc00001);
  EXPECT_EQ(result_of(16, "slct.u16.f32 d, 1, 2, 0f7fc00000;"), 2);
  EXPECT_EQ(result_of(16, "slct.u16.f32 d, 1, 2, 0f80000001;"), 2);
  EXPECT_EQ(result_of(16, "slct.ftz.u16.f32 d, 1, 2, 0f80000001;"), 1);
}

}  // namespace
}  // namespace ptxemu::test
