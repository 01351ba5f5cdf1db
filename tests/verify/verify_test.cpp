// What verify compares, and the verdicts that it reaches.
#include "jobs/verify.h"

#include "jobs/alloc.h"
#include "tests/jobs/jobs.h"
#include "workload/launch_file.h"

namespace ptxemu::verify {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class Verify : public jobs::JobTest {
 protected:
  VerifyResult result_against(const workload::Workload& workload, const std::string& rewrite,
                              std::optional<memory::Tolerance> tolerance = {}) {
    return jobs::verify(workload, {.against = scratch.write("other.ptx", rewrite), .criteria = {{tolerance}}},
                        warnings);
  }

  std::optional<workload::Failure> against(const workload::Workload& workload, const std::string& rewrite,
                                           std::optional<memory::Tolerance> tolerance = {}) {
    return result_against(workload, rewrite, tolerance).failure;
  }

  std::optional<workload::Failure> compare(const std::string& before, const std::string& after,
                                           const std::string& globals = "") {
    return against(workload_for(module_with(before, globals)), module_with(after, globals));
  }

  std::string allocated(const workload::Workload& workload, std::uint32_t cap) {
    jobs::alloc(workload.module, {.output = scratch.path("allocated.ptx"), .allocation = {.cap = cap}}, warnings);
    return scratch.read("allocated.ptx");
  }

  // A hand-made allocation of `k`. `body` finds the thread's index in %R0, and the address of its word in %RD2.
  static std::string physical(const std::string& body) {
    return R"(.version 8.0
      .target sm_80
      .address_size 64
      .entry k(.param .u64 out) { .reg .b32 %R<8>; .reg .b64 %RD<8>;
      $ptxemu_allocated_8:
        mov.u32 %R0, %tid.x; ld.param.u64 %RD2, [out]; mad.wide.u32 %RD2, %R0, 4, %RD2;)" +
           body + "}";
  }

  const std::string store_index = "st.global.u32 [%d0], %r0;";
};

TEST_F(Verify, TheBundledExampleSpillsAt32RegistersAndStillComputesTheSame) {
  const VerifyResult result = jobs::verify(workload::read_launch_file(PTXEMU_SOURCE_DIR "/examples/blur/launch.json"),
                                           {.run = {.allocation = {.cap = 32}}}, warnings);
  EXPECT_FALSE(result.failure) << result.failure->diagnostic.message;
  EXPECT_EQ(result.before.execution.launches[0].counters.local.load_bytes, 0U);
  EXPECT_GT(result.after.execution.launches[0].counters.local.spill_load_bytes, 0U);
}

TEST_F(Verify, CatchesALostBarrierThatWarpsInStepWouldHide) {
  const auto mirror = [](const std::string& barrier) {
    return module_with(".shared .u32 s[64]; mov.u32 %r1, s; mad.lo.u32 %r2, %r0, 4, %r1; st.shared.u32 [%r2], %r0;" +
                       barrier +
                       "mad.lo.s32 %r2, %r0, -4, %r1; ld.shared.u32 %r3, [%r2+252]; st.global.u32 [%d0], %r3;");
  };
  const auto failure = against(workload_for(mirror("bar.sync 0;"), 64, {"out=u32[64]"}), mirror(""));
  ASSERT_TRUE(failure);
  EXPECT_EQ(failure->status, workload::Status::mismatch);
  EXPECT_THAT(failure->diagnostic.message, EndsWith("when a block's warps run one at a time"));
}

TEST_F(Verify, CatchesALostBarrierAfterAStoreByTheFirstThread) {
  const auto broadcast = [](const std::string& barrier) {
    return module_with(".shared .u32 s; setp.eq.u32 %p, %r0, 0; @%p st.shared.u32 [s], 7;" + barrier +
                       "ld.shared.u32 %r1, [s]; st.global.u32 [%d0], %r1;");
  };
  const workload::Failure failure =
      against(workload_for(broadcast("bar.sync 0;"), 64, {"out=u32[64]"}), broadcast("")).value();
  EXPECT_EQ(failure.status, workload::Status::mismatch);
  EXPECT_THAT(failure.diagnostic.message, StartsWith("out[32] is 7 in the original"));
}

TEST_F(Verify, AnExpectationNeedHoldOnlyForWarpsInStep) {
  const std::string last_writer = module_with("ld.param.u64 %d0, [out]; atom.global.exch.b32 %r1, [%d0], %r0;");
  workload::Workload workload = workload_for(last_writer, 64, {"out=u32[1]"});
  workload.expectations.push_back(expecting("3f000000"));
  EXPECT_FALSE(against(workload, last_writer));
}

TEST_F(Verify, CannotJudgeAResultThatDependsOnTheOrderOfWarps) {
  const auto last_writer = [](const std::string& value) {
    return module_with("ld.param.u64 %d0, [out]; add.u32 %r1, %r0, " + value + "; st.volatile.global.u32 [%d0], %r1;");
  };
  EXPECT_EQ(against(workload_for(last_writer("0"), 64), last_writer("1")).value().status,
            workload::Status::inconclusive);
}

class VerifyBlocks : public Verify {
 protected:
  // Five blocks of one thread. Each body finds its block's rank in the starting order in %r1, and its index in %r2.
  workload::Status status_of(const std::string& before, const std::string& after) {
    const std::string start = "atom.global.add.u32 %r1, [%d0], 1; mov.u32 %r2, %ctaid.x;";
    workload::Workload workload = workload_for(module_with(start + before), 1, {"out=u32[6]"});
    workload.launches[0].grid = {5};
    const auto failure = against(workload, module_with(start + after));
    return failure ? failure->status : workload::Status::ok;
  }
};

TEST_F(VerifyBlocks, CannotJudgeAResultThatDependsOnTheirOrder) {
  const std::string append = "mad.wide.u32 %d0, %r1, 4, %d0; st.global.u32 [%d0+4], %r2;";
  EXPECT_EQ(status_of(append, "add.u32 %r2, %r2, 1; rem.u32 %r2, %r2, 5;" + append), workload::Status::inconclusive);
}

TEST_F(VerifyBlocks, JudgesAKernelThatCountsOnLowerOnesToStartFirst) {
  const std::string in_turn = ".reg .pred %late; setp.ne.u32 %late, %r1, %r2; @%late trap;";
  EXPECT_EQ(status_of(in_turn + "st.global.u32 [%d0+4], 1;", in_turn + "st.global.u32 [%d0+4], 2;"),
            workload::Status::mismatch);
}

TEST_F(Verify, CatchesTwoLiveValuesInOneRegister) {
  const workload::Workload workload = workload_for(module_with(pressure(4)));
  std::string text = allocated(workload, 32);
  ASSERT_FALSE(against(workload, text));

  // Give the first value that is loaded the register of the thread's index, wherever it is named.
  const auto result_of = [&](std::string_view mnemonic) {
    const std::size_t start = text.find("%R", text.find(mnemonic));
    return text.substr(start, text.find(',', start) - start);
  };
  const std::string index = result_of("mov.u32");
  const std::string value = result_of("ld.volatile");
  for (const char end : {',', ';'}) {
    for (auto at = text.find(value + end); at != std::string::npos; at = text.find(value + end, at + 1)) {
      text.replace(at, value.size(), index);
    }
  }
  // The sum then starts at 100 instead of 0, gains three more, and is added to itself.
  const workload::Failure failure =
      against(workload_for(module_with(pressure(4)), 4, {"out=u32[4]:100"}), text).value();
  EXPECT_EQ(failure.status, workload::Status::mismatch);
  EXPECT_THAT(failure.diagnostic.message, StartsWith("out[0] is 400 in the original, but 800 in "));
}

TEST_F(Verify, CatchesALostSpillStoreEvenOfAZero) {
  const workload::Workload workload = workload_for(module_with(pressure(20)), 4, {"out=u32[4]"});
  std::string text = allocated(workload, 8);
  ASSERT_FALSE(against(workload, text));

  const std::size_t store = text.find("st.local", text.find("ld.volatile"));
  text.erase(store, text.find('\n', store) - store);
  const VerifyResult result = result_against(workload, text);
  EXPECT_EQ(result.failure.value().status, workload::Status::mismatch);
  EXPECT_THAT(describe(result.explanation.value()), EndsWith("Nothing has stored to that slot.\n"));
}

TEST_F(Verify, AllocatedCodeMustBeRightOnThePhysicalFileWherePairsOverlapRegisters) {
  const workload::Workload workload = workload_for(module_with(store_index));
  EXPECT_FALSE(against(workload, physical("mov.u64 %RD4, 9; st.global.u32 [%RD2], %R0;")));
  EXPECT_EQ(against(workload, physical("mov.u64 %RD0, 9; st.global.u32 [%RD2], %R0;")).value().element->got, "9");
}

TEST_F(Verify, AllocatedCodeMustBeRightAsOrdinaryPtxWhereTheyDoNot) {
  const std::string through_overlap = physical("cvt.u64.u32 %RD4, %R0; st.global.u32 [%RD2], %R4;");
  const workload::Failure failure = against(workload_for(module_with(store_index)), through_overlap).value();
  EXPECT_EQ(failure.status, workload::Status::mismatch);
  EXPECT_THAT(failure.diagnostic.message, HasSubstr("as ordinary PTX"));
}

TEST_F(Verify, AMismatchNamesTheBufferTheIndexBothValuesAndHowManyDiffer) {
  const workload::Failure failure = compare(store_index, "mul.lo.u32 %r0, %r0, %r0;" + store_index).value();
  EXPECT_EQ(failure.diagnostic.message,
            "out[2] is 2 in the original, but 4 in " + scratch.path("other.ptx") + "; 2 of 4 elements differ");
}

TEST_F(Verify, FloatsDifferBySoManyUlpsAcrossZeroToo) {
  const workload::Workload workload = workload_for(module_with("st.global.b32 [%d0], 0x80000002;"), 4, {"out=f32[4]"});
  const workload::Failure failure = against(workload, module_with(store_index)).value();
  EXPECT_EQ(failure.element->ulps, 2U);
  EXPECT_THAT(failure.diagnostic.message, EndsWith("4 of 4 elements differ, by up to 5 ulps"));
}

TEST_F(Verify, AMismatchNamesTheThreadAndTheLastStoreOnEachSide) {
  const std::string overwrite = "\nsetp.eq.u32 %p, %r0, 3;\n@%p st.global.u8 [%d0+-7], 1;";
  const Explanation why =
      result_against(workload_for(module_with(store_index)), module_with(store_index + overwrite)).explanation.value();
  EXPECT_EQ(why.original_store.value().thread.thread.x, 1U);
  EXPECT_EQ(why.original_store->quoted.line, body_line);
  EXPECT_EQ(why.rewrite_store.value().thread.thread.x, 3U);
  EXPECT_EQ(why.rewrite_store->quoted.line, body_line + 2);
  EXPECT_FALSE(why.departure);
}

TEST_F(Verify, ForAnAllocationItNamesTheFirstValueToDepartAndWhatOverwroteItsRegister) {
  // The garbage that is never used differs between the sides, and comes first.
  const workload::Workload workload =
      workload_for(module_with("add.u32 %r8, %r9, 1;\nadd.u32 %r1, %r0, 10;\ncvt.u64.u32 %d1, %r0;\nadd.u32 %r2, %r1, "
                               "1;\nst.global.u32 [%d0], %r2;"));
  const Departure departure = result_against(workload, physical(R"(
      add.u32 %R6, %R7, 1;        // 8: add.u32 %r8, %r9, 1
      add.u32 %R5, %R0, 10;       // 9: add.u32 %r1, %r0, 10
      cvt.u64.u32 %RD4, %R0;      // 10: cvt.u64.u32 %d1, %r0
      add.u32 %R1, %R5, 1;        // 11: add.u32 %r2, %r1, 1
      st.global.u32 [%RD2], %R1;  // 12: st.global.u32 [%d0], %r2
  )"))
                                  .explanation.value()
                                  .departure.value();
  EXPECT_EQ(departure.reader.instruction, "add.u32 %R1, %R5, 1");
  EXPECT_EQ(departure.physical_register, "%R5");
  EXPECT_EQ(departure.original_register, "%r1");
  EXPECT_EQ(departure.want, "0xa");
  EXPECT_EQ(departure.got, "0x0");
  EXPECT_EQ(departure.writer.value().instruction, "cvt.u64.u32 %RD4, %R0");
}

TEST_F(Verify, SaysWhichLinesOfEachSideNoThreadRan) {
  const std::string detour = "setp.gt.u32 %p, %r0, 9;\n@%p mov.u32 %r0, 0;\n@!%p bra end;\ntrap;\n\ntrap;\nend: ";
  const VerifyResult result = result_against(workload_for(module_with(detour + store_index)), module_with(store_index));
  EXPECT_EQ(result.before.coverage.instructions, 10U);
  EXPECT_EQ(result.before.coverage.ran, 7U);
  EXPECT_THAT(result.before.coverage.missed,
              testing::ElementsAre(LineRange{body_line + 1, body_line + 1}, LineRange{body_line + 3, body_line + 5}));
  EXPECT_EQ(result.after.coverage.share(), 1);
}

TEST_F(Verify, AToleranceAllowsSmallDifferences) {
  const workload::Workload workload = workload_for(module_with("st.global.f32 [%d0], 100.0;"), 4, {"out=f32[4]"});
  const std::string rewrite = module_with("st.global.f32 [%d0], 101.0;");
  EXPECT_FALSE(against(workload, rewrite, memory::Tolerance{.relative = 0.02}));
  EXPECT_TRUE(against(workload, rewrite, memory::Tolerance{.absolute = 0.5}));
}

TEST_F(Verify, ComparesGlobalVariables) {
  const workload::Failure failure = compare("", "st.global.u32 [count+4], 7;", ".global .u32 count[2];").value();
  EXPECT_THAT(failure.diagnostic.message, StartsWith("variable count[1] is 0 in the original, but 7 in "));
}

TEST_F(Verify, ARewriteMayDropOnlyAVariableThatTheOriginalLeavesAlone) {
  const std::string globals = ".global .u32 count = 3;";
  EXPECT_FALSE(against(workload_for(module_with(store_index, globals)), module_with(store_index)));
  EXPECT_EQ(against(workload_for(module_with("st.global.u32 [count], 7;", globals)), module_with("")).value().status,
            workload::Status::mismatch);
}

TEST_F(Verify, ComparesWhatEachThreadPrintsButNotTheOrderOfThreads) {
  const std::string globals = R"(.extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);
    .global .b8 text[3] = {104, 105, 0};)";
  const auto print_in = [](int thread) {
    return "setp.eq.u32 %p, %r0, " + std::to_string(thread) + R"(; cvta.global.u64 %d1, text;
      { .param .b64 f; .param .b64 a; .param .b32 r; st.param.b64 [f], %d1; st.param.b64 [a], 0;
        @%p call (r), vprintf, (f, a); })";
  };
  EXPECT_FALSE(compare(print_in(1) + print_in(2), print_in(2) + print_in(1), globals));
  EXPECT_THAT(compare(print_in(1), print_in(2), globals).value().diagnostic.message,
              HasSubstr(R"(thread 1 of block 0 in launch 0 is "hi" in the original, but "" in )"));
}

TEST_F(Verify, ChecksExpectationsToo) {
  workload::Workload workload = workload_for(module_with(store_index));
  workload.expectations.push_back(expecting("00000000010000000200000009000000"));
  const workload::Failure failure =
      jobs::verify(workload, {.run = {.allocation = {.cap = 8}}}, warnings).failure.value();
  EXPECT_THAT(failure.diagnostic.message, StartsWith("out[3] is 3 in the original, but 9 is expected"));
}

TEST_F(Verify, AFaultInTheOriginalIsAFaultAndOneInTheRewriteAloneIsAMismatch) {
  EXPECT_EQ(compare("trap;", store_index).value().status, workload::Status::fault);
  const workload::Failure failure = compare(store_index, "trap;").value();
  EXPECT_EQ(failure.status, workload::Status::mismatch);
  EXPECT_EQ(failure.diagnostic.kind, support::ErrorKind::trap);
  EXPECT_THAT(failure.diagnostic.file, EndsWith("other.ptx"));
  EXPECT_EQ(failure.diagnostic.where.line, body_line);
}

TEST_F(Verify, AnEndlessRewriteMeetsTheInstructionLimit) {
  const workload::Failure failure = compare(store_index, "again: bra again;").value();
  EXPECT_EQ(failure.status, workload::Status::mismatch);
  EXPECT_EQ(failure.diagnostic.kind, support::ErrorKind::instruction_limit);
}

TEST_F(Verify, AnOriginalThatStoresGarbageIsInconclusiveEvenIfOnlyOneBitOfItCounts) {
  EXPECT_EQ(compare("st.global.u32 [%d0], %r9;", store_index).value().status, workload::Status::inconclusive);
  const workload::Workload many =
      workload_for(module_with("and.b32 %r1, %r9, 1; st.global.u32 [%d0], %r1;"), 1024, {"out=u32[1024]"});
  EXPECT_EQ(against(many, module_with("st.global.u32 [%d0], 2;")).value().status, workload::Status::inconclusive);
}

TEST_F(Verify, ASteadyElementThatDiffersIsAMismatchEvenBesideGarbage) {
  const std::string garbage_but_last = "setp.eq.u32 %p, %r0, 3; selp.u32 %r1, 5, %r9, %p; st.global.u32 [%d0], %r1;";
  const workload::Failure failure = compare(garbage_but_last, store_index).value();
  EXPECT_EQ(failure.status, workload::Status::mismatch);
  EXPECT_THAT(failure.diagnostic.message, AllOf(StartsWith("out[3] is 5"), EndsWith("1 of 4 elements differs")));
}

TEST_F(Verify, BothSidesSeeTheSameAddressesAndWarpIdsThoughTheirOccupancyDiffers) {
  const std::string body = pressure(60) + R"(
    mov.u32 %r1, %warpid; cvt.u32.u64 %r2, %d0; xor.b32 %r1, %r1, %r2; st.global.u32 [%d0], %r1;)";
  workload::Workload workload = workload_for(module_with(body), 1, {"out=u32[1]"});
  workload.launches[0].grid = {3400};  // the last block has slot 31 of its SM, which 65 registers would not allow
  const VerifyResult result = jobs::verify(workload, {.run = {.allocation = {.cap = 128}}}, warnings);
  EXPECT_FALSE(result.failure) << result.failure->diagnostic.message;
  EXPECT_EQ(result.after.execution.launches[0].blocks_per_sm, 32U);
}

}  // namespace
}  // namespace ptxemu::verify
