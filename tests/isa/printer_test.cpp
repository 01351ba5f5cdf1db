// Printed text reads back as the same module, and ptxas takes it.
#include "isa/text/printer.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "isa/text/parser.h"
#include "tests/isa/grammar_tour.h"

namespace ptxemu::isa {
namespace {

using testing::HasSubstr;

Module parsed(std::string_view text) { return parse({"a.ptx", std::string(text)}); }

bool ptxas_accepts(std::string_view text, const std::string& flags = "") {
  std::FILE* ptxas = popen(("ptxas -O0 -arch=sm_90a -o /dev/null " + flags + " - 2>/dev/null").c_str(), "w");
  std::fwrite(text.data(), 1, text.size(), ptxas);
  return pclose(ptxas) == 0;
}

TEST(Printer, WritesWhatAPersonWould) {
  constexpr std::string_view text = R"(.version 8.0
.target sm_80
.address_size 64

.const .f32 weights[2][2] = {{0f3F800000, 0f40000000}, {0f40400000}};

.visible .entry scale(
    .param .u64 .ptr .global .align 4 data
)
.maxntid 256, 1, 1
{
    .reg .pred %P<2>;
    .reg .b32 %R<4>;
    .reg .b64 %RD<1>;
    .local .align 4 .b8 __ptxemu_spill[4];

$ptxemu_allocated_4:
    ld.param.u64 %RD0, [data];                               // 12: ld.param.u64 %rd1, [data]
again:
    .loc 1 7 3
    setp.lt.s32 %P0|%P1, %R3, -1;
    .pragma "nounroll";
    @!%P0 bra again;
    st.global.v2.b32 [%RD0+-8], {%R2, 0xFFU};
}
)";
  EXPECT_EQ(print(parsed(text)), text);
}

TEST(Printer, TextReadsBackAsTheSameModule) {
  for (const std::string_view tour : {test::modern_tour, test::legacy_tour}) {
    const Module before = parsed(tour);
    const Module after = parsed(print(before));
    EXPECT_EQ(print(after), print(before));
    EXPECT_EQ(after.sections, before.sections);
    EXPECT_EQ(after.dwarf_lines, before.dwarf_lines);
    EXPECT_TRUE(std::ranges::equal(after.variables, before.variables, {}, &Variable::name, &Variable::name));
    ASSERT_EQ(after.functions.size(), before.functions.size());
    for (FunctionId id = 0; id < after.functions.size(); ++id) {
      const Function& a = after.functions[id];
      const Function& b = before.functions[id];
      EXPECT_EQ(a.name, b.name);
      EXPECT_EQ(a.parameters.size(), b.parameters.size());
      EXPECT_EQ(a.locations, b.locations);
      EXPECT_TRUE(std::ranges::equal(a.registers, b.registers, {}, &Register::type, &Register::type));
      EXPECT_TRUE(std::ranges::equal(a.labels, b.labels, {}, &Label::position, &Label::position));
      EXPECT_TRUE(std::ranges::equal(a.body, b.body, {}, &Instruction::mnemonic, &Instruction::mnemonic));
    }
  }
}

TEST(Printer, TextThatCouldBeReadInTwoWaysIsStable) {
  for (const char* text : {".entry k() { bra L; L: ret; } .global .b32 L;", ".entry k() { op.const [(1)]; }"}) {
    const std::string printed = print(parsed(text));
    EXPECT_EQ(print(parsed(printed)), printed);
  }
}

TEST(Printer, LosesNoDirective) {
  const std::string text = print(parsed(test::modern_tour));
  for (const char* directive :
       {".attribute(.managed)", ".unified(0x13, 0x5f)", "].unified", ".common", ".noreturn", ".abi_preserve 8",
        ".abi_preserve_control 4", ".explicitcluster", ".blocksareclusters", ".minnctapersm 2", "filter_mode = nearest",
        "0xFF(generic(pairs)+2)", "1339013327", "-%r0.b1", ".alias again, twice;", ".loc 1 21 3"}) {
    EXPECT_THAT(text, HasSubstr(directive));
  }
}

TEST(Printer, PtxasAcceptsTheText) {
  if (std::system("ptxas --version >/dev/null 2>&1") != 0) GTEST_SKIP() << "ptxas is not installed";
  EXPECT_FALSE(ptxas_accepts(".version 8.0 .target sm_80 .entry k() { bra nowhere; }"));
  if (!ptxas_accepts(".version 9.0\n.target sm_90a\n")) GTEST_SKIP() << "this ptxas is older than PTX 9.0";
  EXPECT_TRUE(ptxas_accepts(print(parsed(test::modern_tour)), "--compile-only"));
  EXPECT_TRUE(ptxas_accepts(print(parsed(test::legacy_tour))));
}

TEST(Printer, ARangeNeverCoversAnotherName) {
  const std::string text = print(parsed(R"(.global .b32 g0;
    .func f(.reg .b32 %a0) {
      .reg .b32 %a1, %b1, g1, g2, L1, L2, %envreg40;
      .reg .b64 %b2;
      L0: op %a1, %b1, %b2, g0, g1, g2, L1, L2, %envreg40, %envreg3;
    })"));
  EXPECT_THAT(text, testing::Not(HasSubstr("<")));
}

TEST(Printer, LabelsMayBeListedInAnyOrder) {
  Module module = parsed(".entry k() { exit; }");
  module.functions[0].labels = {{"end", 1}, {"first", 0}, {"second", 0}};
  EXPECT_THAT(print(module), HasSubstr("first:\nsecond:\n    exit;\nend:\n"));
}

TEST(Printer, AMovedInstructionKeepsItsSourceLine) {
  Module module = parsed(".entry k() { .loc 1 10 0\n ret; .loc 1 20 0\n exit; }");
  std::ranges::reverse(module.functions[0].body);
  const Function kernel = parsed(print(module)).functions[0];
  EXPECT_EQ(kernel.locations[*kernel.body[0].location].position.line, 20U);
  EXPECT_EQ(kernel.locations[*kernel.body[1].location].position.line, 10U);
}

}  // namespace
}  // namespace ptxemu::isa
