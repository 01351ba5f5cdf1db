// A decoded kernel as text.
#include <gmock/gmock.h>

#include <string>

#include "tests/helpers/kernel.h"

namespace ptxemu::emulator {
namespace {

using testing::ContainsRegex;

std::string ops_of(const std::string& body) {
  const isa::Module module = isa::load({"test.ptx", test::TestKernel{.body = body}.text()});
  return dump_ops(module, *module.find_function("test"));
}

TEST(Dump, ShowsEachOpUnderItsInstruction) {
  EXPECT_THAT(
      ops_of("mad.hi.s32 %r1, %r2, 7, %r3;"),
      ContainsRegex("mad.hi.s32 %r1, %r2, 7, %r3;?\n +r[0-9]+ = mul_hi.s32 r[0-9]+, 0x7\n +r[0-9]+ = add.u32 r"));
  EXPECT_THAT(ops_of("add.ftz.f32 %r1, %r2, %r3;"), ContainsRegex("= fadd.f32.ftz r[0-9]+, r[0-9]+\n"));
  EXPECT_THAT(ops_of("ld.global.s8 %r1, [%d1];"), ContainsRegex("= load.s8 r[0-9]+, r[0-9]+\n"));
}

TEST(Dump, ShowsGuardsAndExits) {
  EXPECT_THAT(ops_of("@!%p1 not.b32 %r1, %r2;"), ContainsRegex("if !p[0-9]+ \\(1 op\\): r[0-9]+ = bit_not.u32"));
  EXPECT_THAT(
      ops_of("@%p1 bra END; bar.sync 3; END: ret;"),
      ContainsRegex("branch on p[0-9]+ -> [0-9]+, [0-9]+\n  segment [0-9]+\n[^\n]*bar.sync 3\n +barrier 0x3 -> "));
  EXPECT_THAT(ops_of("vote.sync.ballot.b32 %r1, %p1, -1;"),
              ContainsRegex("collective of 0xffffffff: r[0-9]+ = ballot p"));
}

}  // namespace
}  // namespace ptxemu::emulator
