#include "sanitizer/sanitizer.h"

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/helpers/sanitized_kernel.h"

namespace ptxemu::sanitizer {
namespace {

using test::TestKernel;
using testing::HasSubstr;

// %r20 is the thread's index in its block, and %r21 and %r22 are its word of `tile` and that of thread %r20 ^
// `partner`.
TestKernel kernel(std::string body, std::uint32_t threads = 1, std::uint32_t blocks = 1, std::uint32_t partner = 1) {
  TestKernel result{
      .body = "mov.u32 %r20, %tid.x; mov.u32 %r23, tile; mad.lo.u32 %r21, %r20, 4, %r23; xor.b32 %r22, %r20, " +
              std::to_string(partner) + "; mad.lo.u32 %r22, %r22, 4, %r23;\n" + std::move(body),
      .declarations = ".shared .align 16 .b8 tile[1024]; .shared .align 8 .b64 gate;\n",
      .threads = threads,
      .blocks = blocks};
  return result;
}

TestKernel declaring(const std::string& declarations, std::string body) {
  TestKernel result = kernel(std::move(body));
  result.declarations += declarations;
  return result;
}

std::vector<Finding> findings_of(const TestKernel& kernel) {
  std::vector<Finding> findings;
  const auto fault =
      test::launch<std::uint32_t>(test::sanitized(kernel, &findings), 256, std::vector<std::uint32_t>(256))
          .result.fault;
  EXPECT_EQ(fault.has_value(), !findings.empty()) << fault.value_or(support::Diagnostic{}).message;
  return findings;
}

// The kind of the first finding.
std::string verdict(const TestKernel& kernel) {
  const std::vector<Finding> findings = findings_of(kernel);
  return findings.empty() ? "clean" : std::string(support::name_of(findings.front().diagnostic.kind));
}

std::string exchange(const std::string& between) {
  return "st.shared.u32 [%r21], %t;\n" + between + "\nld.shared.u32 %r1, [%r22];";
}

// Block 0 writes a word and raises a flag; block 1 waits for the flag and reads the word.
TestKernel message(const std::string& raise, const std::string& poll, const std::string& after = "") {
  return kernel("setp.eq.u32 %p0, %t, 1; @%p0 bra WAIT; st.global.u32 [%out], 7;" + raise +
                    " [%out+4], 1; ret;\nWAIT:" + poll + " %r1, [%out+4]; setp.eq.u32 %p1, %r1, 0; @%p1 bra WAIT;" +
                    after + "ld.global.u32 %r2, [%out];",
                1, 2);
}

TEST(Races, ShowBothAccessesOnceHoweverManyThreadsRace) {
  const std::vector<Finding> findings = findings_of(kernel(exchange(""), 64, 3, 32));
  ASSERT_EQ(findings.size(), 1U);
  const Finding& race = findings.front();
  EXPECT_EQ(race.diagnostic.where.line, race.note->where.line + 2);
  EXPECT_EQ(race.access.action, "load");
  EXPECT_EQ(race.cause.action, "store");
  EXPECT_EQ(race.access.thread.x ^ race.cause.thread.x, 32U);
  EXPECT_EQ(race.object.name, "tile");
  EXPECT_EQ(race.object.offset, 4 * race.cause.thread.x);
}

TEST(Races, HintAtABlocksBarrierEvenIfTheFirstPairSharesAWarp) {
  const std::vector<Finding> findings =
      findings_of(kernel("st.shared.u32 [%r21], %t;\nld.shared.u32 %r1, [%r21+4];", 64));
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings.front().access.thread.x / 32, findings.front().cause.thread.x / 32);
  EXPECT_THAT(findings.front().diagnostic.hint, HasSubstr("__syncthreads"));
}

TEST(Races, AWarpSyncOrdersOnlyTheLanesThatItNames) {
  EXPECT_EQ(verdict(kernel(exchange(""), 32)), "race");
  EXPECT_EQ(verdict(kernel(exchange("bar.warp.sync -1;"), 32)), "clean");
  EXPECT_EQ(verdict(kernel(exchange("bar.warp.sync -1;"), 64, 1, 32)), "race");
  const std::string by_halves = "and.b32 %r2, %t, 16; shl.b32 %r2, 0xffff, %r2; bar.warp.sync %r2;";
  EXPECT_EQ(verdict(kernel(exchange(by_halves), 32, 1, 8)), "clean");
  EXPECT_EQ(verdict(kernel(exchange(by_halves), 32, 1, 16)), "race");
}

TEST(Races, ANamedBarrierOrdersOnlyTheWarpsThatMeetAtIt) {
  const std::string in_pairs = "shr.u32 %r2, %t, 6; bar.sync %r2, 64;";
  EXPECT_EQ(verdict(kernel(exchange(in_pairs), 128, 1, 32)), "clean");
  EXPECT_EQ(verdict(kernel(exchange(in_pairs), 128, 1, 64)), "race");
}

TEST(Races, AWarpThatOnlyArrivesReleasesButDoesNotAcquire) {
  const std::string join_collective =
      "setp.lt.u32 %p0, %t, 32; st.shared.u32 [%r21], %t; @%p0 bar.arrive 1, 64; @!%p0 bar.sync 1, 64;";
  EXPECT_EQ(verdict(kernel(join_collective + "@!%p0 ld.shared.u32 %r1, [%r22];", 64, 1, 32)), "clean");
  EXPECT_EQ(verdict(kernel(join_collective + "@%p0 ld.shared.u32 %r1, [%r22];", 64, 1, 32)), "race");
}

TEST(Races, AWriteRacesWithAnyOfManyReaders) {
  const std::string read = "ld.global.u32 %r1, [%out]; setp.eq.u32 %p0, %t, 63;";
  EXPECT_EQ(verdict(kernel(read + "bar.warp.sync -1; @%p0 st.global.u32 [%out], 1;", 64)), "race");
  EXPECT_EQ(verdict(kernel(read + "bar.sync 0; @%p0 st.global.u32 [%out], 1;", 64)), "clean");
}

TEST(Races, BeforeSm70TheLanesOfAWarpRunInStep) {
  for (const auto& [partner, want] : {std::pair(1, "clean"), std::pair(32, "race")}) {
    TestKernel legacy = kernel(exchange(""), 64, 1, partner);
    legacy.header = ".version 6.0\n.target sm_60\n.address_size 64\n";
    EXPECT_EQ(verdict(legacy), want);
  }
}

TEST(Races, ThreadsMayStoreOneValueTogetherButNotTwo) {
  EXPECT_EQ(verdict(kernel("mov.u32 %r1, 5; st.shared.u32 [tile], %r1;", 64)), "clean");
  EXPECT_EQ(verdict(kernel("st.shared.u32 [tile], %t;", 2)), "race");
}

TEST(Races, AMessageNeedsAReleaseAndAnAcquireWhoseScopesReachEachOther) {
  EXPECT_EQ(verdict(message("st.release.gpu.u32", "ld.acquire.gpu.u32")), "clean");
  EXPECT_EQ(verdict(message("membar.gl; st.volatile.u32", "ld.volatile.u32", "membar.gl;")), "clean");
  EXPECT_EQ(verdict(message("st.relaxed.gpu.u32", "ld.acquire.gpu.u32")), "race");
  EXPECT_EQ(verdict(message("st.release.gpu.u32", "ld.relaxed.gpu.u32")), "race");
  EXPECT_EQ(verdict(message("membar.cta; st.volatile.u32", "ld.acquire.gpu.u32")), "race");
  EXPECT_EQ(verdict(message("st.release.gpu.u32", "ld.volatile.u32", "membar.cta;")), "race");
}

TEST(Races, TheLastBlockToCountSeesAllOthersAndMayResetTheCounter) {
  EXPECT_EQ(verdict(kernel(R"(
    mad.wide.u32 %d0, %t, 4, %out; st.global.u32 [%d0+4], 1;
    atom.acq_rel.gpu.add.u32 %r1, [%out], 1; setp.ne.u32 %p0, %r1, 39; @%p0 ret;
    ld.global.u32 %r2, [%out+4]; ld.global.u32 %r2, [%out+140]; st.global.u32 [%out], 0;)",
                           1, 40)),
            "clean");
}

TEST(Races, AtomicsRaceOutsideTheirScope) {
  EXPECT_EQ(verdict(kernel("red.cta.add.u32 [%out], 1;", 64, 1)), "clean");
  EXPECT_EQ(verdict(kernel("red.cta.add.u32 [%out], 1;", 1, 2)), "race");
}

TEST(Races, ACopyIsInFlightUntilItsGroupIsAwaited) {
  const std::string copy = "cp.async.ca.shared.global [%r21], [%in], 4; cp.async.commit_group;";
  EXPECT_EQ(verdict(kernel(copy + "cp.async.wait_group 0; ld.shared.u32 %r1, [%r21];", 2)), "clean");
  EXPECT_EQ(verdict(kernel(copy + "cp.async.wait_group 1; ld.shared.u32 %r1, [%r21];", 2)), "race");
  EXPECT_EQ(verdict(kernel(copy + "bar.sync 0; cp.async.wait_group 0; ld.shared.u32 %r1, [%r22];", 2)), "race");
}

TEST(Races, AnMbarrierOrdersWhatCameBeforeTheArrivals) {
  const std::string start = "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [gate], 64; bar.sync 0;";
  const std::string arrive = "mbarrier.arrive.shared.b64 %d0, [gate];";
  const std::string wait = "W: mbarrier.test_wait.shared.b64 %p1, [gate], %d0; @!%p1 bra W;";
  EXPECT_EQ(verdict(kernel(start + exchange(arrive + wait), 64, 1, 32)), "clean");
  EXPECT_EQ(verdict(kernel(start + arrive + exchange(wait), 64, 1, 32)), "race");
}

TEST(Races, TheLastThreadByARelaxedCountMayEndAnMbarrierButNotStartIt) {
  const std::string count = R"(setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [gate], 64;
    @%p0 st.shared.u32 [tile], 0; bar.sync 0; mbarrier.arrive.shared.b64 %d0, [gate];
    mbarrier.test_wait.shared.b64 %p2, [gate], %d0;
    atom.shared.add.u32 %r1, [tile], 1; setp.eq.u32 %p1, %r1, 63;)";
  EXPECT_EQ(verdict(kernel(count + "@%p1 mbarrier.inval.shared.b64 [gate];", 64)), "clean");
  EXPECT_EQ(verdict(kernel(count + "@%p1 mbarrier.init.shared.b64 [gate], 1;", 64)), "race");
}

TEST(Races, ABulkCopyIsInFlightUntilItsMbarrierIsPassed) {
  const std::string copy = R"(mbarrier.init.shared.b64 [gate], 1; mbarrier.arrive.expect_tx.shared.b64 %d0, [gate], 256;
    cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 256, [gate];)";
  const std::string wait = "W: mbarrier.try_wait.shared.b64 %p1, [gate], %d0; @!%p1 bra W;";
  const std::string use = "ld.shared.u32 %r1, [tile+200]; st.global.u32 [%out], %r1;";
  EXPECT_EQ(verdict(kernel(copy + wait + use)), "clean");
  EXPECT_EQ(verdict(kernel(copy + use + wait)), "race");
}

TEST(Unwritten, NamesTheRegisterThatItCameFromAndTheUse) {
  const std::vector<Finding> findings = findings_of(kernel("add.u32 %r2, %r1, 1;\nst.global.u32 [%out], %r2;"));
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].object.name, "%r1");
  EXPECT_EQ(findings[0].diagnostic.where.line, findings[0].note->where.line + 1);
  EXPECT_THAT(findings[0].diagnostic.message, HasSubstr("reaches global memory"));
}

TEST(Unwritten, MattersAtABranchAGuardOrAnAddressAndNowhereElse) {
  EXPECT_EQ(verdict(kernel("@%p1 bra END; END: ret;")), "uninitialized");
  EXPECT_EQ(verdict(kernel("@%p1 mov.u32 %r1, 1;")), "uninitialized");
  EXPECT_EQ(verdict(kernel("ld.global.u32 %r1, [%d1];")), "uninitialized");
  EXPECT_EQ(verdict(kernel("mul.lo.u32 %r2, %r1, %r1; st.shared.u32 [tile], %r2;")), "clean");
}

TEST(Unwritten, IsFollowedByTheByteThroughMemoryAndMasks) {
  const std::string half = "st.shared.u16 [tile], 1; ld.shared.u32 %r1, [tile];";
  const std::string store = "st.global.u32 [%out], %r2;";
  EXPECT_EQ(verdict(kernel(half + "and.b32 %r2, %r1, 0xffff;" + store)), "clean");
  EXPECT_EQ(verdict(kernel(half + "shl.b32 %r2, %r1, 16;" + store)), "clean");
  EXPECT_EQ(verdict(kernel(half + "and.b32 %r2, %r1, 0x10000;" + store)), "uninitialized");
  EXPECT_EQ(verdict(kernel(half + "shr.u32 %r2, %r1, 17;" + store)), "uninitialized");
}

TEST(Unwritten, AShuffleFromALaneThatHasExitedGivesIt) {
  const std::string take = "; st.shared.u32 [%r21], %r1; setp.eq.u32 %p0, %t, 0; @%p0 st.global.u32 [%out], %r1;";
  EXPECT_EQ(verdict(kernel("shfl.sync.idx.b32 %r1, %t, 3, 31, -1" + take, 4)), "clean");
  EXPECT_EQ(verdict(kernel("shfl.sync.idx.b32 %r1, %t, 4, 31, -1" + take, 4)), "uninitialized");
}

TEST(Unwritten, PassesThroughCallsAndEachCallStartsAfresh) {
  const std::string pick = R"(.func (.param .b32 r) pick(.param .b32 a, .param .b32 b) {
    .reg .b32 %v, %w; .reg .pred %q;
    ld.param.b32 %w, [a]; setp.ne.u32 %q, %w, 0; @%q ld.param.b32 %v, [b]; st.param.b32 [r], %v; ret; })";
  const auto call = [](const std::string& a, const std::string& b) {
    return "{ .param .b32 a, b, r; st.param.b32 [a], " + a + "; st.param.b32 [b], " + b +
           "; call (r), pick, (a, b); ld.param.b32 %r2, [r]; st.global.u32 [%out], %r2; }";
  };
  EXPECT_EQ(verdict(declaring(pick, call("1", "%t"))), "clean");
  EXPECT_EQ(verdict(declaring(pick, "neg.s32 %r1, %r3;" + call("1", "%r1"))), "uninitialized");
  EXPECT_EQ(verdict(declaring(pick, call("1", "%t") + call("0", "%t"))), "uninitialized");
}

TEST(Unwritten, MallocGivesIt) {
  const std::string malloc = ".extern .func (.param .b64 p) malloc(.param .b64 n);";
  const std::string get = R"({ .param .b64 n, p; st.param.b64 [n], 8; call (p), malloc, (n); ld.param.b64 %d0, [p]; }
    st.u32 [%d0], 1;)";
  EXPECT_EQ(verdict(declaring(malloc, get + "ld.u32 %r1, [%d0]; st.u32 [%out], %r1;")), "clean");
  EXPECT_EQ(verdict(declaring(malloc, get + "ld.u32 %r1, [%d0+4]; st.u32 [%out], %r1;")), "uninitialized");
}

TEST(Unwritten, ARowOfAFactorSpoilsOnlyThatRowOfTheProduct) {
  // The second register of A has rows 8 to 15, and so do the last two of D.
  const std::string product = R"(mov.u32 %r1, 0; mad.wide.u32 %d0, %t, 4, %out;
    mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%r4, %r5, %r6, %r7}, {%r1, %r2}, {%r1}, {%r1, %r1, %r1, %r1};)";
  EXPECT_EQ(verdict(kernel(product + "st.global.u32 [%d0], %r5;", 32)), "clean");
  EXPECT_EQ(verdict(kernel(product + "st.global.u32 [%d0], %r6;", 32)), "uninitialized");
}

TEST(Unwritten, TheHostSaysWhatItHasWrittenAndACopyCarriesThat) {
  const auto reads_garbage = [](std::uint32_t offset) {
    memory::DeviceMemory twin(memory::AddressWidth::wide);
    const std::uint64_t in = twin.allocate("in", 1024).address;
    Sanitizer sanitizer;
    sanitizer.mark_unwritten(in, 1024);
    sanitizer.mark_written(in, 4);
    sanitizer.copy_state(in + 512, in, 8);
    TestKernel reader{.body = "ld.global.u32 %r1, [%in+" + std::to_string(offset) + "]; st.global.u32 [%out], %r1;"};
    reader.options.observers = {&sanitizer};
    test::output_of<std::uint32_t>(reader, 1, std::vector<std::uint32_t>(256));
    return !sanitizer.take_findings().empty();
  };
  EXPECT_FALSE(reads_garbage(0));
  EXPECT_TRUE(reads_garbage(4));
  EXPECT_FALSE(reads_garbage(512));
  EXPECT_TRUE(reads_garbage(516));
}

TEST(Unwritten, AWideBitFieldHeedsAllOfItsLengthAndANarrowOneItsLowByte) {
  EXPECT_EQ(verdict(kernel("mov.u32 %r1, 256; bfe.u64 %d1, %d2, 0, %r1; st.global.u64 [%out], %d1;")), "uninitialized");
  EXPECT_EQ(verdict(kernel("mov.u32 %r1, 256; bfe.u32 %r3, %r2, 0, %r1; st.global.u32 [%out], %r3;")), "clean");
  EXPECT_EQ(verdict(kernel("add.u32 %r1, %t, 256; bfi.b64 %d1, %d2, 0, 0, %r1; st.global.u64 [%out], %d1;")),
            "uninitialized");
  EXPECT_EQ(verdict(kernel("mov.u32 %r1, 256; bfi.b64 %d1, %d2, 0, %r1, 8; st.global.u64 [%out], %d1;")), "clean");
}

TEST(Unwritten, PassesThroughEachOpOfAnInstructionAndNoFurther) {
  // Only the upper half of %r1 is unwritten.
  const auto after = [](const std::string& instructions) {
    return verdict(kernel("mov.b16 %h0, 1; mov.b32 %r1, {%h0, %h1};" + instructions + "st.global.u32 [%out], %r2;"));
  };
  EXPECT_EQ(after("cvt.rz.f32.s16 %r2, %r1;"), "clean");
  EXPECT_EQ(after("cvt.rz.f32.s32 %r2, %r1;"), "uninitialized");
  EXPECT_EQ(after("add.sat.f16x2 %r3, %r1, %r1; and.b32 %r2, %r3, 0xffff;"), "clean");
  EXPECT_EQ(after("mad.hi.u32 %r2, %r1, 3, 0;"), "uninitialized");
  EXPECT_EQ(after("add.cc.u32 %r3, %r1, 1; addc.u32 %r2, 0, 0;"), "uninitialized");
  EXPECT_EQ(after("xor.b32 %r2, %r1, %r1;"), "clean");
  EXPECT_EQ(after("cvt.rn.f16x2.f32 %r3, %r1, %t; and.b32 %r2, %r3, 0xffff;"), "clean");
  EXPECT_EQ(after("cvt.rn.f16x2.f32 %r3, %t, %r1; and.b32 %r2, %r3, 0xffff;"), "uninitialized");
}

TEST(Unwritten, AStoreToPartOfAParameterDoesNotReadTheRest) {
  const auto origin_after = [](const std::string& value) {
    const std::string body = ".param .align 4 .b8 pair[4]; st.param.b16 [pair], " + value +
                             ";\nld.param.b32 %r1, [pair]; neg.s32 %r1, %r1; st.global.u32 [%out], %r1;";
    const Finding finding = findings_of(kernel(body)).at(0);
    return std::pair(finding.object.name, finding.diagnostic.where.line - finding.note->where.line);
  };
  EXPECT_THAT(origin_after("1"), testing::Pair("pair", 0));
  EXPECT_THAT(origin_after("%h1"), testing::Pair("%h1", 1));
}

TEST(Unwritten, MattersInOperandsThatOnlyAGpuWouldRead) {
  EXPECT_EQ(verdict(kernel("prefetch.global.L2 [%d1];")), "uninitialized");
  EXPECT_EQ(verdict(kernel("ld.global.L2::cache_hint.u32 %r1, [%in], %d1;")), "uninitialized");
  EXPECT_EQ(verdict(kernel("setp.ne.u32 %p1, %t, 0; @%p1 nanosleep.u32 %r1;")), "clean");
  const std::string policy = "createpolicy.fractional.L2::evict_last.b64 %d1, %r2;";
  EXPECT_EQ(verdict(kernel(policy)), "clean");
  EXPECT_EQ(verdict(kernel(policy + "ld.global.L2::cache_hint.u32 %r1, [%in], %d1;")), "uninitialized");
}

TEST(Unwritten, MattersInEitherHalfOfAWideAtomic) {
  const auto exchanging = [](const std::string& halves) {
    return verdict(
        kernel(".reg .b128 %q; mov.b64 %d1, 1; mov.b128 %q, {" + halves + "}; atom.global.exch.b128 %q, [%out], %q;"));
  };
  EXPECT_EQ(exchanging("%d1, %d1"), "clean");
  EXPECT_EQ(exchanging("%d2, %d1"), "uninitialized");
  EXPECT_EQ(exchanging("%d1, %d2"), "uninitialized");
}

TEST(Unwritten, MattersToADriverFunctionThatIsCalledThroughAPointer) {
  const auto allocating = [](const std::string& size) {
    return verdict(
        declaring(".extern .func (.param .b64 p) malloc(.param .b64 n);",
                  "{ .param .b64 n, p; any: .callprototype (.param .b64 _) _ (.param .b64 _); st.param.b64 [n], " +
                      size + "; mov.u64 %d0, malloc; call (p), %d0, (n), any; }"));
  };
  EXPECT_EQ(allocating("8"), "clean");
  EXPECT_EQ(allocating("%d1"), "uninitialized");
}

TEST(Unwritten, MattersWhereItControlsAWait) {
  EXPECT_EQ(verdict(kernel("bar.red.or.pred %p1, 0, %p2;")), "uninitialized");
  EXPECT_EQ(verdict(kernel("bar.red.or.pred %p1, 0, 1; @%p1 st.global.u32 [%out], 1;")), "clean");
  EXPECT_EQ(verdict(kernel("bar.warp.sync %r1;")), "uninitialized");
}

TEST(Padding, MayBeCopiedToGlobalMemoryAndStaysUnwrittenThere) {
  const std::string copy = "st.shared.u8 [tile], 1; ld.shared.u32 %r1, [tile]; st.global.u32 [%out], %r1;";
  const auto branch_on = [](const std::string& byte) {
    return "ld.global.u8 %r2, [%out+" + byte + "]; setp.eq.u32 %p0, %r2, 9; @%p0 ret;";
  };
  EXPECT_EQ(verdict(kernel(copy + branch_on("0"))), "clean");
  EXPECT_EQ(verdict(kernel(copy + branch_on("1"))), "uninitialized");
  EXPECT_EQ(verdict(kernel("st.global.v2.u32 [%out], {%t, %r1};")), "clean");
  EXPECT_EQ(verdict(kernel(
                "st.shared.u8 [tile], 1; ld.shared.v2.u32 {%r1, %r2}, [tile]; st.global.v2.u32 [%out], {%r1, %r2};")),
            "clean");
  EXPECT_EQ(verdict(kernel("setp.ne.u32 %p0, %t, 0; @%p0 mov.u16 %h1, 1; st.global.v2.u8 [%out], {1, %h1};")), "clean");
}

TEST(Padding, IsNotAWholeWordOfMemoryNorARegisterThatSomePathDefines) {
  EXPECT_EQ(verdict(kernel("ld.shared.u32 %r1, [tile]; st.global.u32 [%out], %r1;")), "uninitialized");
  EXPECT_EQ(verdict(kernel("setp.ne.u32 %p0, %t, 0; @%p0 mov.u32 %r1, 1; st.global.u32 [%out], %r1;")),
            "uninitialized");
}

TEST(Unwritten, MayNotBePrinted) {
  const auto printing = [](const std::string& setup) {
    return verdict(declaring(
        ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 v); .global .b8 format[3] = {37, 100, 0};",
        ".local .b32 value; .param .b64 f, v; .param .b32 r;" + setup +
            "cvta.global.u64 %d0, format; cvta.local.u64 %d1, value; st.param.b64 [f], %d0; st.param.b64 [v], %d1;"
            "call (r), vprintf, (f, v);"));
  };
  EXPECT_EQ(printing("st.local.u32 [value], 1;"), "clean");
  EXPECT_EQ(printing(""), "uninitialized");
}

TEST(Unwritten, AColumnOfAWgmmasFactorSpoilsOnlyItsOwnResults) {
  // Column 7 of B is the last 16 bytes of each 128. A thread has columns 2 * (t % 4) and the next in %r0 and %r1.
  const auto storing = [](const std::string& a, const std::string& result) {
    TestKernel product = kernel(
        "and.b32 %r8, %t, 31; setp.lt.u32 %p0, %r8, 28; @%p0 st.shared.u32 [%r21], 0; fence.proxy.async; bar.sync 0;"
        "shr.u32 %r8, %r23, 4; cvt.u64.u32 %d0, %r8; mov.u32 %r9, 0; neg.s32 %r10, %r11; wgmma.fence.sync.aligned;"
        "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%r0, %r1, %r2, %r3}, {%r9, " +
            a +
            ", %r9, %r9}, %d0, 0;"
            "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
            "mad.wide.u32 %d1, %t, 4, %out; st.global.u32 [%d1], " +
            result + ";",
        128);
    product.header = ".version 8.0\n.target sm_90a\n.address_size 64\n";
    return verdict(product);
  };
  EXPECT_EQ(storing("%r9", "%r2"), "clean");
  EXPECT_EQ(storing("%r9", "%r1"), "uninitialized");
  // The second register of A has the lower rows, whose results are %r2 and %r3.
  EXPECT_EQ(storing("%r10", "%r0"), "clean");
  EXPECT_EQ(storing("%r10", "%r2"), "uninitialized");
}

TEST(Unwritten, MetadataMattersInTheLanesThatTheSelectorPicks) {
  const auto with_selector = [](const std::string& selector) {
    return verdict(kernel(
        "and.b32 %r8, %t, 3; setp.eq.u32 %p0, %r8, 0; @%p0 mov.u32 %r9, 0x44444444; mov.u32 %r4, 0;"
        "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r0, %r1}, {%r4, %r4}, {%r4, %r4}, {%r4, %r4}, %r9, " +
            selector + "; mad.wide.u32 %d1, %t, 4, %out; st.global.u32 [%d1], %r0;",
        32));
  };
  EXPECT_EQ(with_selector("0"), "clean");
  EXPECT_EQ(with_selector("1"), "uninitialized");
}

TEST(Races, AWordThatAWholeWarpHasReadMayBeOverwrittenAfterAShuffle) {
  const auto with = [](const std::string& between) {
    return verdict(
        kernel("ld.shared.u32 %r1, [tile];" + between + "setp.eq.u32 %p0, %t, 31; @%p0 st.shared.u32 [tile], 1;", 32));
  };
  EXPECT_EQ(with("shfl.sync.up.b32 %r2, %r1, 1, 0, -1;"), "clean");
  EXPECT_EQ(with(""), "race");
}

}  // namespace
}  // namespace ptxemu::sanitizer
