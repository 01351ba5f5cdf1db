// Launch files, arguments given as text, and kernels' names.
#include <gmock/gmock.h>

#include "isa/validation/validator.h"
#include "tests/helpers/npy_file.h"
#include "tests/helpers/refusal.h"
#include "tests/helpers/scratch.h"
#include "workload/argument_text.h"
#include "workload/launch_file.h"
#include "workload/modules.h"

namespace ptxemu::workload {
namespace {

using namespace std::string_literals;
using enum isa::Type;
using memory::parse_hex;
using test::refusal_of;
using testing::HasSubstr;

class LaunchFile : public testing::Test {
 protected:
  Workload read(const std::string& text) { return read_launch_file(scratch.write("launch.json", text)); }
  support::Diagnostic refusal(const std::string& text) {
    return refusal_of([&] { read(text); });
  }

  // A launch file with one buffer, x.
  static std::string with(const std::string& data, const std::string& launch = "", const std::string& more = "") {
    return R"({"module": "k.ptx", "buffers": {"x": )" + data + R"(}, "launches": [{"kernel": "k")" + launch + "}]" +
           more + "}";
  }
  memory::Bytes bytes_of(const std::string& data) { return read(with(data)).buffers.front().data.bytes(); }

  const std::string word = R"({"type": "u32", "count": 1})";
  test::Scratch scratch;
};

TEST_F(LaunchFile, DataComesFromValuesAFillAFileOrHex) {
  scratch.write("a.bin", "\1\2");
  EXPECT_EQ(bytes_of(R"({"type": "s16", "values": [1, -2, "0x8000"]})"), parse_hex("0100feff0080"));
  EXPECT_EQ(bytes_of(R"({"type": "f32", "values": [1, "-inf"]})"), parse_hex("0000803f000080ff"));
  EXPECT_EQ(bytes_of(R"({"type": "u8", "count": 2})"), parse_hex("0000"));
  EXPECT_EQ(bytes_of(R"({"type": "u8", "count": 3, "fill": "iota"})"), parse_hex("000102"));
  EXPECT_EQ(bytes_of(R"({"type": "u8", "count": 2, "fill": "random"})"), parse_hex("e26e"));
  EXPECT_EQ(bytes_of(R"({"type": "f16", "count": 2, "fill": 1.5})"), parse_hex("003e003e"));
  EXPECT_EQ(bytes_of(R"({"type": "u16", "file": "a.bin"})"), parse_hex("0102"));
  EXPECT_EQ(bytes_of(R"({"hex": "00ff"})"), parse_hex("00ff"));
}

TEST_F(LaunchFile, ANumpyFileIsKnownByItsExtensionInAnyCase) {
  scratch.write("A.NPY", test::npy_file(">u2", "False", "(1,)", "\1\2"));
  EXPECT_EQ(bytes_of(R"({"file": "A.NPY"})"), parse_hex("0201"));
}

TEST_F(LaunchFile, AFileInSomeFormatIsNeverTakenForRawNumbers) {
  scratch.write("a.dat", test::npy_file("<u2", "False", "(1,)", "\1\2"));
  EXPECT_EQ(bytes_of(R"({"type": "u16", "file": "a.dat"})"), parse_hex("0102"));
  scratch.write("a.npz", "PK\3\4");
  EXPECT_THAT(refusal(with(R"({"file": "a.npz"})")).message, HasSubstr("this is a .npz archive"));
  scratch.write("a.csv", "1,2\n");
  EXPECT_THAT(refusal(with(R"({"type": "f32", "file": "a.csv"})")).message,
              HasSubstr("a .csv file cannot be read as raw f32"));
  EXPECT_EQ(bytes_of(R"({"type": "u8", "file": "a.csv"})"), parse_hex("312c320a"));
}

TEST_F(LaunchFile, MinusZeroKeepsItsSignAsAFloat) {
  EXPECT_EQ(bytes_of(R"({"type": "f16", "values": [-0, 0]})"), parse_hex("00800000"));
  EXPECT_EQ(bytes_of(R"({"type": "u16", "values": [-0, "-0"]})"), parse_hex("00000000"));
}

TEST_F(LaunchFile, TheHabitsOfOtherLanguagesGetAHint) {
  EXPECT_EQ(refusal("[1, /* last */ ]").hint, "remove the comma after the last item");
  EXPECT_EQ(refusal(R"({"a": 1,})").hint, "remove the comma after the last item");
  EXPECT_EQ(refusal(R"({"a": ])").hint, "");
  for (const char* text : {"{'a': 1}", "{a: 1}", "[NaN]", "[-Infinity]", "# why\n{}", "{\u201ca\u201d: 1}"}) {
    EXPECT_THAT(refusal(text).hint, HasSubstr("straight double quotes")) << text;
  }
  EXPECT_EQ(refusal(R"({"module": "ptx\k.ptx"})").hint, "write a path with /");
  EXPECT_EQ(refusal("{\"note\": \"caf\xe9\"}").hint, "save the file as UTF-8");
}

TEST_F(LaunchFile, NothingAfterANulIsIgnored) {
  EXPECT_EQ(refusal(with(word) + "\0{}"s).message, "this file is binary, not JSON");
  EXPECT_EQ(refusal(with(R"({"file": "a\u0000b"})")).message, "buffers.x.file: a string cannot hold \\u0000");
}

TEST_F(LaunchFile, AnExpectationOfAnotherTypeIsToldSo) {
  EXPECT_EQ(refusal(with(word, "", R"(, "expect": {"x": {"type": "f64", "count": 1}})")).hint,
            "it holds f64, and the buffer u32");
}

TEST_F(LaunchFile, PathsAreRelativeToItAndMissingDimensionsAreOne) {
  const Workload workload = read(with(word, R"(, "grid": [2, 3], "block": 64, "shared": 16)"));
  EXPECT_EQ(workload.module, scratch.path("k.ptx"));
  EXPECT_EQ(workload.launches[0].grid, (isa::Dim3{2, 3, 1}));
  EXPECT_EQ(workload.launches[0].block, (isa::Dim3{64, 1, 1}));
  EXPECT_EQ(workload.launches[0].dynamic_shared, 16U);
}

TEST_F(LaunchFile, ABomCrlfCommentsNotesAndATrailingNulChangeNothing) {
  const Workload workload = read(
      "\xef\xbb\xbf// caf\xe9\r\n{\t\"note\": \"\xc3\xa9\", /* why */ \"module\": \"k.ptx\",\r\n"
      "\"buffers\": {\"note\": \"none\"}, \"launches\": [{\"note\": 1, \"kernel\": \"k\"}]}\r\n\0"s);
  EXPECT_EQ(workload.launches[0].kernel, "k");
  EXPECT_EQ(workload.launches[0].file_line.line, 3U);
  EXPECT_TRUE(workload.buffers.empty());
}

TEST_F(LaunchFile, ASyntaxErrorHasItsLineAndColumn) {
  const support::Diagnostic error = refusal("{\n  \"grid\": [1, 2}\n}");
  EXPECT_EQ(error.message, "invalid JSON: unexpected '}'; expected ']'");
  EXPECT_EQ(error.where.line, 2U);
  EXPECT_EQ(error.where.column, 16U);
  EXPECT_THAT(refusal("").message, HasSubstr("unexpected end of input"));
  EXPECT_THAT(refusal(std::string(100'000, '[')).message, HasSubstr("nested more than 64 deep"));
}

TEST_F(LaunchFile, AMisspeltKeyOrBufferGetsASuggestion) {
  const support::Diagnostic key = refusal(with(word, ",\n\"gird\": 1\n"));
  EXPECT_EQ(key.message, "launches[0]: unknown key 'gird'");
  EXPECT_EQ(key.hint, "did you mean 'grid'?");
  EXPECT_EQ(key.where.line, 2U);
  const support::Diagnostic buffer = refusal(with(word, R"(, "args": [1, "X"])"));
  EXPECT_EQ(buffer.message, "launches[0].args[1]: there is no buffer 'X'");
  EXPECT_EQ(buffer.hint, "did you mean 'x'?");
  EXPECT_EQ(refusal(with(word, R"(, "args": [{"offset": 4, "bufer": "x"}])")).hint, "did you mean 'buffer'?");
  EXPECT_EQ(refusal(with(R"({"type": "u8", "count": 1, "fill": "radnom", "seed": 1})")).hint, "did you mean 'random'?");
}

TEST_F(LaunchFile, WhatCannotBeMeantIsRefusedWithItsPath) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {with(R"({"type": "u8", "count": 1, "count": 2})"), "the key 'count' appears twice"},
      {with(R"({"type": "u8", "values": [1, 256]})"), "buffers.x.values[1]: 256 does not fit u8"},
      {with(R"({"type": "float", "count": 1})"), "buffers.x.type: unknown type 'float'"},
      {with(R"({"count": 1})"), "buffers.x: the key 'type' is missing"},
      {with(R"({"type": "u8", "count": -1})"), "buffers.x.count: -1 does not fit"},
      {with(R"({"type": "f64", "count": 1e12})"), "buffers.x: 1000000000000 elements of f64 exceed the limit"},
      {with(R"({"type": "u8", "count": 1, "values": [1]})"), "'values' and 'count' cannot go together"},
      {with(R"({"type": "u8", "values": [1], "fill": 2})"), "buffers.x.fill: this key goes only with 'count'"},
      {with(R"({"type": "u8", "count": 1, "fill": "ones"})"), "unknown fill 'ones'"},
      {with(R"({"type": "u8", "count": 1, "seed": 1})"), "only the fills \"random\" and \"signed\" take a seed"},
      {with(R"({"file": "absent.npy"})"), "absent.npy': No such file"},
      {with(word + R"(, "../y": )" + word), "'../y' cannot name a buffer"},
      {with(word, R"(, "grid": [1, 1, 1, 1])"), "launches[0].grid: there are at most three dimensions"},
      {with(word, R"(, "args": [true])"), "launches[0].args[0]: expected a number, not true"},
      {with(word, R"(, "args": [{"f32": 1, "f64": 1}])"), "an argument has one value"},
      {with(word, "", R"(, "expect": {"x": {"hex": "00"}})"), "has 1 bytes, but the buffer has 4"},
      {with(word, "", R"(, "expect": {"x": {"hex": "00000000", "rtol": -1}})"), "expect.x.rtol: a tolerance must be"},
      {with(word, "", R"(, "version": 2)"), "only version 1"},
      {R"({"module": "k.ptx", "launches": []})", "there is nothing to run"},
      {"[]", "expected an object, not an array"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(text).message, HasSubstr(message)) << text;
}

Workload with_arguments(const std::vector<std::string>& texts) {
  Workload workload{.launches = {{}}};
  for (const std::string& text : texts) add_argument(workload, text);
  return workload;
}

TEST(ArgumentText, GivesNumbersTypedScalarsAndStructs) {
  const std::vector<Argument> arguments = with_arguments({"-3", "f32:2", "hex:00ff"}).launches[0].arguments;
  EXPECT_EQ(std::get<memory::Number>(arguments[0]).value, -3);
  EXPECT_EQ(std::get<Scalar>(arguments[1]).bits, 0x40000000U);
  EXPECT_EQ(std::get<memory::Bytes>(arguments[2]), parse_hex("00ff"));
}

TEST(ArgumentText, MakesBuffersAndPointsIntoThem) {
  const test::Scratch scratch;
  const Workload workload = with_arguments({"a=u8[2]", "b=u8[2]:iota", "c=u8[2]:random:0", "d=s8[2]:-1", "e=u8[2]:7,8",
                                            "f=u16:" + scratch.write("a.bin", "\1\2"), "b+1"});
  std::vector<memory::Bytes> contents(workload.buffers.size());
  std::ranges::transform(workload.buffers, contents.begin(), [](const Buffer& each) { return each.data.bytes(); });
  EXPECT_THAT(contents, testing::ElementsAre(parse_hex("0000"), parse_hex("0001"), parse_hex("e26e"), parse_hex("ffff"),
                                             parse_hex("0708"), parse_hex("0102")));
  EXPECT_EQ(std::get<Pointer>(workload.launches[0].arguments[6]).buffer, "b");
  EXPECT_EQ(std::get<Pointer>(workload.launches[0].arguments[6]).offset, 1);
}

TEST(ArgumentText, TwoRandomBuffersDifferWithoutSeeds) {
  const Workload workload = with_arguments({"a=u64[1]:random", "b=u64[1]:random"});
  EXPECT_NE(workload.buffers[0].data.bytes(), workload.buffers[1].data.bytes());
}

TEST(ArgumentText, AMistakeIsQuoted) {
  const auto why = [](const std::vector<std::string>& texts) {
    return refusal_of([&] { with_arguments(texts); }).message;
  };
  EXPECT_EQ(why({"f32[4]"}), "argument 'f32[4]': a new buffer needs a name, as in y=f32[1024]");
  EXPECT_EQ(why({"a=u8[3]:1,2"}), "argument 'a=u8[3]:1,2': 2 values are given for 3 elements");
  EXPECT_EQ(why({"a=u8[1]", "a=u8[1]"}), "argument 'a=u8[1]': there are two buffers named 'a'");
  EXPECT_EQ(why({"2.0f"}), "argument '2.0f': this is not a number");
  EXPECT_EQ(why({"a=float:a.bin"}), "argument 'a=float:a.bin': unknown type 'float'");
  EXPECT_EQ(why({"u8:300"}), "argument 'u8:300': 300 does not fit u8");
}

class KernelName : public testing::Test {
 protected:
  std::string find(std::string_view name) const { return module.functions[find_kernel(module, name)].name; }

  const isa::Module module = isa::load({.file = "k.ptx", .text = R"(.version 8.0
    .target sm_80
    .entry _Z5saxpyifPfS_() { ret; }
    .entry _ZN2ns5scaleIfEEvPT_() { ret; }
    .entry _ZN2ns5scaleIdEEvPT_() { ret; }
    .entry _ZN2ns5saxpyEv() { ret; }
    .entry _ZN2ns3sumIiEEvPT_() { ret; }
    .func helper() { ret; })"});
};

TEST_F(KernelName, MayBeMangledOrPlainWithOrWithoutNamespacesAndTemplateArguments) {
  EXPECT_EQ(find("_ZN2ns5saxpyEv"), "_ZN2ns5saxpyEv");
  EXPECT_EQ(find("saxpy"), "_Z5saxpyifPfS_");
  EXPECT_EQ(find("ns::saxpy"), "_ZN2ns5saxpyEv");
  EXPECT_EQ(find("scale<double>"), "_ZN2ns5scaleIdEEvPT_");
  EXPECT_EQ(find("sum"), "_ZN2ns3sumIiEEvPT_");
}

TEST_F(KernelName, IsNeverGuessed) {
  EXPECT_EQ(refusal_of([&] { find("scale"); }).message, "k.ptx has 2 kernels named 'scale'");
  EXPECT_EQ(refusal_of([&] { find(""); }).message, "k.ptx has 5 kernels, and none is chosen");
  EXPECT_EQ(refusal_of([&] { find("helper"); }).message, "k.ptx has no kernel 'helper'");
  EXPECT_EQ(refusal_of([&] { find("saxyp"); }).hint, "did you mean 'saxpy'?");
}

TEST_F(KernelName, ASlipInAnyOfItsFormsGetsASuggestion) {
  const auto hint_for = [&](std::string_view name) { return refusal_of([&] { find(name); }).hint; };
  EXPECT_EQ(hint_for("_Z5saxpyifPfS"), "did you mean '_Z5saxpyifPfS_'?");
  EXPECT_EQ(hint_for("_ZN2ns3sumIyEEvPKT_PS1_m"), "did you mean '_ZN2ns3sumIiEEvPT_'?");
  EXPECT_EQ(hint_for("scael"), "did you mean 'scale'?");
  EXPECT_EQ(hint_for("ns::scale<flaot>"), "did you mean 'ns::scale<float>'?");
  EXPECT_EQ(hint_for("void ns::sum<int>(int*)"), "did you mean 'ns::sum<int>'?");
  EXPECT_EQ(hint_for("gemm"), "the kernels are saxpy, ns::scale<float>, ns::scale<double>, ns::saxpy, ns::sum<int>");
}

TEST_F(LaunchFile, TextIsNotReadAsRawNumbers) {
  for (const std::string& text : {"1.5\n2.5\n"s,
                                  "\xef\xbb\xbf"
                                  "1,2\r\n"s,
                                  "x y\n1 2\n3 4\n5 6\n"s}) {
    scratch.write("a.dat", text);
    EXPECT_THAT(refusal(with(R"({"type": "f32", "file": "a.dat"})")).message, HasSubstr("holds text")) << text;
    EXPECT_EQ(bytes_of(R"({"type": "u8", "file": "a.dat"})").size(), text.size());
  }
  scratch.write("a.dat", "abcd");
  EXPECT_EQ(bytes_of(R"({"type": "f32", "file": "a.dat"})"), parse_hex("61626364"));
}

TEST_F(LaunchFile, AGitLfsPointerIsNotTakenForItsData) {
  for (const std::string name : {"a.bin", "a.npy"}) {
    scratch.write(name, "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 4\n");
    EXPECT_THAT(refusal(with(R"({"type": "u8", "file": ")" + name + "\"}")).message, HasSubstr("Git LFS"));
  }
}

}  // namespace
}  // namespace ptxemu::workload
