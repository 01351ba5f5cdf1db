// Divergence, barriers, warp synchronisation, calls and progress.
#include <gmock/gmock.h>

#include "support/host_memory.h"
#include "tests/helpers/kernel.h"

namespace ptxemu::test {
namespace {

using support::ErrorKind;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::uint32_t>;

template <class Function>
Words tabulate(std::uint32_t count, Function function) {
  Words values;
  for (std::uint32_t i = 0; i < count; ++i) values.push_back(function(i));
  return values;
}

Words each(std::uint32_t threads, std::string body, std::string declarations = {}) {
  return eval_each<std::uint32_t>(
      {.body = std::move(body), .declarations = std::move(declarations), .threads = threads});
}

TEST(Divergence, LanesReconvergeWhereverTheTextPutsTheJoin) {
  EXPECT_THAT(each(32, R"(
          setp.lt.u32 %p0, %t, 5;
     @%p0 bra far;
    join: activemask.b32 d;
          bra done;
    far:  bra join;
    done:)"),
              Each(0xffffffff));
}

TEST(Divergence, LanesThatLeaveALoopEarlyWaitForTheRest) {
  EXPECT_THAT(each(32, R"(
          mov.u32 %r0, %t;
    loop: sub.s32 %r0, %r0, 1;
          setp.ge.s32 %p0, %r0, 0;
     @%p0 bra loop;
          activemask.b32 d;)"),
              Each(0xffffffff));
}

TEST(Divergence, AContinueWaitsForTheEndOfTheIteration) {
  EXPECT_THAT(each(32, R"(
          mov.u32 %r0, 0; mov.u32 d, -1;
    loop: activemask.b32 %r1; and.b32 d, d, %r1;
          add.u32 %r0, %r0, 1;
          setp.gt.u32 %p0, %r0, 3;
     @%p0 bra done;
          setp.lt.u32 %p1, %t, 9;
     @%p1 bra loop;
          add.u32 %r2, %t, 1;
          bra loop;
    done:)"),
              Each(0xffffffff));
}

TEST(Divergence, AnIrreducibleLoopRunsEachLanesOwnPath) {
  const Words got = each(40, R"(
          mov.u32 d, 0; and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 1;
     @%p0 bra b;
    a:    add.u32 d, d, 10;
    b:    add.u32 d, d, 1;
          setp.lt.u32 %p1, d, %t;
     @%p1 bra a;)");
  EXPECT_EQ(got, tabulate(40, [](std::uint32_t t) {
              std::uint32_t d = t % 2 == 1 ? 1 : 11;
              while (d < t) d += 11;
              return d;
            }));
}

TEST(Divergence, AnIndexedBranchSendsEachLaneToItsLabel) {
  EXPECT_THAT(each(4, R"(
    table: .branchtargets a, b, a;
          rem.u32 %r0, %t, 3; brx.idx %r0, table;
    a:    mov.u32 d, 7; bra done;
    b:    mov.u32 d, 8;
    done:)"),
              ElementsAre(7, 8, 7, 7));
}

TEST(Guard, IsReadOnceEvenIfTheInstructionOverwritesIt) {
  EXPECT_EQ(
      eval<std::uint32_t>("mov.pred %p0, 1; mov.pred %p1, 0; @%p0 setp.eq.u32 %p0|%p1, %t, 9; selp.u32 d, 1, 0, %p1;"),
      1U);
}

TEST(Barrier, OrdersSharedMemoryAcrossWarps) {
  const Words got = each(100, R"(
    .shared .u32 cells[100];
    mov.u32 %r0, cells; mad.lo.u32 %r1, %t, 4, %r0;
    setp.ge.u32 %p0, %t, 50;
    @%p0 bra late;
    st.shared.u32 [%r1], %t; barrier.sync 0; bra read;
    late: st.shared.u32 [%r1], %t; barrier.sync 0; bra read;
    read: mad.lo.s32 %r1, %t, -4, %r0; ld.shared.u32 d, [%r1+396];)");
  EXPECT_EQ(got, tabulate(100, [](std::uint32_t t) { return 99 - t; }));
}

TEST(Schedule, AWarpRunsAloneUntilItHasToWait) {
  TestKernel kernel{
      .body =
          "atom.global.add.u32 d, [c], 1; bar.sync 0; atom.global.add.u32 %r0, [c], 1; atom.global.add.u32 d, [c], 1;",
      .declarations = ".global .u32 c;",
      .threads = 64};
  const auto tickets_of_first_lanes = [&](emulator::Schedule schedule) {
    kernel.options.schedule = schedule;
    const Words got = eval_each<std::uint32_t>(kernel);
    return Words{got[0], got[32]};
  };
  EXPECT_THAT(tickets_of_first_lanes(emulator::Schedule::in_step), ElementsAre(128, 160));
  EXPECT_THAT(tickets_of_first_lanes(emulator::Schedule::lowest_warp_first), ElementsAre(96, 160));
  EXPECT_THAT(tickets_of_first_lanes(emulator::Schedule::highest_warp_first), ElementsAre(160, 96));
}

TEST(Barrier, CountsTheVotesOfTheThreadsThatHaveNotExited) {
  const Words got =
      each(96, "setp.ge.u32 %p0, %t, 40; @%p0 exit; setp.lt.u32 %p1, %t, 7; bar.red.popc.u32 d, 0, !%p1;");
  EXPECT_EQ(got, tabulate(96, [](std::uint32_t t) { return t < 40 ? 33U : 0U; }));
}

TEST(Barrier, AnArrivalDoesNotWait) {
  EXPECT_THAT(each(64, R"(
          .shared .u32 box;
          setp.ge.u32 %p0, %t, 32;
     @%p0 bra producer;
          bar.sync 1, 64; ld.shared.u32 d, [box]; bar.arrive 2, 64; bra done;
    producer: st.shared.u32 [box], 5; bar.arrive 1, 64; bar.sync 2, 64; mov.u32 d, 5;
    done:)"),
              Each(5));
}

TEST(Barrier, WarpsMustGiveItTheSameCount) {
  const auto fault =
      launch<int>({.body = "setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 1, 96; @!%p0 bar.sync 1, 64;", .threads = 64}, 0)
          .result.fault;
  ASSERT_TRUE(fault);
  EXPECT_THAT(fault->message, HasSubstr("barrier 1 is given 64 threads, but the warps that have arrived gave it 96"));
}

TEST(Deadlock, SaysWhoWaitsWhereAndForWhat) {
  const auto fault =
      launch<int>({.body = "setp.ge.u32 %p0, %t, 32;\n@%p0 bar.sync 1;\n@!%p0 bar.sync 2;", .threads = 64}, 0)
          .result.fault;
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->kind, ErrorKind::deadlock);
  EXPECT_THAT(fault->message,
              AllOf(HasSubstr("threads 32-63 wait at line 10 for barrier 1, which 1 of 2 warps have reached"),
                    HasSubstr("threads 0-31 wait at line 11 for barrier 2")));
}

TEST(Deadlock, NamesTheLanesThatAShuffleLacks) {
  const auto fault =
      launch<int>(
          {.body = "setp.lt.u32 %p0, %t, 16; @%p0 shfl.sync.idx.b32 %r0, %t, 0, 31, -1; bar.sync 0;", .threads = 32}, 0)
          .result.fault;
  ASSERT_TRUE(fault);
  EXPECT_THAT(fault->message, HasSubstr("for lanes 0xffff0000 of the warp to reach a shfl.sync.idx.b32"));
}

TEST(Deadlock, IsFoundWhenEveryBlockSpinsOnAFlagThatNoneWillSet) {
  for (const std::uint32_t threads : {1, 2}) {
    TestKernel kernel{.body = "spin: ld.volatile.global.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;",
                      .blocks = 3};
    kernel.options = {.threads = threads};
    const auto fault = launch<int>(kernel, 1).result.fault;
    ASSERT_TRUE(fault);
    EXPECT_EQ(fault->kind, ErrorKind::deadlock);
  }
}

TEST(Deadlock, SaysThatTheGpuHasNoRoomForTheBlocksThatAreAwaited) {
  TestKernel kernel{.body = "spin: ld.volatile.global.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;",
                    .blocks = 140};
  kernel.options = {.threads = 1, .blocks_per_sm = 1};
  const auto fault = launch<int>(kernel, 1).result.fault;
  ASSERT_TRUE(fault);
  EXPECT_THAT(fault->message, HasSubstr("8 more of the grid's blocks cannot start, since sm_90 holds 132 at once"));
}

TEST(WarpSync, LanesJoinOneCollectiveFromDifferentInstructionsOfOneKind) {
  const Words got = each(32, R"(
          setp.lt.u32 %p0, %t, 16;
     @%p0 bra low;
          add.u32 %r1, %t, 200; shfl.sync.bfly.b32 %r2, %r1, 16, 31, -1; mov.u32 d, %r2; bra done;
    low:  add.u32 %r3, %t, 100; shfl.sync.bfly.b32 d, %r3, 16, 31, -1;
    done:)");
  EXPECT_EQ(got, tabulate(32, [](std::uint32_t t) { return t < 16 ? t + 216 : t + 84; }));
}

TEST(WarpSync, DoesNotWaitForLanesThatExit) {
  const Words got = each(32, R"(
          setp.lt.u32 %p0, %t, 8;
    @!%p0 bra quit;
          vote.sync.ballot.b32 d, %p0, -1; bra done;
    quit: exit;
    done:)");
  EXPECT_EQ(got, tabulate(32, [](std::uint32_t t) { return t < 8 ? 0xffU : 0U; }));
}

TEST(WarpSync, EachMemberMaskIsAGroupOfItsOwn) {
  const std::string halves = "setp.lt.u32 %p0, %t, 16; selp.b32 %r0, 0xffff, 0xffff0000, %p0;";
  EXPECT_EQ(each(32, halves + "redux.sync.add.u32 d, %t, %r0;"),
            tabulate(32, [](std::uint32_t t) { return t < 16 ? 120U : 376U; }));
  EXPECT_EQ(each(32, halves + "and.b32 %r1, %t, 1; match.any.sync.b32 d, %r1, %r0;"),
            tabulate(32, [](std::uint32_t t) { return 0x5555U << (t % 2) << (t / 16 * 16); }));
  EXPECT_EQ(each(32, halves + "min.u32 %r1, %t, 16; match.all.sync.b32 d, %r1, %r0;"),
            tabulate(32, [](std::uint32_t t) { return t < 16 ? 0 : 0xffff0000; }));
  EXPECT_EQ(each(32, halves + "vote.sync.all.pred %p1, %p0, %r0; selp.u32 d, 1, 0, %p1;"),
            tabulate(32, [](std::uint32_t t) { return t < 16 ? 1U : 0U; }));
}

TEST(Shuffle, ALaneOutOfItsSegmentKeepsItsOwnValue) {
  EXPECT_EQ(each(32, "shfl.sync.down.b32 d|%p0, %t, 3, 0x181f, -1; @!%p0 add.u32 d, d, 100;"),
            tabulate(32, [](std::uint32_t t) { return t % 8 < 5 ? t + 3 : t + 100; }));
  EXPECT_EQ(each(32, "mov.u32 d, %t; shfl.sync.up.b32 d, d, 2, 0x1000, -1;"),
            tabulate(32, [](std::uint32_t t) { return t % 16 >= 2 ? t - 2 : t; }));
}

TEST(Progress, ASpinLockPassesBetweenTheLanesOfOneWarp) {
  const Words out = output_of<std::uint32_t>({.body = R"(
    spin: atom.global.cas.b32 %r0, [%out], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra spin;
          ld.global.u32 %r1, [%out+4]; add.u32 %r1, %r1, 1; st.global.u32 [%out+4], %r1;
          atom.global.exch.b32 %r0, [%out], 0;)",
                                              .threads = 70,
                                              .blocks = 2},
                                             2);
  EXPECT_THAT(out, ElementsAre(0, 140));
}

TEST(Progress, ResidentBlocksCanWaitForLaterOnesOnAnyNumberOfHostThreads) {
  for (const std::uint32_t threads : {1, 2}) {
    TestKernel kernel{.body = R"(
            red.global.add.u32 [%out], 1;
      spin: ld.acquire.gpu.global.u32 %r0, [%out]; setp.lt.u32 %p0, %r0, 20; @%p0 bra spin;
            red.global.add.u32 [%out+4], %r0;)",
                      .blocks = 20};
    kernel.options = {.threads = threads};
    EXPECT_THAT(output_of<std::uint32_t>(kernel, 2), ElementsAre(20, 400));
  }
}

TEST(Progress, AllThatTheGpuHoldsCanWaitHoweverManyVirtualRegistersTheyHave) {
  if (support::available_host_memory() < std::uint64_t{4} << 30) GTEST_SKIP() << "it takes over 1 GiB of memory";
  // 132 blocks of 1,024 threads, with 2,100 registers each. They are named, but the code never runs.
  std::string unreached = ".reg .b32 %many<2100>;";
  for (int i = 0; i < 2100; ++i) unreached += "st.global.u32 [%out], %many" + std::to_string(i) + ";";
  TestKernel kernel{.body = R"(
          mov.u32 %r0, %tid.x; setp.ne.u32 %p0, %r0, 0; @%p0 ret;
          red.global.add.u32 [%out], 1;
    spin: ld.acquire.gpu.global.u32 %r0, [%out]; setp.lt.u32 %p0, %r0, 132; @%p0 bra spin;
          setp.eq.u32 %p0, %r0, 132; @%p0 ret;)" +
                            unreached,
                    .threads = 1024,
                    .blocks = 132};
  EXPECT_THAT(output_of<std::uint32_t>(kernel, 1), ElementsAre(132));
}

TEST(Schedule, BlocksCanStartBackwards) {
  TestKernel kernel{.body = "atom.global.add.u32 %r0, [%out], 1; mad.wide.u32 %d0, %r0, 4, %out; st.u32 [%d0+4], %t;",
                    .blocks = 4};
  kernel.options.backwards_skipping = 0;
  EXPECT_THAT(output_of<std::uint32_t>(kernel, 5), ElementsAre(4, 3, 2, 1, 0));
  kernel.options.backwards_skipping = 5;
  EXPECT_THAT(output_of<std::uint32_t>(kernel, 5), ElementsAre(4, 2, 1, 0, 3));
}

// Workers claim small blocks many at a time, once they have seen some.
TEST(Progress, ABlockCanWaitForALaterOneAfterManyThatDidNotWait) {
  for (const std::uint32_t threads : {1, 2}) {
    TestKernel kernel{.body = R"(
            setp.eq.u32 %p0, %t, 3500; @%p0 st.release.gpu.global.u32 [%out], 7;
            setp.ne.u32 %p0, %t, 3000; @%p0 bra done;
      spin: ld.acquire.gpu.global.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;
      done: red.global.add.u32 [%out+4], 1;)",
                      .blocks = 5000};
    kernel.options = {.threads = threads};
    EXPECT_THAT(output_of<std::uint32_t>(kernel, 2), ElementsAre(7, 5000));
  }
}

TEST(Mbarrier, APhaseCompletesWhenAllHaveArrived) {
  EXPECT_THAT(each(64, R"(
          .shared .b64 gate; .shared .u32 box;
          setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [gate], 64; bar.sync 0;
          setp.eq.u32 %p0, %t, 63; @%p0 bra last;
          mbarrier.arrive.shared.b64 %d0, [gate];
    wait: mbarrier.test_wait.shared.b64 %p1, [gate], %d0; @!%p1 bra wait; bra done;
    last: st.shared.u32 [box], 9; mbarrier.arrive.shared.b64 _, [gate];
    done: ld.shared.u32 d, [box];)"),
              Each(9));
}

TEST(Mbarrier, AnArrivalThatPromisesNotToCompleteThePhaseIsHeldToIt) {
  const auto fault_of_arrivals = [](const std::string& count) {
    const std::string body =
        ".shared .b64 gate; mbarrier.init.shared.b64 [gate], 2;"
        "mbarrier.arrive.noComplete.shared.b64 %d0, [gate], " +
        count + ";";
    return launch<int>({.body = body}, 0).result.fault;
  };
  EXPECT_FALSE(fault_of_arrivals("1"));
  ASSERT_TRUE(fault_of_arrivals("2"));
  EXPECT_THAT(fault_of_arrivals("2")->message, HasSubstr(".noComplete completes the mbarrier's phase"));
}

constexpr const char* fibonacci = R"(
  .func (.reg .u32 f) fib(.reg .u32 n) {
    .reg .pred small; .reg .u32 a, b;
    setp.lt.u32 small, n, 2; mov.u32 f, n; @small ret;
    sub.u32 a, n, 1; call (a), fib, (a);
    sub.u32 b, n, 2; call (b), fib, (b);
    add.u32 f, a, b;
  })";

TEST(Call, EachLaneRecursesToItsOwnDepth) {
  EXPECT_THAT(each(12, "call (d), fib, (%t);", fibonacci), ElementsAre(0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89));
}

TEST(Call, LanesMayCallDifferentFunctionsThroughOnePointer) {
  const char* functions = R"(
    .func (.param .u32 r) twice(.param .u32 x) { .reg .u32 a; ld.param.u32 a, [x]; add.u32 a, a, a; st.param.u32 [r], a; }
    .func (.param .u32 r) square(.param .u32 x) { .reg .u32 a; ld.param.u32 a, [x]; mul.lo.u32 a, a, a; st.param.u32 [r], a; }
    .global .u64 table[2] = {twice, square};)";
  EXPECT_THAT(each(6, R"(
    .param .u32 x, r; shape: .callprototype (.param .u32 _) _ (.param .u32 _);
    and.b32 %r0, %t, 1; mov.u64 %d0, table; mad.wide.u32 %d0, %r0, 8, %d0; ld.global.u64 %d1, [%d0];
    st.param.u32 [x], %t; call (r), %d1, (x), shape; ld.param.u32 d, [r];)",
                   functions),
              ElementsAre(0, 1, 4, 9, 8, 25));
}

TEST(Call, AParameterWhoseAddressIsTakenIsInLocalMemory) {
  const char* pick = R"(
    .func (.reg .u32 r) pick(.param .align 4 .b8 pair[8], .reg .u32 i) {
      .reg .u64 a; mov.u64 a, pair; mad.wide.u32 a, i, 4, a; ld.local.u32 r, [a];
    })";
  EXPECT_THAT(
      each(2, ".param .align 4 .b8 p[8]; st.param.u32 [p], 5; st.param.u32 [p+4], 6; call (d), pick, (p, %t);", pick),
      ElementsAre(5, 6));
}

TEST(Call, EndlessRecursionOverflowsTheStack) {
  const auto fault = launch<int>({.body = "call f;", .declarations = ".func f() { call f; }"}, 0).result.fault;
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->kind, ErrorKind::stack_overflow);
}

TEST(Call, APointerThatIsNoFunctionFaults) {
  const auto fault = launch<int>({.body = "shape: .callprototype _ (); call %out, (), shape;"}, 1).result.fault;
  ASSERT_TRUE(fault);
  EXPECT_THAT(fault->message, HasSubstr("not the address of a function"));
}

TEST(Placement, BlocksGoRoundTheSMsAndThenTakeTheNextWarpSlots) {
  const std::uint32_t sms = isa::architecture_for(90).sm_count;
  const Words got =
      eval_each<std::uint32_t>({.body = "mov.u32 %r0, %smid; mov.u32 %r1, %warpid; mad.lo.u32 d, %r0, 100, %r1;",
                                .threads = 1024,
                                .blocks = 2 * sms + 1});
  const auto at = [&](std::uint32_t block, std::uint32_t thread) { return got[block * 1024 + thread]; };
  EXPECT_EQ(at(3, 64), 302U);
  EXPECT_EQ(at(sms + 3, 64), 334U);
  // An SM holds 64 warps, so the third round starts over.
  EXPECT_EQ(at(2 * sms, 0), 0U);
}

TEST(Counters, CountEachWarpAndEachLaneThatReachesAnInstruction) {
  const auto count = [](std::string body) {
    return launch<int>({.body = std::move(body), .threads = 40}, 0).result.counters;
  };
  const emulator::Counters base = count("");
  const emulator::Counters more = count("setp.ge.u32 %p0, %t, 3; @%p0 bra done; @%p0 mov.u32 %r0, 1; done:");
  EXPECT_EQ(more.warp_instructions - base.warp_instructions, 2U + 2 + 1);
  EXPECT_EQ(more.thread_instructions - base.thread_instructions, 40U + 40 + 3);
}

TEST(InstructionLimit, AllowsExactlyThatManyWarpInstructions) {
  TestKernel kernel{.body = "ret;", .threads = 64, .blocks = 3};
  constexpr std::uint64_t needed = 7 * 2 * 3;
  kernel.options.max_instructions = needed;
  EXPECT_FALSE(launch<int>(kernel, 0).result.fault);
  kernel.options.max_instructions = needed - 1;
  EXPECT_EQ(launch<int>(kernel, 0).result.fault.value().kind, ErrorKind::instruction_limit);
}

TEST(Faults, TheLowestBlocksIsReportedOnAnyNumberOfHostThreads) {
  TestKernel kernel{.body = "setp.ge.u32 %p0, %t, 333; @%p0 trap;", .threads = 64, .blocks = 500};
  for (const std::uint32_t threads : {1, 2}) {
    kernel.options.threads = threads;
    EXPECT_EQ(launch<int>(kernel, 0).result.fault.value().message,
              "trap executed [kernel test, block (5, 0, 0), thread (13, 0, 0)]");
  }
}

TEST(Faults, OnOneHostThreadNoLaterBlockRuns) {
  const TestKernel kernel{.body = "red.global.add.u32 [%out], 1; setp.eq.u32 %p0, %t, 300; @%p0 trap;", .blocks = 5000};
  EXPECT_THAT(launch<std::uint32_t>(kernel, 1).out, ElementsAre(301));
}

TEST(Faults, NameTheSourceLineWhereThereIsALoc) {
  const auto fault =
      launch<int>({.body = ".loc 1 42 3\ntrap;", .declarations = ".file 1 \"scan.cu\"\n"}, 0).result.fault;
  EXPECT_THAT(fault.value().message, HasSubstr("at scan.cu:42"));
}

}  // namespace
}  // namespace ptxemu::test
