// Clusters: their launch, their barrier and their shared memory; and the register pool of setmaxnreg.
#include <gmock/gmock.h>

#include "tests/helpers/kernel.h"
#include "tests/helpers/refusal.h"

namespace ptxemu::test {
namespace {

using support::ErrorKind;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string cluster_sync = "barrier.cluster.arrive; barrier.cluster.wait;\n";

// Two clusters of two blocks. %r0 is the address of the other block's `word`, which starts as that block's index.
TestKernel pairs(const std::string& body, std::uint32_t threads = 1) {
  return {.body = R"(
            .shared .u32 word; .shared .b64 barrier;
            st.shared.u32 [word], %t_block;
            mov.u32 %r1, %cluster_ctarank; xor.b32 %r1, %r1, 1; setp.eq.u32 %p0, %r1, 1;
            mapa.shared::cluster.u32 %r0, word, %r1;)" +
                  cluster_sync + body,
          .threads = threads,
          .blocks = 4,
          .cluster = isa::Dim3{2}};
}

support::Diagnostic fault_of(const TestKernel& kernel) {
  return launch<std::uint32_t>(kernel, 1).result.fault.value_or(support::Diagnostic{.message = "no fault"});
}

std::string refusal_for(const TestKernel& kernel) {
  return refusal_of([&] { launch<std::uint32_t>(kernel, 1); }).message;
}

TEST(ClusterLaunch, SpecialRegistersGiveEachBlockItsPlace) {
  const auto each = [](const std::string& special) {
    return eval_each<std::uint32_t>({.body = "mov.u32 d, " + special + ";", .blocks = 6, .cluster = isa::Dim3{3}});
  };
  EXPECT_THAT(each("%clusterid.x"), ElementsAre(0, 0, 0, 1, 1, 1));
  EXPECT_THAT(each("%cluster_ctaid.x"), ElementsAre(0, 1, 2, 0, 1, 2));
  EXPECT_THAT(each("%cluster_ctarank"), ElementsAre(0, 1, 2, 0, 1, 2));
  EXPECT_THAT(each("%nclusterid.x"), Each(2));
  EXPECT_THAT(each("%cluster_nctaid.x"), Each(3));
  EXPECT_THAT(each("%cluster_nctarank"), Each(3));
}

TEST(ClusterLaunch, IsExplicitOnlyWhenTheLaunchOrTheKernelGivesAShape) {
  TestKernel kernel{.body = "mov.pred %p0, %is_explicit_cluster; selp.u32 d, 1, 0, %p0;", .threads = 40};
  EXPECT_THAT(eval_each<std::uint32_t>(kernel), Each(0));
  kernel.directives = ".reqnctapercluster 1";
  EXPECT_THAT(eval_each<std::uint32_t>(kernel), Each(1));
}

TEST(ClusterLaunch, WithBlocksAreClustersTheGridCountsClustersAndRanksRunAlongXFirst) {
  const TestKernel kernel{.body = R"(
      mov.u32 %r0, %ctaid.y; mov.u32 %r1, %nctaid.x; mad.lo.u32 %r0, %r0, %r1, %t_block;
      mov.u32 %r2, %clusterid.x; mov.u32 %r3, %cluster_ctarank; mad.lo.u32 %r2, %r2, 10, %r3;
      .shared .u32 word; st.shared.u32 [word], %r2; mapa.shared::cluster.u32 %r4, word, 2;)" +
                                  cluster_sync + "ld.shared::cluster.u32 %r4, [%r4]; mad.lo.u32 %r2, %r4, 100, %r2;" +
                                  cluster_sync + "mad.wide.u32 %d0, %r0, 4, %out; st.global.u32 [%d0], %r2;",
                          .blocks = 2,
                          .directives = ".reqntid 1 .reqnctapercluster 2, 2 .blocksareclusters"};
  EXPECT_THAT(output_of<std::uint32_t>(kernel, 8), ElementsAre(200, 201, 1210, 1211, 202, 203, 1212, 1213));
}

TEST(ClusterLaunch, IsRefusedWhereAGpuWouldRefuseIt) {
  EXPECT_THAT(refusal_for({.blocks = 3, .cluster = isa::Dim3{2}}), HasSubstr("does not divide into clusters"));
  EXPECT_THAT(refusal_for({.blocks = 17, .cluster = isa::Dim3{17}}), HasSubstr("no cluster of 17 x 1 x 1"));
  EXPECT_THAT(refusal_for({.cluster = isa::Dim3{0}}), HasSubstr("no cluster of 0 x 1 x 1"));
  EXPECT_THAT(refusal_for({.directives = ".explicitcluster"}), HasSubstr(".explicitcluster"));
  EXPECT_THAT(refusal_for({.blocks = 4, .directives = ".reqnctapercluster 4", .cluster = isa::Dim3{2}}),
              HasSubstr("requires a cluster of 4 x 1 x 1"));
  EXPECT_THAT(refusal_for({.blocks = 4, .directives = ".maxclusterrank 2", .cluster = isa::Dim3{4}}),
              HasSubstr(".maxclusterrank"));
  EXPECT_THAT(refusal_for({.header = ".version 8.0\n.target sm_80\n", .blocks = 2, .cluster = isa::Dim3{2}}),
              HasSubstr("no cluster of 2 x 1 x 1"));
}

TEST(DistributedSharedMemory, IsReachedByClusterAndByGenericAddresses) {
  EXPECT_THAT(eval_each<std::uint32_t>(pairs("ld.shared::cluster.u32 d, [%r0];" + cluster_sync)),
              ElementsAre(1, 0, 3, 2));
  EXPECT_THAT(eval_each<std::uint32_t>(pairs(R"(
      cvta.shared.u64 %d0, word; mapa.u64 %d0, %d0, %r1; red.add.u32 [%d0], 10;)" +
                                             cluster_sync + "ld.shared.u32 d, [word];")),
              ElementsAre(10, 11, 12, 13));
}

TEST(DistributedSharedMemory, AnAddressKnowsItsBlock) {
  EXPECT_THAT(eval_each<std::uint32_t>(pairs("getctarank.shared::cluster.u32 d, %r0;")), ElementsAre(1, 0, 1, 0));
  EXPECT_THAT(eval_each<std::uint32_t>(pairs("getctarank.shared::cluster.u32 d, word;")), ElementsAre(0, 1, 0, 1));
  const std::string in_rank_0 =
      "mapa.shared::cluster.u32 %r0, %r0, 0; cvt.u64.u32 %d0, %r0;"
      "cvta.shared::cluster.u64 %d0, %d0;";
  EXPECT_THAT(eval_each<std::uint32_t>(pairs(in_rank_0 + "isspacep.shared %p1, %d0; selp.u32 d, 1, 0, %p1;")),
              ElementsAre(1, 0, 1, 0));
  EXPECT_THAT(eval_each<std::uint32_t>(pairs(in_rank_0 + "isspacep.shared::cluster %p1, %d0; selp.u32 d, 1, 0, %p1;")),
              Each(1));
}

TEST(DistributedSharedMemory, HasExactBounds) {
  EXPECT_THAT(fault_of(pairs("@%p0 ld.shared::cluster.u8 %h0, [%r0+4];" + cluster_sync)).message,
              HasSubstr("just past the end of 'word' (4 bytes at 0x0) in the block of rank 1"));
  EXPECT_THAT(fault_of(pairs("mapa.shared::cluster.u32 %r0, word, 40; ld.shared::cluster.u32 %r0, [%r0];")).message,
              HasSubstr("a block that a cluster of 2 does not have"));
  EXPECT_THAT(fault_of(pairs("ld.shared.u32 %r0, [%r0];" + cluster_sync)).hint, HasSubstr("only .shared::cluster"));
}

TEST(DistributedSharedMemory, EndsWithItsBlock) {
  const support::Diagnostic fault = fault_of(pairs("ld.shared::cluster.u32 %r0, [%r0];"));
  EXPECT_EQ(fault.kind, ErrorKind::out_of_bounds);
  EXPECT_THAT(fault.message, HasSubstr("which has exited"));
}

TEST(DistributedSharedMemory, AnotherBlocksMbarrierTakesArrivalsButNoTests) {
  const std::string start = "mbarrier.init.shared.b64 [barrier], 1;" + cluster_sync;
  EXPECT_THAT(eval_each<std::uint32_t>(pairs(start + R"(
            add.u32 %r2, %t, 50; st.shared::cluster.u32 [%r0], %r2;
            mapa.shared::cluster.u32 %r3, barrier, %r1;
            mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r3];
      wait: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p1, [barrier], 0; @!%p1 bra wait;
            ld.shared.u32 d, [word];)")),
              ElementsAre(51, 50, 53, 52));
  EXPECT_THAT(fault_of(pairs(start + R"(cvta.shared.u64 %d0, barrier; mapa.u64 %d0, %d0, %r1;
                                        mbarrier.test_wait.parity.b64 %p1, [%d0], 0;)" +
                             cluster_sync))
                  .message,
              HasSubstr("another block's mbarrier"));
}

TEST(ClusterBarrier, OrdersEveryRoundUnderEverySchedule) {
  using enum emulator::Schedule;
  for (const emulator::Schedule schedule : {in_step, lowest_warp_first, highest_warp_first}) {
    TestKernel kernel =
        pairs("mov.u32 d, 0; mov.u32 %r2, 0; loop: red.shared::cluster.add.u32 [%r0], 1;" + cluster_sync +
                  "ld.shared.u32 %r3, [word]; sub.u32 %r3, %r3, %t_block; add.u32 d, d, %r3;" + cluster_sync +
                  "add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 40; @%p1 bra loop;",
              70);
    kernel.options.schedule = schedule;
    kernel.options.threads = 2;
    EXPECT_THAT(eval_each<std::uint32_t>(kernel), Each(70 * 40 * 41 / 2));
  }
}

TEST(ClusterBarrier, DoesNotWaitForThreadsThatHaveExited) {
  EXPECT_THAT(eval_each<std::uint32_t>(pairs("@!%p0 exit;" + cluster_sync + "mov.u32 d, 7;")), ElementsAre(7, 0, 7, 0));
}

TEST(ClusterBarrier, ADeadlockSaysWhoWaitsInEachBlock) {
  const support::Diagnostic fault = fault_of(pairs("@%p0 barrier.cluster.arrive; barrier.cluster.wait;"));
  EXPECT_EQ(fault.kind, ErrorKind::deadlock);
  EXPECT_THAT(fault.message, HasSubstr("thread 0 of the block of rank 1 has not arrived"));
  EXPECT_THAT(fault_of(pairs("@%p0 bra join; spin: ld.volatile.shared.u32 %r2, [word]; bra spin; join:" + cluster_sync))
                  .message,
              AllOf(HasSubstr("the cluster's barrier"), HasSubstr("in the block of rank 1, thread 0 waits")));
}

TEST(ClusterBarrier, TakesOneArrivalFromAThreadInEachPhase) {
  EXPECT_EQ(fault_of(pairs("barrier.cluster.arrive; barrier.cluster.arrive;")).kind, ErrorKind::trap);
}

TEST(Mbarrier, ATransactionCountThatItCannotHoldIsATrap) {
  const auto fault =
      fault_of(pairs("mbarrier.init.shared.b64 [barrier], 1; mbarrier.expect_tx.shared.b64 [barrier], 0x100000;"));
  EXPECT_EQ(fault.kind, ErrorKind::trap);
  EXPECT_THAT(fault.message, HasSubstr("transaction count"));
}

TestKernel trading(std::uint32_t wanted) {
  return {.body = "setp.lt.u32 %p0, %t, 128; @%p0 setmaxnreg.inc.sync.aligned.u32 " + std::to_string(wanted) +
                  "; @!%p0 setmaxnreg.dec.sync.aligned.u32 40; mov.u32 d, 1;",
          .header = ".version 9.0\n.target sm_90a\n.address_size 64\n",
          .threads = 256,
          .directives = ".maxnreg 64"};
}

TEST(Setmaxnreg, AWarpGainsOnlyWhatOthersGiveUp) {
  EXPECT_THAT(eval_each<std::uint32_t>(trading(88)), Each(1));
  TestKernel greedy = trading(96);
  greedy.body = ".reg .b32 d;" + greedy.body;
  EXPECT_THAT(fault_of(greedy).message, AllOf(HasSubstr("deadlock"), HasSubstr("32 more registers a thread")));
}

TEST(Setmaxnreg, AllocatedCodeLosesWhatItKeepsInTheRegistersThatItGivesUp) {
  const isa::Module module = isa::load({.file = "test.ptx", .text = R"(
    .version 9.0
    .target sm_90a
    .address_size 64
    .entry test(.param .u64 in, .param .u64 out) {
      .reg .b32 %R<32>; .reg .b64 %RD<2>;
    $ptxemu_allocated_32:
      ld.param.u64 %RD0, [out]; mov.u32 %R23, 7; mov.u32 %R24, 7;
      setmaxnreg.dec.sync.aligned.u32 24;
      st.global.v2.u32 [%RD0], {%R23, %R24};
    })"});
  EXPECT_THAT(launch<std::uint32_t>(module, {}, 2, std::vector<std::uint32_t>()).out, ElementsAre(7, testing::Ne(7)));
}

}  // namespace
}  // namespace ptxemu::test
