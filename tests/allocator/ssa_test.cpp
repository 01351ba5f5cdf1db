// The quality of the default allocator's code.
#include "allocator/analysis/local_arrays.h"
#include "tests/allocator/allocating.h"

namespace ptxemu::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Use = allocator::LocalArray::Use;

Allocated at_cap(std::uint32_t cap, const std::string& body) {
  return allocate_and_run({.body = body}, {.max_registers = cap});
}

std::string loop_of(const std::string& body) {
  return "mov.u32 %r31, 0; again:" + body + "add.u32 %r31, %r31, 1; setp.lt.u32 %p7, %r31, 100; @%p7 bra again;";
}

TEST(Ssa, CoalescesCopies) {
  const Allocated result = at_cap(
      255, load_values(2) + loop_of("mov.u32 %r0, %v0; add.u32 %r1, %r0, %v1; mov.u32 %v0, %r1;") + store_values(2));
  EXPECT_THAT(result.text, Not(HasSubstr("copy")));
  EXPECT_THAT(result.text, Not(HasSubstr("mov.u32 %r0")));
}

TEST(Ssa, SpillsAroundALoopWhatTheLoopDoesNotUse) {
  const Allocated result =
      at_cap(12, load_values(20) + loop_of(repeated(8, "add.u32 %v{0}, %v{0}, %v{2};")) + store_values(20));
  EXPECT_GT(result.spill_bytes(), 0U);
  EXPECT_EQ(result.spill_traffic(), 32 * result.spill_bytes());
}

TEST(Ssa, RecomputesConstantsAndAddressesInsteadOfSpillingThem) {
  const Allocated result =
      at_cap(8, ".reg .b32 %v<20>;" + repeated(20, "mad.lo.u32 %v{0}, %t, {0}, 5;") + loop_of(store_values(20)));
  EXPECT_GE(result.report.max_live, 20U);
  EXPECT_EQ(result.spill_bytes(), 0U);
}

TEST(Ssa, MovesPureInstructionsTowardTheirUses) {
  const Allocated result =
      at_cap(6, ".reg .b32 %v<20>; ld.global.u32 %r0, [%in];" + repeated(20, "div.u32 %v{0}, %r0, 1{0};") +
                    "setp.eq.u32 %p0, %t, 3; @%p0 bra skip;" + store_values(20) + "skip:");
  EXPECT_EQ(result.spill_bytes(), 0U);
}

TEST(Ssa, HoldsAnIndexInsteadOfTheAddressMadeFromIt) {
  const Allocated result =
      at_cap(13, load_values(8) + repeated(8, "and.b32 %r{0}, %v{0}, 0; mad.wide.u32 %d{0}, %r{0}, 4, %out;") +
                     repeated(8, "red.global.add.u32 [%d{0}], 1;") + repeated(8, "red.global.add.u32 [%d{0}+4], 1;"));
  EXPECT_EQ(result.spill_bytes(), 0U);
}

TEST(Ssa, ValuesThatAreNeverLiveTogetherShareASlot) {
  const std::string phase = "{" + load_values(20) + store_values(20) + "}";
  EXPECT_EQ(at_cap(10, phase + phase + phase).report.frame_bytes, at_cap(10, phase).report.frame_bytes);
}

TEST(Ssa, KeepsAnArrayWithConstantOffsetsInRegisters) {
  const Allocated result = at_cap(255, load_values(5) + R"(
      .local .align 16 .b8 array[32];
      mov.u64 %d0, array; cvta.local.u64 %d1, %d0; add.u64 %d2, %d1, 16;
      st.local.v4.u32 [array], {%v0, %v1, %v2, 7}; st.u8 [%d2], %v3;
      setp.lt.u32 %p0, %t, 9; @%p0 st.local.u32 [%d0+4], %v4;
      ld.u64 %d3, [%d1]; mov.b64 {%v1, %v0}, %d3; ld.local.s8 %v3, [array+16]; ld.local.u32 %v4, [array+12];)" +
                                           store_values(5));
  EXPECT_EQ(result.counters.local.load_bytes + result.counters.local.store_bytes, 0U);
  EXPECT_EQ(result.report.frame_bytes, 0U);
}

Use use_of(const std::string& body) {
  const TestKernel kernel{.body = ".local .align 8 .b8 array[16]; mov.u64 %d0, array;" + body};
  return allocator::local_arrays_of(module_of(kernel.text()).functions[0]).at(0).use;
}

TEST(LocalArrays, SayWhyTheyNeedMemory) {
  EXPECT_EQ(use_of("add.u64 %d1, %d0, 8; st.local.u32 [%d1+4], %t;"), Use::promotable);
  EXPECT_EQ(use_of("st.local.u32 [%d0+16], %t;"), Use::irregular);
  EXPECT_EQ(use_of("st.local.u32 [%d0], %t; ld.local.u8 %r0, [%d0+1];"), Use::irregular);
  EXPECT_EQ(use_of("mad.wide.u32 %d1, %t, 4, %d0; st.local.u32 [%d1], %t;"), Use::indexed);
  EXPECT_EQ(use_of("again: st.local.u32 [%d0], %t; add.u64 %d0, %d0, 4; bra again;"), Use::indexed);
  EXPECT_EQ(use_of("@%p0 mov.u64 %d0, %in; st.local.u32 [%d0], %t;"), Use::indexed);
  EXPECT_EQ(use_of("cvta.local.u64 %d1, %d0; st.global.u64 [%out], %d1;"), Use::escapes);
}

}  // namespace
}  // namespace ptxemu::test
