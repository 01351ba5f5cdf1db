// What the parser says about bad text.
#include <gmock/gmock.h>

#include <random>

#include "isa/text/parser.h"
#include "isa/text/printer.h"
#include "tests/isa/grammar_tour.h"

namespace ptxemu::isa {
namespace {

using testing::HasSubstr;

std::string error_in_file(std::string text) {
  try {
    parse({"a.ptx", std::move(text)});
  } catch (const support::Error& error) {
    return support::render(error.diagnostic());
  }
  return "no error";
}

// The text begins on line 2 of the module, and on line 4 of the kernel.
std::string error_in_module(const std::string& text) { return error_in_file(".version 8.0 .target sm_80\n" + text); }
std::string error_in_kernel(const std::string& text) {
  return error_in_module(".entry k() {\n.reg .b32 %r<4>; .reg .pred p;\n" + text + "\n}");
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

struct Mistake {
  std::string text;
  std::string_view complaint;
};

TEST(ParserErrors, SayWhereWhatAndWhatToDo) {
  EXPECT_EQ(error_in_kernel("add.u32 %r3, %r2, %r4;"), R"(a.ptx:4:19: error: register %r4 is not declared
    4 | add.u32 %r3, %r2, %r4;
      |                   ^~~
hint: line 3 declares %r0 to %r3; raise the count in %r<4>
)");
}

TEST(ParserErrors, AMissingSemicolonIsShownWhereItBelongs) {
  EXPECT_EQ(error_in_kernel("mov.u32 %r1, %r2\nret;"), R"(a.ptx:4:17: error: expected ';' after '%r2'
    4 | mov.u32 %r1, %r2
      |                 ^
)");
}

TEST(ParserErrors, TheCaretCountsCharactersNotBytes) {
  EXPECT_THAT(error_in_kernel("/* \u00e9 */ bra L;"), HasSubstr("| /* \u00e9 */ bra L;\n      |             ^\n"));
}

TEST(ParserErrors, TheModulesNamesCannotHideWhatAnEarlierFunctionMeans) {
  EXPECT_THAT(error_in_module(".global .b32 %clock;"), HasSubstr("a.ptx:2: error: %clock is the name of a special"));
  EXPECT_THAT(error_in_module(".reg .b32 %envreg<2>;"), HasSubstr("%envreg0 is the name of a special register"));
  EXPECT_THAT(error_in_module(".reg .v2 .b32 v; .entry k() { mov.b32 v.x, 1; } .reg .b32 v$x;"),
              HasSubstr("v$x is the name of a component"));
}

TEST(ParserErrors, NameTheMistakeInABody) {
  for (const auto& [text, complaint] : std::vector<Mistake>{
           {"bra FINSHED; FINISHED:", "did you mean 'FINISHED'?"},
           {"mov.u32 %r0, %nitd.x;", "did you mean '%ntid'?"},
           {".rge .b32 x;", "did you mean '.reg'?"},
           {"mov.u32 x, 1;\n.reg .b32 x;", "line 5 declares it; move that above its first use"},
           {"bra L; { L: }", "only for the { } block that it is in"},
           {"L: L:", "L is declared twice"},
           {".reg .b32 %r3;", "%r3 is declared twice"},
           {".reg .b32 x7, x1, x<2>;", "x1 is declared twice"},
           {".reg .b32 x<2000000000>;", "x<2000000000> declares too many registers"},
           {".local .b32 x<2000000000>;", "only a range of registers can hold more than 4096 names"},
           {".reg .b32 x[2];", "the array x cannot be in registers"},
           {".reg .b32 x = 1;", "a register cannot have an initial value"},
           {".reg .v2 .b32 v; mov.b32 %r0, v.z;", "v has no component .z"},
           {"ld.u32 %r0, [%tid];", "%tid is a vector, but a scalar is needed here"},
           {"ld.u32 %r0, [%r1+%r2];", "compute the sum in a register first"},
           {"@%r0 ret;", "%r0 cannot guard an instruction"},
           {"and.pred p, p, !%r0;", "'!' cannot negate %r0"},
           {"add.u32 %r0 %r1;", "expected ',' or ';', but found '%r1'"},
           {"add.u32 %r0, ;", "expected an operand, but found ';'"},
           {"mov.f32 %r0, 1.0f;", "1.0f is not a number"},
           {"mov.u32 %r0, 09;", "09 is not a number"},
           {"mov.f32 %r0, 0f3F80;", "must have 8 hexadecimal digits"},
           {"mov.u64 %r0, 18446744073709551616;", "does not fit in 64 bits"},
           {"mov.u32 %r0, 1 / 0;", "divides by zero"},
           {"mov.f32 %r0, 1.5 + 1;", "'+' cannot take constants of these types"},
           {"mov.u32 %r0, \xe2\x88\x92 1;", "PTX is ASCII"},
           {"t: .branchtargets t;", "t is not the label of an instruction"},
           {"ret; $ptxemu_allocated_8:", "before the function's first instruction"},
           {"/* ret;", "this comment is never closed"},
           {".pragma \"nounroll;", "this string is never closed"},
           {"{ ret;", "expected '}' to close the body of k, but found the end of the file"},
           {"#define N 4", "this line is for the C preprocessor"},
       }) {
    EXPECT_THAT(error_in_kernel(text), HasSubstr(complaint));
  }
}

TEST(ParserErrors, NameTheMistakeInAModule) {
  for (const auto& [text, complaint] : std::vector<Mistake>{
           {".visible .entyr k() {}", "did you mean '.entry'?"},
           {".version 8.0", "a module has only one .version"},
           {".target sm80", "expected a target such as sm_80"},
           {".address_size 48", "32 or 64"},
           {".global .pred x;", "a .pred cannot be in the .global state space"},
           {".global .align 3 .b8 x;", "the alignment 3 is not a power of two"},
           {".global .b8 x[];", "the array x has no size"},
           {".global .b8 x[-1];", "has a negative size"},
           {".global .b64 x[4294967296][4294967296];", "exceeds the limit of 1024 GiB in .global"},
           {".global .b8 x[2] = {1, 2, 3};", "too many initial values for x"},
           {".global .b8 x[2][1000000000] = {{1}, {2}};", "skip more than"},
           {".global .u32 x = 1.5;", "its initial value cannot be a float"},
           {".global .f16 x = 1;", "x is .f16, so its initial value cannot be a number"},
           {".global .u32 a; .global .u16 x = a;", "x is .u16, so its initial value cannot be an address"},
           {".global .u8 x = 0xf0(7);", "does not select one whole byte"},
           {".shared .u32 x = 1;", "a .shared variable cannot have an initial value"},
           {".shared .u32 s; .global .u64 x = s;", "the address of s is not a constant"},
           {".func f() {} .func f() {}", "f is defined twice"},
           {".func f(.param .b32 a); .func f(.param .b64 a) {}", "f does not match its earlier declaration"},
           {".func f(); .func g(); .alias f, g; .alias g, f;", "has no body in this module"},
           {".entry k(.reg .b32 a) {}", "a kernel's parameters must be in .param"},
           {".entry k() .maxntid 0 {}", "an extent cannot be 0"},
       }) {
    EXPECT_THAT(error_in_module(text), HasSubstr(complaint));
  }
}

TEST(ParserErrors, WhatIsNotPtxIsToldHowToBecomeIt) {
  EXPECT_EQ(error_in_file("#include <cstdio>\n__global__ void k() { puts(\"\\\"\"); }\n"),
            "a.ptx: error: this file is CUDA C++, not PTX\nhint: name it NAME.cu, or make PTX with: nvcc -ptx "
            "kernel.cu -o kernel.ptx\n");
  EXPECT_THAT(error_in_file(std::string("\177ELF\2\1\0\0\3", 9)), HasSubstr("cuobjdump -ptx"));
  EXPECT_THAT(error_in_file("{\"module\": \"a.ptx\"}"), HasSubstr("this file is JSON, not PTX"));
  EXPECT_THAT(error_in_file("Hello"), HasSubstr("this file is not PTX"));
  EXPECT_THAT(error_in_file("target triple = \"nvptx64-nvidia-cuda\"\n"), HasSubstr("this file is LLVM IR"));
  EXPECT_THAT(error_in_file("\t.target\tsm_80\n\t.elftype\t@\"ET_EXEC\"\n"), HasSubstr("this file is SASS"));
  EXPECT_THAT(error_in_file("k:\n /*0000*/ MOV R1, c[0x0][0x28] ;\n"), HasSubstr("this file is SASS"));
  EXPECT_THAT(error_in_file("\nFatbin ptx code:\n====\narch = sm_80\n.version 8.0\n"), HasSubstr("from cuobjdump"));
  EXPECT_EQ(error_in_module("// MOV R1, c[0x0][0x28] is SASS for __global__ code"), "no error");
  EXPECT_THAT(error_in_file("// nothing\n"), HasSubstr("this file holds no PTX"));
  EXPECT_THAT(error_in_file(".reg .b32 unused;"), HasSubstr("this file holds no PTX"));
  EXPECT_THAT(error_in_file("#define N 4\n.version 8.0\n"), HasSubstr("cpp -P"));
}

TEST(ParserErrors, NoNestingOverflowsTheStack) {
  constexpr int depth = 100'000;
  for (const char* opening : {"(", "-", "1 ? 1 : ", "(.u64)"}) {
    EXPECT_THAT(error_in_kernel("mov.u32 %r0, " + repeated(opening, depth)), HasSubstr("nested more than"));
  }
  EXPECT_THAT(error_in_kernel(repeated("{", depth)), HasSubstr("nested more than"));
  EXPECT_THAT(error_in_module(".global .b8 x" + repeated("[1]", depth)), HasSubstr("more than 32 dimensions"));
}

TEST(ParserErrors, DamagedTextIsRefusedOrElseSurvivesARoundTrip) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const std::string_view original = trial % 4 == 0 ? test::legacy_tour : test::modern_tour;
    std::string text(original);
    const std::size_t place = random() % text.size();
    const std::size_t removed = random() % 8;
    const std::size_t donor = random() % text.size();
    text.replace(place, removed, original.substr(donor, random() % 8));
    if (error_in_file(text) != "no error") continue;
    const std::string printed = print(parse({"a.ptx", text}));
    ASSERT_EQ(error_in_file(printed), "no error") << text;
    ASSERT_EQ(print(parse({"a.ptx", printed})), printed) << text;
  }
}

}  // namespace
}  // namespace ptxemu::isa
