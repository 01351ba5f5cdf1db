// Origins, to and from their comments.
#include <string>
#include <vector>

#include "isa/text/origins.h"

#include <gmock/gmock.h>

#include "isa/text/parser.h"

namespace ptxemu::isa {
namespace {

using Kind = Origin::Kind;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(Origins, NameTheGuardAndEachTermOfAnInstruction) {
  const Origin origin = *parse_origin(" 41: @!%p1 ld.global.v2.u32 {%r1, _}, [%rd2+-4] \t");
  EXPECT_EQ(origin.line, 41U);
  EXPECT_EQ(origin.kind, Kind::instruction);
  EXPECT_EQ(origin.guard, "%p1");
  EXPECT_EQ(origin.mnemonic.text(), "ld.global.v2.u32");
  EXPECT_THAT(origin.terms, ElementsAre("%r1", "_", "%rd2"));
  EXPECT_EQ(print_origin(origin), "41: @!%p1 ld.global.v2.u32 {%r1, _}, [%rd2+-4]");
}

TEST(Origins, OfInstructionsSurviveTheirComments) {
  const Module module = parse({"a.ptx", R"(.version 8.0 .target sm_80
      .func (.reg .b32 y) f(.reg .b32 x);
      .entry k() {
        .reg .b32 %r<4>; .reg .pred p, q; .local .b32 array[4];
      top:
        @!p setp.lt.and.s32 p|q, %r0, -1, !q;
        st.local.v2.u32 [array+8], {%r1, %r2};
        ld.local.u32 %r0, array[%r1+1];
        vmad.s32.s32.s32 %r0, -%r1.b0, %r2.h1, %r3;
        mov.u32 %r0, %tid.x;
        call (%r0), f, (%r1);
        @q bra top;
        ret;
      })"});
  const Function& kernel = module.functions.back();
  for (const Instruction& instruction : kernel.body) {
    const auto origin = origin_quoting(module, kernel, instruction, 7);
    EXPECT_EQ(*parse_origin(print_origin(*origin)), *origin) << origin->text;
  }
}

TEST(Origins, OfAddedCodeSurviveTheirComments) {
  const auto comment_of = [](Kind kind, const std::vector<std::string>& names) {
    const auto origin = origin_of_added_code(kind, 9, names);
    EXPECT_EQ(*parse_origin(print_origin(*origin)), *origin) << origin->text;
    return print_origin(*origin);
  };
  EXPECT_EQ(comment_of(Kind::spill, {"%r47"}), "9: spill %r47");
  EXPECT_EQ(comment_of(Kind::reload, {"%r47"}), "9: reload %r47");
  EXPECT_EQ(comment_of(Kind::copy, {"x"}), "9: copy x");
  EXPECT_EQ(comment_of(Kind::swap, {"%r1", "%r2"}), "9: swap %r1, %r2");
  EXPECT_EQ(comment_of(Kind::spill_address, {}), "9: compute the shared slots' address");
  EXPECT_EQ(comment_of(Kind::reload, {}), "9: reload the shared slots' address");
}

TEST(Origins, NeedALineNumberAndAColon) {
  for (const char* comment : {"", " ", "spill %r1", ": spill %r1", "41 spill %r1", "41 : spill %r1", "  41: spill %r1",
                              "-1: spill %r1", "4294967296: spill %r1"}) {
    EXPECT_FALSE(parse_origin(comment)) << comment;
  }
  EXPECT_EQ(parse_origin("41:spill %r1")->kind, Kind::spill);
}

TEST(Origins, KeepTextOfNoKnownFormAsItIs) {
  for (const std::string text : {"", "@", "[,]", "spill", "spilled %r1", " spill %r1", "spill\t%r1", "@p spill %r1",
                                 "compute the sum", "=1+1"}) {
    const auto origin = parse_origin("3: " + text);
    EXPECT_EQ(origin->kind, Kind::instruction) << text;
    EXPECT_EQ(print_origin(*origin), "3: " + text);
  }
  EXPECT_THAT(parse_origin("3: @")->terms, IsEmpty());
  EXPECT_EQ(parse_origin("3: spill whatever is left")->kind, Kind::spill);
}

}  // namespace
}  // namespace ptxemu::isa
