// Each metric of the profile, on a kernel that is small enough to work out on paper.
#include "jobs/profile.h"

#include <fmt/core.h>

#include "jobs/trace.h"
#include "tests/jobs/jobs.h"
#include "traces/profile/profiler.h"

namespace ptxemu::jobs {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using traces::Accesses;
using traces::Bin;
using traces::CacheGain;
using traces::Counts;
using traces::KernelProfile;
using traces::Transfers;

class ProfileTest : public JobTest {
 protected:
  // Its instructions stand one on a line, from line 10 on.
  static std::string allocated(const std::string& body, const std::string& declarations = "") {
    return ".version 8.0\n.target sm_80\n.address_size 64\n.global .u32 g;\n" + declarations + R"(
.entry k() {
  .local .align 8 .b8 array[128], __ptxemu_spill0[8];
  .reg .b32 %R<16>; .reg .b64 %RD<16>; .reg .b16 %RH<16>; .reg .pred %P<7>;
$ptxemu_allocated_16:)" +
           body + "\nret;\n}\n";
  }

  KernelProfile profile_of(const std::string& body, std::uint32_t threads = 32, std::uint32_t blocks = 1) {
    workload::Workload workload = workload_for(allocated(body), threads, {});
    workload.launches[0].grid = {blocks};
    return profile_of(workload);
  }

  KernelProfile profile_of(const workload::Workload& workload) {
    ProfileResult result = profile(workload, options, warnings);
    EXPECT_FALSE(result.run.failure) << result.run.failure->diagnostic.message;
    return result.profile.kernels.at(0);
  }

  static std::vector<Bin> occupied(std::vector<Bin> bins) {
    std::erase_if(bins, [](const Bin& bin) { return bin.values == 0; });
    return bins;
  }

  template <class T>
  static std::vector<T> column(const std::vector<traces::ListingRow>& rows, T Counts::* field) {
    std::vector<T> values;
    values.reserve(rows.size());
    for (const traces::ListingRow& row : rows) values.push_back(row.counts.*field);
    return values;
  }

  static const traces::BankUse& design(const KernelProfile& kernel, const std::string& name) {
    return kernel.designs.at(std::ranges::find(kernel.designs, name, &traces::BankUse::design) -
                             kernel.designs.begin());
  }

  ProfileOptions options;
};

const std::string straight = R"(
  mov.u32 %R0, %tid.x;      // read twice, last after 2 instructions
  add.u32 %R1, %R0, 1;      // once, after 1
  add.u32 %R2, %R0, %R1;    // once, after 5
  mov.u32 %R3, 7;           // overwritten
  mov.u32 %R3, 8;           // once, after 1
  add.u32 %R4, %R3, %R3;    // never
  mov.u32 %R5, 0;           // never
  st.global.u32 [g], %R2;)";

const std::string first_eight = "\n mov.u32 %R0, %laneid;\n setp.lt.u32 %P0, %R0, 8;\n";

TEST_F(ProfileTest, CountsAccessesByRegisterWarpAndBank) {
  const KernelProfile kernel = profile_of(straight, 64, 3);
  EXPECT_EQ(kernel.totals.accesses, (Accesses{6 * 5, 6 * 7}));
  EXPECT_EQ(kernel.by_register[0], (Accesses{6 * 2, 6}));
  EXPECT_EQ(kernel.by_register[3], (Accesses{6, 6 * 2}));
  // Each block has an SM of its own, and the first two slots there.
  ASSERT_EQ(kernel.by_warp.size(), 2U);
  EXPECT_EQ(kernel.by_warp[1][0], (Accesses{3 * 2, 3}));
  EXPECT_THAT(design(kernel, "ampere").banks, ElementsAre(Accesses{6 * 3, 6 * 3}, Accesses{6 * 2, 6 * 4}));
  // Here bank 3 holds warp 0's R3 and warp 1's R2.
  EXPECT_EQ(design(kernel, "gpgpu-sim").banks[3], (Accesses{3 + 3, 3 * 2 + 3}));
}

TEST_F(ProfileTest, FollowsEachValueFromItsWriteToItsLastRead) {
  const KernelProfile kernel = profile_of(straight);
  EXPECT_THAT(occupied(kernel.values.reads), ElementsAre(Bin{0, 3}, Bin{1, 3}, Bin{2, 1}));
  EXPECT_THAT(occupied(kernel.values.lifetimes), ElementsAre(Bin{1, 2}, Bin{2, 1}, Bin{4, 1}));
  EXPECT_EQ(kernel.values.read_once_within_3, 2U);
  EXPECT_THAT(column(kernel.lines, &Counts::dead_writes), ElementsAre(0, 0, 0, 1, 0, 1, 1, 0, 0));
}

TEST_F(ProfileTest, TheLastBinsHoldAllLongerLivesAndMoreReads) {
  const KernelProfile kernel = profile_of(R"(
    mov.u32 %R0, 1000;
    mov.u32 %R1, 0;
  loop:
    add.u32 %R1, %R1, 1;
    setp.lt.u32 %P0, %R1, %R0;
    @%P0 bra loop;)");
  // R1's first and last values are read once, after 1 instruction; the others twice, last after 3.
  EXPECT_THAT(occupied(kernel.values.reads), ElementsAre(Bin{1, 2}, Bin{2, 999}, Bin{8, 1}));
  EXPECT_THAT(occupied(kernel.values.lifetimes), ElementsAre(Bin{1, 2}, Bin{3, 999}, Bin{1024, 1}));
}

TEST_F(ProfileTest, APartlyMaskedWriteLeavesTheOldValueInTheOtherLanes) {
  const KernelProfile kernel = profile_of(first_eight + R"(
    mov.u32 %R1, 1;               // read once, after 3
    @%P0 mov.u32 %R1, 2;          // twice, last after 2
    @%P0 st.global.u32 [g], %R1;
    st.global.u32 [g], %R1;
    @!%P0 mov.u32 %R1, 3;         // never)");
  EXPECT_THAT(occupied(kernel.values.reads), ElementsAre(Bin{0, 1}, Bin{1, 2}, Bin{2, 1}));
  EXPECT_THAT(occupied(kernel.values.lifetimes), ElementsAre(Bin{1, 1}, Bin{2, 1}, Bin{3, 1}));
  // The second store needs both values.
  EXPECT_EQ(kernel.values.caches[1].reads, 2U);
  EXPECT_EQ(kernel.values.caches[2].reads, 3U);
}

TEST_F(ProfileTest, AValueThatIsOverwrittenInTwoHalvesIsDead) {
  const KernelProfile kernel = profile_of(first_eight + R"(
    mov.u32 %R1, 1;
    @%P0 mov.u32 %R1, 2;
    @!%P0 mov.u32 %R1, 3;
    st.global.u32 [g], %R1;)");
  EXPECT_THAT(column(kernel.lines, &Counts::dead_writes), ElementsAre(0, 0, 1, 0, 0, 0, 0));
}

TEST_F(ProfileTest, ACacheOfKEntriesHoldsAWarpsLastKWrites) {
  const KernelProfile kernel = profile_of(straight);
  // The reads come 1, 2, 1, 1 and 5 writes after their values', and the values end after 7, 6, 5, 1, 3, 2 and 1.
  EXPECT_EQ(kernel.values.caches[1], (CacheGain{.entries = 1, .reads = 3, .writes = 2, .live_writes = 5}));
  EXPECT_EQ(kernel.values.caches[2], (CacheGain{.entries = 2, .reads = 4, .writes = 3, .live_writes = 6}));
  EXPECT_EQ(kernel.cache(), (CacheGain{.entries = 6, .reads = 5, .writes = 6, .live_writes = 7}));
}

TEST_F(ProfileTest, ARegisterThatWasNeverWrittenIsInNoCache) {
  EXPECT_EQ(profile_of("st.global.u32 [g], %R0;", 32, 2).cache(), (CacheGain{.entries = 6}));
}

TEST_F(ProfileTest, AGpuFileSetsTheBanksAndTheCache) {
  options.run.architecture = {nullptr, scratch.write("gpu.json", R"({"banks": 3, "cache_entries": 40})")};
  const KernelProfile kernel = profile_of(straight);
  EXPECT_EQ(kernel.designs[0].design, "custom");
  EXPECT_THAT(kernel.designs[0].banks, ElementsAre(Accesses{3, 3}, Accesses{1, 2}, Accesses{1, 2}));
  EXPECT_EQ(kernel.cache(), (CacheGain{.entries = 40, .reads = 5, .writes = 7, .live_writes = 7}));
}

TEST_F(ProfileTest, ConflictsAreTheExtraCyclesOfTheBusiestBank) {
  const KernelProfile kernel = profile_of(R"(
    mad.lo.u32 %R8, %R0, %R2, %R4;
    mad.lo.u32 %R9, %R0, %R1, %R4;    // R0 and R4 are kept
    mad.lo.u32 %R10, %R0, %R4, %R8;   // R0 is kept, and R4 has changed its slot)");
  const auto figures = [&](const std::string& name) {
    const traces::BankUse& use = design(kernel, name);
    return std::array{use.conflicts_without_reuse, use.conflicts, use.reuse_hits};
  };
  EXPECT_THAT(figures("ampere"), ElementsAre(2 + 1 + 2, 2 + 0 + 1, 3));
  EXPECT_THAT(figures("volta"), ElementsAre(1 + 0 + 1, 1, 3));
  EXPECT_THAT(figures("maxwell"), ElementsAre(1 + 1 + 2, 1 + 0 + 1, 3));
  EXPECT_THAT(figures("kepler"), ElementsAre(1 + 0 + 1, 2, 0));
  EXPECT_THAT(figures("gpgpu-sim-sub-core"), ElementsAre(5, 5, 0));
  EXPECT_THAT(figures("gpgpu-sim"), ElementsAre(0, 0, 0));
  EXPECT_THAT(column(kernel.lines, &Counts::conflicts), ElementsAre(2, 0, 1, 0));
}

TEST_F(ProfileTest, AmpereKeepsAnOperandForEachBankOfASlot) {
  const KernelProfile kernel = profile_of("add.u32 %R8, %R0, 1; add.u32 %R9, %R1, 1; add.u32 %R10, %R0, 1;");
  EXPECT_EQ(design(kernel, "ampere").reuse_hits, 1U);
  EXPECT_EQ(design(kernel, "volta").reuse_hits, 0U);
}

TEST_F(ProfileTest, NoOperandIsKeptPastItsOverwritingOrABranch) {
  EXPECT_EQ(profile_of("add.u32 %R0, %R0, 1; add.u32 %R1, %R0, 1;").designs[0].reuse_hits, 0U);
  EXPECT_EQ(profile_of("add.u32 %R1, %R0, 1; bra next; next: add.u32 %R1, %R0, 1;").designs[0].reuse_hits, 0U);
}

TEST_F(ProfileTest, WritesCompressByTheirDeltasAndDivergentOnesAreKeptApart) {
  const KernelProfile kernel = profile_of(first_eight + R"(
    mov.u32 %R1, 7;
    mov.b16 %RH5, 3;
    sub.u32 %R4, 3, %R0;
    mul.lo.u32 %R2, %R0, 1000;
    mul.lo.u32 %R3, %R0, 2000;
    @%P0 mul.lo.u32 %R3, %R0, 16;
    @!%P0 mov.u32 %R3, 5;)");
  EXPECT_THAT(kernel.whole_writes.writes, ElementsAre(2, 2, 1, 1));
  EXPECT_EQ(kernel.whole_writes.bytes(), 2 * 4 + 2 * 35 + 66 + 128U);
  EXPECT_THAT(kernel.divergent_writes.writes, ElementsAre(1, 1, 0, 0));
  EXPECT_EQ(kernel.divergent_writes.ratio(), 256.0 / (4 + 35));
}

TEST_F(ProfileTest, ADeltaIsSigned) {
  for (const auto& [delta, size] :
       {std::pair{127, 1}, {-128, 1}, {128, 2}, {-129, 2}, {32767, 2}, {-32768, 2}, {32768, 3}, {-32769, 3}}) {
    const auto body = fmt::format(R"(mov.u32 %R0, %laneid;
      setp.eq.u32 %P0, %R0, 13; selp.s32 %R1, {0}, 0, %P0;
      setp.eq.u32 %P0, %R0, 31; selp.s32 %R1, {0}, 0, %P0;)",
                                  delta);
    std::array<std::uint64_t, 4> expected{0, 1, 0, 0};
    expected.at(size) += 2;
    EXPECT_EQ(profile_of(body).whole_writes.writes, expected) << delta;
  }
}

TEST_F(ProfileTest, ASectorHoldsOneWordOfEightLanesAndSpillsAreKeptApart) {
  const KernelProfile kernel = profile_of(R"(
    mov.u32 %R0, %laneid; setp.lt.u32 %P0, %R0, 9; mov.u64 %RD2, array; mad.wide.u32 %RD2, %R0, 4, %RD2;
    st.local.u64 [__ptxemu_spill0], %RD2;
    @%P0 ld.local.u32 %R1, [__ptxemu_spill0+4];
    st.local.u32 [%RD2], %R0;
    cvta.local.u64 %RD2, array; ld.u8 %R1, [%RD2+1];
    st.global.u32 [g], %R1;)");
  EXPECT_EQ(kernel.local.spills.stores, (Transfers{.instructions = 1, .bytes = 256, .sectors = 8}));
  EXPECT_EQ(kernel.local.spills.loads, (Transfers{.instructions = 1, .bytes = 36, .sectors = 2}));
  EXPECT_EQ(kernel.local.own.stores, (Transfers{.instructions = 1, .bytes = 128, .sectors = 32}));
  EXPECT_EQ(kernel.local.own.loads, (Transfers{.instructions = 1, .bytes = 32, .sectors = 4}));
  EXPECT_THAT(column(kernel.lines, &Counts::spill_store_bytes), ElementsAre(0, 256, 0, 0, 0, 0, 0));
  EXPECT_THAT(column(kernel.lines, &Counts::own_local_bytes), ElementsAre(0, 0, 0, 128, 32, 0, 0));
}

TEST_F(ProfileTest, UtilisationIsLiveOverAllocatedRegisters) {
  const KernelProfile kernel = profile_of(straight);
  EXPECT_THAT(column(kernel.lines, &Counts::live), ElementsAre(1, 2, 2, 2, 2, 2, 2, 1, 0));
  EXPECT_THAT(std::span(kernel.live).first(4), ElementsAre(1, 2, 6, 0));
  EXPECT_DOUBLE_EQ(kernel.utilisation(), 14.0 / 9 / 16);
}

TEST_F(ProfileTest, WhatACallerKeepsIsLiveInItsCallee) {
  const std::string callee = ".func f() { .reg .b32 %R<1>; $ptxemu_allocated_1: mov.u32 %R0, 1; ret; }";
  const std::string body = "mov.u64 %RD2, g; call f; st.global.u32 [%RD2], 0; call f;";
  const KernelProfile kernel = profile_of(workload_for(allocated(body, callee), 32, {}));
  EXPECT_THAT(column(kernel.instructions, &Counts::live), ElementsAre(2, 2, 2, 0, 0, 3, 2));
  // The first call finds 3 and 2 registers live, and the second 1 and none.
  EXPECT_THAT(std::span(kernel.live).first(4), ElementsAre(2 + 1, 1, 3 + 1, 1));
}

TEST_F(ProfileTest, ALineHasItsExecutionsAndActiveLanes) {
  const KernelProfile kernel = profile_of(first_eight + R"(
    @%P0 bra done;
    add.u32 %R0, %R0, 1; add.u32 %R0, %R0, 1;
    @%P0 mov.u32 %R0, 0;
  done:)",
                                          40);
  // The second warp has only 8 lanes, which all take the branch.
  EXPECT_THAT(column(kernel.lines, &Counts::executions), ElementsAre(2, 2, 2, 1, 1, 2));
  EXPECT_THAT(column(kernel.lines, &Counts::warp_instructions), ElementsAre(2, 2, 2, 2, 1, 2));
  EXPECT_THAT(column(kernel.lines, &Counts::lanes), ElementsAre(40, 40, 16, 48, 0, 40));
  EXPECT_EQ(kernel.lines[0].line, 10U);
  EXPECT_EQ(kernel.lines[3].text, "add.u32 %R0, %R0, 1; add.u32 %R0, %R0, 1");
  EXPECT_EQ(kernel.lines[3].counts.active_lanes(), 24);
  EXPECT_EQ(kernel.lines[5].label, "done");
}

TEST_F(ProfileTest, SourceLinesSumTheirPtxLinesAndQuoteTheFileBesideTheModule) {
  scratch.write("k.cu", "\xef\xbb\xbfint a;\r\n  int b;\r\n");
  const std::string body =
      "\n.loc 1 2 0\nmov.u32 %R0, 1;\n.loc 1 1 0\nmov.u32 %R1, 1;\n.loc 1 2 0\nmov.u32 %R2, %R0;\n.loc 1 9 0";
  const KernelProfile kernel = profile_of(workload_for(allocated(body, ".file 1 \"/elsewhere/k.cu\""), 32, {}));
  EXPECT_THAT(column(kernel.source_lines, &Counts::accesses), ElementsAre(Accesses{0, 1}, Accesses{1, 2}, Accesses{}));
  EXPECT_EQ(kernel.source_lines[0].text, "int a;");
  EXPECT_EQ(kernel.source_lines[1].text, "  int b;");
  EXPECT_EQ(kernel.source_lines[2].text, "");
}

TEST_F(ProfileTest, SpillCodeCountsOnTheInputsLinesInEitherSpace) {
  options.run.allocation.cap = 8;
  for (const auto space : {allocator::SpillSpace::local, allocator::SpillSpace::shared}) {
    options.run.allocation.spill_to = space;
    const ProfileResult result = profile(workload_for(module_with(pressure(20))), options, warnings);
    const KernelProfile& kernel = result.profile.kernels.at(0);
    const emulator::Counters& counters = result.run.execution.launches[0].counters;
    const bool is_local = space == allocator::SpillSpace::local;
    const emulator::Traffic& traffic = is_local ? counters.local : counters.shared;
    EXPECT_GT(traffic.spill_store_bytes, 0U);
    EXPECT_EQ((is_local ? kernel.local.spills : kernel.local.shared_spills).stores.bytes, traffic.spill_store_bytes);
    EXPECT_EQ(kernel.totals.spill_load_bytes, traffic.spill_load_bytes);
    EXPECT_EQ(kernel.totals.live, 8U);
    // Twenty values, %r0 and an address.
    EXPECT_EQ(kernel.totals.pressure, 23U);
    const auto first_load = std::ranges::find(kernel.lines, body_line, &traces::ListingRow::line);
    ASSERT_NE(first_load, kernel.lines.end());
    EXPECT_EQ(first_load->text, "ld.volatile.global.u32 %r1, [%d0]");
    // It is needed last, so it is spilled: 4 bytes in each of 4 threads.
    EXPECT_EQ(first_load->counts.spill_store_bytes, 16U);
  }
}

TEST_F(ProfileTest, TheSweepGivesSpillsAgainstTheCap) {
  options.run.allocation.cap = 10;
  options.outputs = {scratch.path("page.html")};
  const KernelProfile kernel = profile_of(workload_for(module_with(pressure(20))));
  ASSERT_GE(kernel.caps.size(), 3U);
  EXPECT_EQ(kernel.caps[0].cap, 10U);
  EXPECT_EQ(kernel.caps[0].spill_load_bytes, kernel.totals.spill_load_bytes);
  EXPECT_EQ(kernel.caps.back().spill_load_bytes, 0U);
  EXPECT_THAT(profile_of(straight).caps, IsEmpty());
}

TEST_F(ProfileTest, FiltersLeaveOutBlocksWarpsAndKernels) {
  options.filter = {.blocks = {{{1, 2}}}, .warps = {{{1, 1}}}};
  const KernelProfile kernel = profile_of(straight, 96, 4);
  EXPECT_EQ(kernel.totals.accesses, (Accesses{2 * 5, 2 * 7}));
  EXPECT_EQ(kernel.whole_writes.total(), 2 * 7U);
  EXPECT_EQ(profile_of(straight).totals.warp_instructions, 0U);
  EXPECT_EQ(warnings.back().message, "the filters leave nothing to profile");

  options.filter = {.kernels = {"other"}};
  workload::Workload workload = workload_for(allocated(straight, ".entry other() { $ptxemu_allocated_0: }"), 32, {});
  workload.launches.push_back({.kernel = "other"});
  EXPECT_EQ(profile_of(workload).kernel, "other");
}

TEST_F(ProfileTest, AfterAFaultItHasWhatRanAndSaysSo) {
  options.outputs = {scratch.path("p.json")};
  const ProfileResult result = profile(workload_for(allocated(straight + "trap;"), 32, {}), options, warnings);
  EXPECT_EQ(result.run.failure->status, workload::Status::fault);
  EXPECT_THAT(occupied(result.profile.kernels.at(0).values.reads), ElementsAre(Bin{0, 3}, Bin{1, 3}, Bin{2, 1}));
  EXPECT_THAT(scratch.read("p.json"), HasSubstr("\"fault\": \""));
}

TEST_F(ProfileTest, IsTheSameOnAnyNumberOfThreads) {
  const std::string callee = R"(.func (.reg .b32 y) f(.reg .b32 x) {
    .local .b32 own[4]; .reg .b64 a; .reg .b32 i;
    and.b32 i, x, 3; mov.u64 a, own; mad.wide.u32 a, i, 4, a; ld.local.u32 y, [a]; st.local.u32 [a], x; ret; })";
  const std::string diverging = R"(
          mov.u32 %r1, %ctaid.x; xor.b32 %r1, %r1, %r0; and.b32 %r1, %r1, 15;
    loop: setp.gt.u32 %p, %r1, 7;
      @%p call (%r2), f, (%r1);
          sub.s32 %r1, %r1, 1; setp.gt.s32 %p, %r1, 0;
      @%p bra loop;
          atom.global.add.u32 %r0, [%d0], %r2;)";
  const std::string faulting = "mov.u32 %r1, %ctaid.x; setp.eq.u32 %p, %r1, 200; @%p trap;";
  options.run.allocation.cap = 16;
  for (const std::string& body : {pressure(30), diverging, pressure(30) + faulting}) {
    workload::Workload workload = workload_for(module_with(body, callee), 48, {"out=u32[48]:iota"});
    workload.launches[0].grid = {250};
    workload.launches.push_back(workload.launches[0]);
    const auto on_threads = [&](std::uint32_t threads) {
      options.run.threads = threads;
      return traces::format_profile(profile(workload, options, warnings).profile, "p.json");
    };
    EXPECT_EQ(on_threads(0), on_threads(1)) << body;
  }
}

TEST_F(ProfileTest, AProfilerSumsAKernelsLaunchesAndOutlivesItsModules) {
  traces::Profiler profiler;
  for (const std::uint32_t launches : {2, 1}) {
    workload::Workload workload = workload_for(allocated(straight), 32, {});
    workload.launches.resize(launches, workload.launches[0]);
    workload.launches.back().block = {64};
    const isa::RunnableModule runnable = allocated_module(workload, {}, warnings);
    const auto plan = [&](std::size_t) {
      return emulator::LaunchOptions{.observers = {&profiler.watch(runnable, 0, workload::GpuChoice().for_target(80))}};
    };
    run(workload, runnable, plan, false, {}, warnings);
  }
  const traces::Profile seen = profiler.finish();
  ASSERT_EQ(seen.kernels.size(), 2U);
  EXPECT_EQ(seen.kernels[0].launches, 2U);
  EXPECT_EQ(seen.kernels[0].values.dead(), 3 * 3U);
  EXPECT_EQ(seen.kernels[1].values.dead(), 2 * 3U);
}

}  // namespace
}  // namespace ptxemu::jobs
