// Member masks, aligned barriers, non-coherent loads and proxy fences.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/helpers/sanitized_kernel.h"

namespace ptxemu::sanitizer {
namespace {

// The kind of the first finding in a block of 64 threads. %r20 is the thread's word of `tile`, %p0 is true in the first
// warp, %p1 in each odd lane, and %p2 in the first thread.
std::string verdict(const std::string& body) {
  const test::TestKernel kernel{
      .body =
          "mov.u32 %r20, tile; mad.lo.u32 %r20, %t, 4, %r20; setp.lt.u32 %p0, %t, 32; and.b32 %r21, %t, 1;"
          "setp.ne.u32 %p1, %r21, 0; setp.eq.u32 %p2, %t, 0;\n" +
          body,
      .declarations = ".shared .align 128 .b8 tile[256];\n",
      .threads = 64};
  const auto fault =
      test::launch<std::uint32_t>(test::sanitized(kernel), 256, std::vector<std::uint32_t>(256)).result.fault;
  return fault ? std::string(support::name_of(fault->kind)) : "clean";
}

std::string in_both_arms(const std::string& predicate, const std::string& instruction) {
  return "@" + predicate + " bra OTHER;\n" + instruction + " ret;\nOTHER: " + instruction;
}

TEST(MemberMasks, ALaneMustBeInItsOwn) {
  EXPECT_EQ(verdict("vote.sync.ballot.b32 %r1, %p1, 0xfffffffe;"), "undefined");
  EXPECT_EQ(verdict("bar.warp.sync 0xffff;"), "undefined");
  EXPECT_EQ(verdict("@%p1 redux.sync.add.u32 %r1, %t, 0xaaaaaaaa;"), "clean");
}

TEST(AlignedBarriers, AWholeBlockMustMeetAtOne) {
  EXPECT_EQ(verdict(in_both_arms("%p0", "bar.sync 0;")), "undefined");
  EXPECT_EQ(verdict(in_both_arms("%p0", "barrier.sync.aligned 0;")), "undefined");
  EXPECT_EQ(verdict(in_both_arms("%p0", "barrier.sync 0;")), "clean");
}

TEST(AlignedBarriers, WarpsButNotLanesMayComeFromAnywhereToOneWithACount) {
  EXPECT_EQ(verdict(in_both_arms("%p0", "bar.sync 1, 64;")), "clean");
  EXPECT_EQ(verdict(in_both_arms("%p1", "bar.sync 1, 64;")), "undefined");
}

TEST(AlignedBarriers, LanesMayMeetAtTwoShufflesButNotAtTwoMatrixInstructions) {
  EXPECT_EQ(verdict(in_both_arms("%p1", "shfl.sync.bfly.b32 %r1, %t, 1, 31, -1;")), "clean");
  EXPECT_EQ(verdict(in_both_arms("%p1", "movmatrix.sync.aligned.m8n8.trans.b16 %r1, %t;")), "undefined");
}

TEST(NonCoherentLoads, MayComeBeforeAWriteButNotAfterOne) {
  const std::string load = "@%p2 ld.global.nc.u32 %r1, [%out];\n";
  const std::string store = "@%p2 st.global.u32 [%out], 1;\n";
  EXPECT_EQ(verdict(load + store), "clean");
  EXPECT_EQ(verdict(store + "membar.gl; bar.sync 0;" + load), "race");
}

TEST(ProxyFences, OneMustBeOrderedBetweenAStoreAndABulkCopy) {
  const auto with = [](const std::string& between) {
    return verdict("st.shared.u32 [%r20], %t;\n" + between +
                   "\n@%p2 cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 256;"
                   "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
  };
  EXPECT_EQ(with("fence.proxy.async; bar.sync 0;"), "clean");
  EXPECT_EQ(with("bar.sync 0; @%p2 fence.proxy.async.shared::cta;"), "clean");
  EXPECT_EQ(with("bar.sync 0;"), "race");
  EXPECT_EQ(with("@%p2 fence.proxy.async; bar.sync 0;"), "race");
  EXPECT_EQ(with("bar.sync 0; @%p1 fence.proxy.async;"), "race");
  EXPECT_EQ(with("fence.proxy.async.global; bar.sync 0;"), "race");
}

TEST(ProxyFences, NoneIsNeededAfterACpAsync) {
  EXPECT_EQ(
      verdict("st.shared.u32 [%r20], 0; cp.async.ca.shared.global [%r20], [%in], 4; cp.async.wait_all; bar.sync 0;"
              "@%p2 cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 256;"
              "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"),
      "clean");
}

}  // namespace
}  // namespace ptxemu::sanitizer
