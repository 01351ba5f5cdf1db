// Elements, generated arrays, .npy files and comparison.
#include "memory/typed_array.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "memory/comparison.h"
#include "memory/npy.h"
#include "tests/helpers/npy_file.h"
#include "tests/helpers/refusal.h"

namespace ptxemu::memory {
namespace {

using namespace std::string_literals;
using enum isa::Type;
using test::npy_file;
using test::refusal_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::uint64_t bits(isa::Type type, std::string_view number) { return encode(type, parse_number(number).value()); }

std::string why_not(isa::Type type, std::string_view number) {
  return refusal_of([&] { bits(type, number); }).message;
}

std::vector<std::uint64_t> elements_of(const TypedArray& array) {
  const Bytes bytes = array.bytes();
  const ArrayView view{array.type(), bytes};
  std::vector<std::uint64_t> elements(view.count());
  for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = view[i];
  return elements;
}

TEST(SignedFill, IsTheRandomFillStretchedToBothSigns) {
  for (const isa::Type type : {isa::Type::f16, isa::Type::bf16, isa::Type::f32, isa::Type::f64}) {
    const Bytes positive = TypedArray::random(type, 50, 3).bytes();
    const Bytes both = TypedArray::random(type, 50, 3, true).bytes();
    for (std::uint64_t i = 0; i < 50; ++i)
      EXPECT_EQ(decode(type, ArrayView{type, both}[i]), 2 * decode(type, ArrayView{type, positive}[i]) - 1);
  }
}

TEST(Element, AnIntegerMayBeAnywhereInItsTypesRange) {
  EXPECT_EQ(bits(u8, "255"), 0xffU);
  EXPECT_EQ(bits(s8, "-128"), 0x80U);
  EXPECT_EQ(bits(s32, "-1"), 0xffffffffU);
  EXPECT_EQ(bits(u64, "18446744073709551615"), 0xffffffffffffffffU);
  EXPECT_EQ(bits(s64, "-9223372036854775808"), 0x8000000000000000U);
  EXPECT_EQ(bits(u32, "1e3"), 1000U);
}

TEST(Element, ANumberThatDoesNotFitIsRefusedInsteadOfWrapped) {
  EXPECT_EQ(why_not(u8, "256"), "256 does not fit u8");
  EXPECT_EQ(why_not(u32, "-1"), "-1 does not fit u32");
  EXPECT_EQ(why_not(s8, "128"), "128 does not fit s8");
  EXPECT_EQ(why_not(s32, "1.5"), "1.5 does not fit s32");
  EXPECT_EQ(why_not(s32, "nan"), "nan does not fit s32");
  EXPECT_EQ(why_not(u16, "0x10000"), "0x10000 does not fit u16");
  EXPECT_EQ(why_not(f16, "65520"), "65520 does not fit f16");
  EXPECT_EQ(why_not(f32, "1e39"), "1e+39 does not fit f32");
  EXPECT_THAT(why_not(s64, "-9223372036854775809"), HasSubstr("does not fit"));
}

TEST(Element, AnotherLanguagesNameForATypeSuggestsOurs) {
  const auto hint_for = [](std::string_view name) { return refusal_of([&] { element_type_named(name); }).hint; };
  for (const char* name : {"float", "float32", "fp32", "F32", ".f32"}) EXPECT_EQ(hint_for(name), "did you mean 'f32'?");
  for (const char* name : {"int", "i32", "int32", "int32_t"}) EXPECT_EQ(hint_for(name), "did you mean 's32'?");
  EXPECT_EQ(hint_for("bfloat16"), "did you mean 'bf16'?");
  EXPECT_THAT(hint_for("f8"), HasSubstr("the types are u8, u16"));
}

TEST(Element, HexGivesTheBitsOfAnyType) {
  EXPECT_EQ(bits(f32, "0x7fc00001"), 0x7fc00001U);
  EXPECT_EQ(bits(s8, "0xff"), 0xffU);
}

TEST(Element, HalvesHaveTheirWellKnownEncodings) {
  EXPECT_EQ(bits(f16, "1"), 0x3c00U);
  EXPECT_EQ(bits(f16, "-0.0"), 0x8000U);
  EXPECT_EQ(bits(f16, "65519"), 0x7bffU);
  EXPECT_EQ(bits(f16, "5.9604644775390625e-8"), 0x0001U);
  EXPECT_EQ(bits(f16, "-inf"), 0xfc00U);
  EXPECT_EQ(bits(f16, "nan"), 0x7e00U);
  EXPECT_EQ(bits(bf16, "3.14159"), 0x4049U);
  EXPECT_EQ(bits(bf16, "inf"), 0x7f80U);
  EXPECT_EQ(decode(f16, 0x3555), 0x1.554p-2L);
  EXPECT_EQ(decode(bf16, 0x8001), -0x1p-133L);
}

TEST(Element, EveryHalfRoundsToNearestEvenInOneStep) {
  for (const isa::Type type : {f16, bf16}) {
    for (std::uint64_t low = 0; std::isfinite(decode(type, low + 1)); ++low) {
      const auto tie = static_cast<double>((decode(type, low) + decode(type, low + 1)) / 2);
      // Rounding to a float first would turn these neighbours into the tie.
      ASSERT_EQ(round_to_float(type, std::nextafter(tie, 0)), low);
      ASSERT_EQ(round_to_float(type, std::nextafter(tie, 2 * tie)), low + 1);
      ASSERT_EQ(round_to_float(type, tie), low + low % 2);
    }
  }
}

TEST(Element, AFloatIsShownWithItsBitsSoThatZerosAndNansCanBeToldApart) {
  EXPECT_EQ(describe_element(f32, 0x80000000), "-0 (0x80000000)");
  EXPECT_EQ(describe_element(f16, 0x3e00), "1.5 (0x3e00)");
  EXPECT_EQ(describe_element(s16, 0xfff9), "-7");
  EXPECT_EQ(describe_element(u64, 0xffffffffffffffff), "18446744073709551615");
}

TEST(TypedArray, IotaCountsFromZeroAndWraps) {
  EXPECT_THAT(elements_of(TypedArray::iota(f32, 3)), ElementsAre(0, 0x3f800000, 0x40000000));
  EXPECT_EQ(elements_of(TypedArray::iota(u8, 258)).back(), 1U);
}

TEST(TypedArray, RandomIsTheTopBitsOfSplitMix64) {
  EXPECT_THAT(elements_of(TypedArray::random(u64, 2, 1234567)), ElementsAre(6457827717110365317, 3203168211198807973));
  // From seed 0 its outputs are 0xe220a8397b1dcdaf and 0x6e789e6aa1b965f4.
  EXPECT_THAT(elements_of(TypedArray::random(s16, 2, 0)), ElementsAre(0xe220, 0x6e78));
  EXPECT_EQ(decode(f32, elements_of(TypedArray::random(f32, 1, 0))[0]), 0x0.e220a8p0L);
  EXPECT_EQ(decode(f64, elements_of(TypedArray::random(f64, 1, 0))[0]), 0x0.e220a8397b1dc8p0L);
  EXPECT_EQ(decode(f16, elements_of(TypedArray::random(f16, 1, 0))[0]), 0x0.e22p0L);
  EXPECT_EQ(decode(bf16, elements_of(TypedArray::random(bf16, 1, 0))[0]), 0x0.e2p0L);
}

TEST(TypedArray, AnAbsurdCountIsRefusedEvenIfItsSizeOverflows) {
  EXPECT_THAT(refusal_of([] { TypedArray::iota(u64, std::uint64_t{1} << 61); }).message, HasSubstr("limit of 4 GiB"));
}

TEST(TypedArray, HexIsBytesInMemoryOrder) {
  EXPECT_THAT(elements_of(TypedArray::of_bytes(u16, parse_hex("00fF0100"))), ElementsAre(0xff00, 1));
  EXPECT_THAT(refusal_of([] { parse_hex("123"); }).message, HasSubstr("two digits"));
  EXPECT_THAT(refusal_of([] { parse_hex("000x"); }).message, HasSubstr("'0x', at digit 3"));
  EXPECT_THAT(refusal_of([] { TypedArray::of_bytes(u32, Bytes(6)); }).message, HasSubstr("whole number of u32"));
}

TEST(Npy, EveryHeaderVersionIsRead) {
  for (const char version : {'\1', '\2', '\3'}) {
    const TypedArray array = parse_npy(npy_file("<i2", "False", "(2,)", "\1\2\3\4", version));
    EXPECT_EQ(array.type(), s16);
    EXPECT_THAT(elements_of(array), ElementsAre(0x0201, 0x0403));
  }
}

TEST(Npy, AnyShapeIsFlattened) {
  EXPECT_THAT(elements_of(parse_npy(npy_file("|u1", "False", "()", "\7"))), ElementsAre(7));
  EXPECT_THAT(elements_of(parse_npy(npy_file("|u1", "True", "(0, 3)", ""))), IsEmpty());
  EXPECT_THAT(elements_of(parse_npy(npy_file("|b1", "False", "(2L, 2L)", "\1\0\0\1"s))), ElementsAre(1, 0, 0, 1));
}

TEST(Npy, AnArrayMayHaveAsManyDimensionsAsNumpyAllows) {
  std::string ones = "(";
  for (int i = 0; i < 64; ++i) ones += "1,";
  EXPECT_THAT(elements_of(parse_npy(npy_file("|u1", "True", ones + ")", "\7"))), ElementsAre(7));
  EXPECT_EQ(refusal_of([&] { parse_npy(npy_file("|u1", "True", ones + "1)", "\7")); }).message,
            "the .npy array has more than 64 dimensions");
}

TEST(Npy, FortranOrderAndBigEndianGiveTheSameElementsAsAPlainFile) {
  EXPECT_THAT(elements_of(parse_npy(npy_file("|u1", "True", "(2, 3)", "\1\4\2\5\3\6"))), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(parse_npy(npy_file("|u1", "True", "(2, 3, 2)", "agciekbhdjfl")).bytes(),
            parse_npy(npy_file("|u1", "False", "(2, 3, 2)", "abcdefghijkl")).bytes());
  EXPECT_THAT(elements_of(parse_npy(npy_file(">u2", "False", "(2,)", "\1\2\3\4"))), ElementsAre(0x0102, 0x0304));
}

TEST(Npy, ATypeThatExpectsAConversionIsRefused) {
  const auto why = [](const std::string& dtype, isa::Type type, const std::string& data) {
    return refusal_of([&] { parse_npy(npy_file(dtype, "False", "(1,)", data), type); }).message;
  };
  EXPECT_EQ(why("<i4", f32, "\7\0\0\0"s), "the .npy file holds s32, which cannot be read as f32");
  EXPECT_EQ(why("<f2", bf16, "ab"), "the .npy file holds f16, which cannot be read as bf16");
}

TEST(Npy, ATypeRereadsTheBytesOfAnyElement) {
  const auto reread = [](const std::string& dtype, isa::Type type, const std::string& data) {
    return elements_of(parse_npy(npy_file(dtype, "False", "(1,)", data), type));
  };
  EXPECT_THAT(reread("<f4", u16, "\1\0\2\0"s), ElementsAre(1, 2));
  EXPECT_THAT(reread("<u4", f32, "\0\0\x80\x3f"s), ElementsAre(0x3f800000));
  EXPECT_THAT(reread("|V1", u8, "\x38"), ElementsAre(0x38));
  EXPECT_THAT(reread(">c8", f32, "\x3f\x80\0\0\x40\0\0\0"s), ElementsAre(0x3f800000, 0x40000000));
}

TEST(Npy, IntegersMayBeReadAsOthersOfTheirSizeOrAsBf16) {
  EXPECT_THAT(elements_of(parse_npy(npy_file("|i1", "False", "(1,)", "\xff"), u8)), ElementsAre(255));
  EXPECT_EQ(parse_npy(npy_file("<u2", "False", "(1,)", "ab"), bf16).type(), bf16);
  EXPECT_EQ(parse_npy(npy_file("|V2", "False", "(1,)", "ab"), bf16).type(), bf16);
  EXPECT_EQ(refusal_of([] { parse_npy(npy_file("<f8", "False", "(1,)", "12345678"), f32); }).message,
            "the .npy file holds f64, which cannot be read as f32");
}

TEST(Npy, ABadFileIsRefusedWithItsCause) {
  const auto why = [](const std::string& file) { return refusal_of([&] { parse_npy(file); }).message; };
  EXPECT_THAT(why("1,2,3"), HasSubstr("not a .npy file"));
  EXPECT_THAT(why(npy_file("<c8", "False", "(1,)", "12345678")), HasSubstr("'<c8' is not supported"));
  for (const char* dtype : {"|O", "<U3", "|S4", "<M8[ns]", "<f16", "|V2"}) {
    EXPECT_THAT(why(npy_file(dtype, "False", "(0,)", "")), HasSubstr("'"s + dtype + "' is not supported"));
  }
  EXPECT_THAT(why(npy_file("|u1", "true", "(1,)", "1")), HasSubstr("fortran_order is malformed"));
  EXPECT_THAT(why(npy_file("|u1", "False", "(1,)", "1", 4)), HasSubstr("version 4"));
  EXPECT_THAT(why(npy_file("<f4", "False", "(2,)", "1234")), HasSubstr("4 bytes of data, but its shape needs 8"));
  EXPECT_THAT(why(npy_file("<f4", "False", "(4294967296, 4294967296)", "")), HasSubstr("its shape needs"));
  EXPECT_THAT(why(npy_file("<f4", "False", "(-1,)", "")), HasSubstr("malformed"));
  const std::string whole = npy_file("<f4", "False", "(1,)", "1234");
  for (std::size_t size = 0; size < whole.size(); ++size) EXPECT_THAT(why(whole.substr(0, size)), HasSubstr(".npy"));
}

bool agree(float got, float want, const std::optional<Tolerance>& tolerance, isa::Type type = f32) {
  const auto bytes_of = [](const float& value) { return std::as_bytes(std::span(&value, 1)); };
  return differing_elements(bytes_of(got), {type, bytes_of(want)}, tolerance).none();
}

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

TEST(Comparison, WithoutAToleranceEveryBitCounts) {
  EXPECT_FALSE(agree(-0.0F, 0.0F, {}));
  EXPECT_FALSE(agree(-not_a_number, not_a_number, {}));
  EXPECT_TRUE(agree(not_a_number, not_a_number, {}));
}

TEST(Comparison, AToleranceScalesWithTheWantedValue) {
  EXPECT_TRUE(agree(13, 8, Tolerance{.relative = 0.5, .absolute = 1}));
  EXPECT_FALSE(agree(13.5, 8, Tolerance{.relative = 0.5, .absolute = 1}));
  EXPECT_TRUE(agree(-0.0F, 0.0F, Tolerance{}));
  EXPECT_FALSE(agree(9, 8, Tolerance{.relative = 1}, b32));
}

TEST(Comparison, AnInfinityEqualsOnlyItselfAndAnyNanEqualsAnyNan) {
  const Tolerance wide{.relative = 1e30, .absolute = 1e30};
  EXPECT_TRUE(agree(infinity, infinity, wide));
  EXPECT_FALSE(agree(1, infinity, wide));
  EXPECT_FALSE(agree(-infinity, infinity, wide));
  EXPECT_TRUE(agree(-not_a_number, not_a_number, wide));
  EXPECT_FALSE(agree(not_a_number, 1, wide));
}

}  // namespace
}  // namespace ptxemu::memory
