// Member masks, aligned barriers, non-coherent loads, proxy fences, and the lifetime of a cluster's shared memory.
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
      .header = ".version 9.0\n.target sm_90a\n.address_size 64\n",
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

TEST(MemberMasks, MustBeTheSameInAllTheirLanes) {
  const std::string vote = "vote.sync.ballot.b32 %r1, %p0, %r2;";
  EXPECT_EQ(verdict("selp.b32 %r2, 0xaaaaaaaa, 0x55555555, %p1;" + vote), "clean");
  EXPECT_EQ(verdict("selp.b32 %r2, 0xaaaaaaaa, -1, %p1;" + vote), "undefined");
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

TEST(TensorMaps, OneThatTheLaunchWroteNeedsAnAcquiringFence) {
  std::string build =
      ".shared .align 128 .b8 map[128]; @%p0 mad.lo.u32 %r1, %t, 4, 0; @%p0 st.shared.u32 map[%r1], 0; bar.sync 0;";
  for (const char* field :
       {"global_address.shared::cta.b1024.b64 [map], %in", "rank.shared::cta.b1024.b32 [map], 0",
        "box_dim.shared::cta.b1024.b32 [map], 0, 16", "global_dim.shared::cta.b1024.b32 [map], 0, 16",
        "element_stride.shared::cta.b1024.b32 [map], 0, 1"})
    build += std::string("@%p2 tensormap.replace.tile.") + field + ";";
  build +=
      "st.shared.u32 [%r20], 0; fence.proxy.async; bar.sync 0;"
      "@%p0 tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%out], [map], 128;";
  const auto with = [&](const std::string& between) {
    return verdict(build + between +
                   "setp.eq.u32 %p3, %t, 32;"
                   "@%p3 cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%out, {0}], [tile];"
                   "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
  };
  const std::string acquire = "fence.proxy.tensormap::generic.acquire.gpu [%out], 128;";
  EXPECT_EQ(with("bar.sync 0;" + acquire), "clean");
  EXPECT_EQ(with("@%p0 " + acquire + "bar.sync 0;"), "clean");
  EXPECT_EQ(with(acquire), "race");
  EXPECT_EQ(with("fence.proxy.async; bar.sync 0;"), "race");
}

// The same for a cluster of two blocks with a thread each. %r20 is the other block's `word`, and %p0 is true in `rank`.
std::string verdict_in_cluster(const std::string& body, int rank = 0) {
  const test::TestKernel kernel{
      .body = "setp.eq.u32 %p0, %t, " + std::to_string(rank) +
              "; xor.b32 %r21, %t, 1; mapa.shared::cluster.u32 %r20, word, %r21; st.shared.u32 [word], 0;\n" + body,
      .declarations = ".shared .b32 word;\n",
      .blocks = 2,
      .cluster = isa::Dim3{2}};
  const auto fault = test::launch<std::uint32_t>(test::sanitized(kernel), 1).result.fault;
  return fault ? std::string(support::name_of(fault->kind)) : "clean";
}

const std::string cluster_sync = "barrier.cluster.arrive; barrier.cluster.wait;";

TEST(PeersMemory, MustBeKeptAliveUntilAfterTheAccess) {
  const std::string load = "@%p0 ld.shared::cluster.u32 %r1, [%r20];";
  for (const int rank : {0, 1}) {
    EXPECT_EQ(verdict_in_cluster(cluster_sync + load + cluster_sync, rank), "clean");
    EXPECT_NE(verdict_in_cluster(cluster_sync + load, rank), "clean");
    EXPECT_NE(verdict_in_cluster(cluster_sync + "barrier.cluster.arrive;" + load + "barrier.cluster.wait;", rank),
              "clean");
  }
}

TEST(PeersMemory, AnAtomicsScopeMustIncludeBothBlocks) {
  const auto with = [](const std::string& scope) {
    return verdict_in_cluster(cluster_sync + "@%p0 red.cluster.shared::cluster.add.u32 [%r20], 1; @!%p0 red." + scope +
                              ".shared.add.u32 [word], 1;" + cluster_sync);
  };
  EXPECT_EQ(with("cluster"), "clean");
  EXPECT_EQ(with("cta"), "race");
}

}  // namespace
}  // namespace ptxemu::sanitizer
