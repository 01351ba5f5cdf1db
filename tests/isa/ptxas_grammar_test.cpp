// The grammar of directives and operands against ptxas: both judge modules that differ in one line.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "isa/validation/objections.h"
#include "isa/validation/validator.h"
#include "tests/isa/ptxas.h"

namespace ptxemu::isa {
namespace {

constexpr std::array at_module_scope = {
    ".extern .func f()",
    ".extern .func (.param .b32 r) f(.param .b32 a) .extern .func g()",
    ".func f() .func f() { ret; }",
    ".func f; .func f { ret; }",
    ".extern .func f() .global .b8 x;",
    R"(.extern .func f() .file 1 "a.cu")",
    R"(.extern .func f() .pragma "nounroll";)",
    ".func f() { ret; };",
    ".func f() { ret; } .func f() { ret; }",
    ".func f() .noreturn { trap; }",
    ".func (.reg .b32 r) f() .noreturn { trap; }",
    ".func f() .maxnreg 8 { ret; }",
    ".func f(.reg .pred p) { ret; }",
    ".func f(.param .b8 a[]) { ret; }",
    ".func f(.param .b32 a, .param .b32 a) { ret; }",
    ".func f(.reg .v2 .b32 a) { ret; }",
    ".extern .func f() { ret; }",
    ".weak .func f() { ret; }",
    ".visible .func f() { ret; } .visible .func g(); .alias g, f;",
    ".func f() { ret; } .func g(.reg .b32 a); .alias g, f;",
    ".alias g, f;",
    ".entry e;",
    ".entry e() {}",
    ".entry e {}",
    ".weak .entry e() {}",
    ".entry e(.reg .b32 a) {}",
    ".entry e(.param .pred a) {}",
    ".entry e(.param .u64 .ptr .global .align 16 a) {}",
    ".entry e(.param .u64 .ptr.align 1 a) {}",
    ".entry e(.param .align 3 .b8 a[3]) {}",
    ".entry e(.param .b8 a[32765]) {}",
    ".entry (.param .b32 r) e() {}",
    ".global .b32 x",
    ".global .b32 x, y = 2, z[2];",
    ".global .b32 x; .global .b32 x;",
    ".global .b32 x<4>;",
    ".global .pred x;",
    ".global .f16 x;",
    ".global .f16x2 x;",
    ".global .b128 x;",
    ".global .v4 .f32 x = {1.0, 2.0, 3.0, 4.0};",
    ".global .v4 .f64 x;",
    ".global .v3 .f32 x;",
    ".global .align 3 .b8 x;",
    ".global .align 0 .b8 x;",
    ".align 8 .global .b8 x;",
    ".global .b8 .align 8 x;",
    ".global .attribute(.managed) .b32 x;",
    ".attribute(.managed) .global .b32 x;",
    ".shared .attribute(.managed) .b32 x;",
    ".global .b32 x[];",
    ".global .b32 x[0];",
    ".global .b32 x[] = {1, 2};",
    ".global .b32 x[1] = {1, 2};",
    ".global .b32 x[3] = {1, 2};",
    ".global .b32 x[2] = {1, 2,};",
    ".global .b32 x[2] = {};",
    ".global .b32 x[2][2] = {{1}, {2, 3}};",
    ".global .b32 x[][2] = {{1, 2}, {3, 4}};",
    ".global .b32 x[2][2] = {1, 2, 3, 4};",
    ".global .b32 x[1 + 1];",
    ".global .b32 x = {1};",
    ".global .u32 x = 1.0;",
    ".global .f32 x = 1;",
    ".global .f32 x = 0d3ff0000000000000;",
    ".global .u8 x = 256;",
    ".global .s32 x = -(3 << 2) % 5 + (1 < 2 ? ~0 : !0);",
    ".global .s32 x = 1 / 0;",
    ".global .u64 x = (.u64)-1 >> 1;",
    ".global .b32 x; .global .u64 p = x;",
    ".global .b32 x[2]; .global .u64 p = generic(x) + 4;",
    ".global .b32 x; .global .u16 p = x;",
    ".global .b32 x; .global .u8 p[2] = {0xff(x), 0xff00(x)};",
    ".shared .b32 x; .global .u64 p = x;",
    ".global .u64 p = later; .global .b32 later;",
    ".global .u64 p = p;",
    ".shared .b32 x = 1;",
    ".extern .shared .align 16 .b8 x[];",
    ".extern .global .b32 x = 1;",
    ".common .global .b32 x;",
    ".common .const .b32 x;",
    ".visible .shared .b32 x;",
    ".const .b8 x[65536];",
    ".const .b8 x[65537];",
    ".local .b32 x;",
    ".reg .b32 x;",
    ".param .b32 x;",
    ".global .texref x;",
    ".global .surfref x = {width = 4};",
    ".global .b32 $x, _y, %z;",
    ".global .b32 _;",
    ".global .b32 add, v2, WARP;",
    ".global .b32 WARP_SZ;",
    ".global .b32 %tid;",
    R"(.file 1 "a.cu", 1, 2)",
    R"(.file 1 "a.cu" .file 1 "b.cu")",
    R"(.file "a.cu")",
    ".section .debug_str { text: .b8 1, 2 .b32 text .b64 text + 1 }",
    ".section .debug_info {}",
    R"(.pragma "nounroll";)",
    R"(.pragma "a", "b";)",
    ".pragma nounroll;",
    ".version 8.0",
    ".target sm_90",
    ".address_size 64",
    ";",
    "/* a /* b */",
};

constexpr std::array after_parameters = {
    ".maxntid 32",
    ".maxntid 32, 2, 2",
    ".maxntid 1, 1, 1, 1",
    ".maxntid 0",
    ".maxntid 32;",
    ".maxntid 16 * 2",
    ".maxntid 32 .maxntid 64",
    ".maxntid 32 .reqntid 32",
    ".reqntid 2048",
    ".maxntid 32 .minnctapersm 2",
    ".minnctapersm 0",
    ".maxnctapersm 2",
    ".maxnreg 0",
    ".maxnreg 1000",
    ".noreturn",
    ".explicitcluster .reqnctapercluster 2",
    ".maxclusterrank 4 .reqnctapercluster 2",
    R"(.pragma "nounroll";)",
};

constexpr std::array in_a_body = {
    ".reg .b32 a, b<3>;",
    ".reg .b32 %r1;",
    ".reg .b32 a; .reg .b32 a;",
    ".reg .b32 a; { .reg .b64 a; }",
    ".reg .b32 a<0>;",
    ".reg .b32 a[2];",
    ".reg .b32 a = 1;",
    ".reg .b8 a;",
    ".reg .bf16 a;",
    ".reg .v2 .pred a;",
    ".reg .align 8 .b32 a;",
    ".local .b32 a = 1;",
    ".local .b8 a[];",
    ".global .b32 a = 1;",
    ".const .b32 a = 1;",
    ".extern .shared .b8 a[];",
    ".visible .global .b32 a;",
    ".extern .func f();",
    "a: a: ret;",
    "a: { a: ret; }",
    "bra a; { a: ret; }",
    "{ bra a; } a: ret;",
    "bra nowhere;",
    "a: .branchtargets b, b; brx.idx %r0, a; b: ret;",
    "a: .callprototype _ (.param .b32 _);",
    "a: .callprototype (.param .b32 _) _ () .noreturn;",
    ".loc 1 2 3",
    ".loc 1 2",
    R"(.pragma "nounroll";)",
    ";",
    "ret",
    "@%p ret;",
    "@!%p ret;",
    "@!!%p ret;",
    "@%r0 ret;",
    "@1 ret;",
    "mov.b32 %r0, %r4;",
    "mov.b32 %r0, %r01;",
    "mov.b32 %r0, 0x1U;",
    "mov.b32 %r0, 0b101;",
    "mov.b32 %r0, 017;",
    "mov.b32 %r0, 1u;",
    "mov.b32 %r0, 0x100000000;",
    "mov.b64 %d0, 0x10000000000000000;",
    "mov.b32 %r0, WARP_SZ / 2;",
    "mov.f32 %f, 1e3;",
    "mov.f32 %f, .5;",
    "mov.f32 %f, 1.;",
    "mov.f32 %f, 1.0f;",
    "mov.f32 %f, 0f3f80;",
    "mov.f32 %f, -0f3f800000;",
    "mov.f32 %f, 1.0 + 2.0;",
    "mov.f32 %f, 1;",
    "mov.pred %p, 1;",
    "add.u32 %r0, %r1 + 4, 1;",
    "add.u32 %r0, %r1, %r2 + -4;",
    "add.u32 %r0, %r1 - 4, 1;",
    "add.u32 %r0, 4 + %r1, 1;",
    "add.u32 %r0, %r1 + %r2, 1;",
    "add.u32 %r0 + 4, %r1, 1;",
    "add.u32 %r0, -%r1, 1;",
    "add.u32 %r0, (%r1), 1;",
    "add.f32 %f, %f + 1, %f;",
    "st.global.u32 [%d0], %r1 + 4;",
    "mov.u32 %r0, %tid.x + 1;",
    "mov.u32 %r0, %tid.w;",
    "mov.u32 %r0, %tid;",
    "mov.u32 %tid.x, 0;",
    "mov.v4.u32 {%r0, %r1, %r2, _}, %tid;",
    "mov.u32 %r0, %v.x;",
    "mov.u32 %r0, %v.g;",
    "mov.u32 %r0, %v.z;",
    "mov.u32 %r0, %r1.x;",
    "mov.b64 %d0, %v;",
    "ld.global.v2.u32 %v, [%d0];",
    "ld.global.v2.u32 {%r0, _}, [%d0];",
    "ld.global.v2.u32 {%r0, %r0}, [%d0];",
    "ld.global.u32 {%r0}, [%d0];",
    "ld.global.u32 %r0, [%d0 + -4];",
    "ld.global.u32 %r0, [%d0 - 4];",
    "ld.global.u32 %r0, [%d0 + 2 * 2];",
    "ld.global.u32 %r0, [4 + %d0];",
    "ld.global.u32 %r0, [%d0 + %d1];",
    "ld.global.u32 %r0, [%f];",
    "ld.global.u32 %r0, %d0;",
    "ld.local.u32 %r0, [16];",
    "ld.global.u32 %r0, words[1];",
    "ld.global.u32 %r0, words[%r1];",
    "ld.global.u32 %r0, words[%r1 + 1];",
    "ld.global.u32 %r0, [words + 4];",
    "ld.u32 %r0, [words];",
    "ld.shared.u32 %r0, [words];",
    "mov.u64 %d0, words + 4;",
    "mov.u64 %d0, words[1];",
    "mov.u64 %d0, k;",
    "add.u64 %d0, words, 4;",
    "add.u64 %d0, words + 4, 4;",
    "ld .global .u32 %r0, [%d0];",
    "ld. global.u32 %r0, [%d0];",
    "setp.eq.u32 _|%p, %r0, 0;",
    "setp.eq.bf16x2 %p, %r0, %r1;",
};

// Where we differ from ptxas on purpose.
constexpr auto departures =
    std::to_array<std::string_view>({// ptxas takes these, and then crashes or drops digits.
                                     "add.f32 %f, %f + 1, %f;", "mov.b64 %d0, 0x10000000000000000;",
                                     // A function that is declared in a body is taken for a missing brace.
                                     ".extern .func f();",
                                     // Modules that are to be linked, or that have been, may have these.
                                     ".entry e;", ".target sm_90", R"(.file 1 "a.cu" .file 1 "b.cu")",
                                     // Other versions of ptxas know other pragmas.
                                     R"(.pragma "a", "b";)",
                                     // The meaning of these is plain.
                                     ".global .b8 .align 8 x;", ".global .b32 x[1 + 1];", ".global .f32 x = 1;",
                                     ".global .b32 WARP_SZ;", "mov.f32 %f, -0f3f800000;", "mov.u32 %r0, %tid.x + 1;"});

// Our reason to refuse the module, or to warn that ptxas would; empty if there is none.
std::string our_complaint(const std::string& text) {
  try {
    const Module module = load({.file = "k.ptx", .text = text});
    const auto objections = objections_to(module);
    const bool is_known = std::ranges::all_of(module.functions, [](const Function& function) {
      return std::ranges::all_of(function.body, &Instruction::form);
    });
    return !objections.empty() ? objections.front().message : is_known ? "" : "no form";
  } catch (const support::Error& error) {
    return error.what();
  }
}

void expect_agreement(std::string_view line, const std::string& module, const std::string& target = "sm_90") {
  const PtxasRun theirs = run_ptxas(module, target);
  const std::string ours = our_complaint(module);
  EXPECT_EQ(theirs.accepted != ours.empty(), std::ranges::count(departures, line) != 0)
      << line << "\nptxas: " << theirs.printed << "\nptxemu: " << ours;
}

const std::string header = ".version 9.0\n.target sm_90\n.address_size 64\n";

using PtxasGrammar = NeedsPtxas;

TEST_F(PtxasGrammar, AgreesAtModuleScope) {
  for (const char* line : at_module_scope) expect_agreement(line, header + line + "\n.entry k() { ret; }\n");
}

TEST_F(PtxasGrammar, AgreesOnAKernelsDirectives) {
  for (const char* line : after_parameters) expect_agreement(line, header + ".entry k() " + line + "\n{ ret; }\n");
}

TEST_F(PtxasGrammar, AgreesOnStatementsAndOperands) {
  const std::string start = header + R"(.file 1 "k.cu"
      .global .b32 words[4];
      .entry k() { .reg .pred %p; .reg .b32 %r<4>; .reg .b64 %d<2>; .reg .f32 %f; .reg .v2 .b32 %v;
      )";
  for (const char* line : in_a_body) expect_agreement(line, start + line + "\n}\n");
}

TEST_F(PtxasGrammar, AgreesOnWhichVersionsHaveEachTarget) {
  for (const std::string target :
       {"20",   "21",   "30",  "32",   "35",  "37",   "50",  "52",   "53",   "60", "61",  "62",
        "70",   "72",   "75",  "80",   "81",  "86",   "87",  "88",   "89",   "90", "90a", "100",
        "100a", "100f", "103", "103a", "110", "110f", "120", "120a", "120f", "121"}) {
    const int sm = std::stoi(target);
    for (const char* version : {"2.0", "3.0", "3.1", "4.0", "4.1", "4.2", "5.0", "6.0", "6.1", "6.3",
                                "7.0", "7.1", "7.3", "7.4", "7.8", "8.0", "8.6", "8.7", "8.8", "9.0"}) {
      // Each target came out within this range of versions.
      if (std::abs(std::stod(version) - std::min(sm / 10.0, 8.5)) > 1.5) continue;
      const std::string line = fmt::format(".version {}\n.target sm_{}\n", version, target);
      expect_agreement(line, line + ".entry k() { ret; }\n", sm < 87 ? "sm_86" : "sm_" + target);
    }
  }
}

}  // namespace
}  // namespace ptxemu::isa
