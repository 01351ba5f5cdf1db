// What both algorithms promise.
#include "allocator/allocate.h"

#include <set>

#include "allocator/input_pressure.h"
#include "tests/allocator/allocating.h"
#include "tests/helpers/refusal.h"

namespace ptxemu::test {
namespace {

using allocator::Algorithm;
using allocator::Options;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

const std::string header = ".version 8.0\n.target sm_80\n.address_size 64\n";

std::uint32_t max_live_of(const std::string& body) {
  const isa::Module module = module_of(header + ".entry k() { .reg .b32 a, b, c; .reg .pred p;" + body + "}");
  return allocator::input_pressures(module, isa::CallGraph(module), {true}).front().max_live;
}

TEST(Liveness, APredicatedWriteKeepsTheOldValueAlive) {
  const std::string before = "mov.u32 a, 7; mov.u32 b, %tid.x; setp.eq.u32 p, b, 0;";
  EXPECT_EQ(max_live_of(before + "@p mov.u32 a, 9; st.shared.u32 [0], a;"), 2U);
  EXPECT_EQ(max_live_of(before + "mov.u32 a, 9; st.shared.u32 [0], a;"), 1U);
}

TEST(Liveness, ARegisterIsNotLiveBeforeAnyPathHasWrittenIt) {
  EXPECT_EQ(max_live_of("mov.u32 b, %tid.x; setp.eq.u32 p, b, 0; @p mov.u32 a, 9; st.shared.u32 [0], a;"
                        "st.shared.u32 [4], c;"),
            1U);
}

TEST(Liveness, ACalleesValuesAddToThoseThatOutliveTheCall) {
  const isa::Module module = module_of(header + R"(
    .func f() { .reg .b64 x; mov.u64 x, %clock64;
      st.shared.u64 [0], x; }
    .entry k() { .reg .b32 a; mov.u32 a, %clock; call f; st.shared.u32 [8], a; })");
  const allocator::KernelReport report = allocator::allocate(module, {}).kernels[0];
  EXPECT_EQ(report.max_live, 3U);
  EXPECT_EQ(report.peak.function, "f");
  EXPECT_EQ(report.peak.line, 5U);
  EXPECT_THAT(report.peak.live, ElementsAre("x"));
}

class Allocator : public ::testing::TestWithParam<Algorithm> {
 protected:
  static Options capped(std::uint32_t cap) { return {.algorithm = GetParam(), .max_registers = cap}; }

  // Runs the kernel at several caps from `least` up, and expects the error for a lower cap to name `least`.
  static void run_at_every_cap(const TestKernel& kernel, std::uint32_t least) {
    try {
      allocator::allocate(module_of(kernel.text()), capped(least - 1));
      ADD_FAILURE() << "a cap below " << least << " was accepted";
    } catch (const allocator::CapError& error) {
      EXPECT_EQ(error.least_cap(), least);
    }
    for (const std::uint32_t more : {0, 1, 2, 3, 5, 8, 200}) allocate_and_run(kernel, capped(least + more));
  }

  static std::uint32_t cap_given(const std::string& directives, const Options& options) {
    return allocator::allocate(module_of(header + ".entry k() " + directives + " { ret; }"), options).kernels[0].cap;
  }
};

INSTANTIATE_TEST_SUITE_P(, Allocator, ::testing::Values(Algorithm::ssa, Algorithm::linear_scan),
                         [](const auto& each) { return each.param == Algorithm::ssa ? "Ssa" : "LinearScan"; });

TEST_P(Allocator, SpillsWhatDoesNotFitAndSaysWhat) {
  const Allocated result = allocate_and_run({.body = load_values(20) + store_values(20)}, capped(12));
  EXPECT_GE(result.report.max_live, 20U);
  EXPECT_GE(result.report.frame_bytes, 4U * (20 - 12));
  EXPECT_THAT(result.report.spilled, Contains(Field(&allocator::SpilledValue::register_name, "%v15")));
  EXPECT_THAT(result.text, HasSubstr(": spill %v15"));
  EXPECT_THAT(result.text, HasSubstr(": reload %v15"));
  // Straight-line code runs each spill instruction once.
  EXPECT_EQ(result.spill_traffic(), 32 * result.spill_bytes());
}

TEST_P(Allocator, SpillsNothingWithoutACap) {
  const Allocated result = allocate_and_run({.body = load_values(40) + store_values(40)}, capped(255));
  EXPECT_THAT(result.report.spilled, IsEmpty());
  EXPECT_EQ(result.report.frame_bytes, 0U);
  EXPECT_LE(result.report.registers, result.report.max_live + 3);
}

TEST_P(Allocator, KeepsValuesOfEveryWidthApart) {
  run_at_every_cap({.body = load_values(6) + R"(
      .reg .b8 byte; .reg .b128 quad;
      cvt.u8.u32 byte, %v0; cvt.u16.u32 %h0, %v1;
      mov.b64 %d0, {%v2, %v3}; mov.b64 %d1, {%v4, %v5}; mov.b128 quad, {%d1, %d0};
      mad.wide.u32 %d15, %t, 256, %out;
      st.global.u32 [%d15+32], %v3; st.global.u16 [%d15+36], %h0; st.global.b128 [%d15+48], quad;
      st.global.u8 [%d15+40], byte;)" +
                            store_values(6)},
                   6);
}

TEST_P(Allocator, RotatesValuesRoundALoopThatLanesLeaveAtDifferentTimes) {
  run_at_every_cap(
      {.body = load_values(10) + "mov.u32 %r0, 0; again: mov.u32 %r1, %v0;" + repeated(9, "mov.u32 %v{0}, %v{2};") + R"(
      mov.u32 %v8, %v9; mov.u32 %v9, %r1;
      add.u32 %r0, %r0, 3; setp.lt.u32 %p0, %r0, %t; @%p0 bra again;)" +
               store_values(10)},
      3);
}

TEST_P(Allocator, HandlesALoopWithTwoEntriesAndABranchTable) {
  run_at_every_cap({.body = load_values(8) + R"(
      table: .branchtargets left, right, left, done;
      mov.u32 %r0, %t; and.b32 %r1, %t, 3; brx.idx %r1, table;
      left: add.u32 %v0, %v0, %v1; xor.b32 %v2, %v2, %v0; mov.u32 %v6, %v7;
      right: add.u32 %v3, %v3, %v2; mov.u32 %v7, %v4; mov.u32 %v4, %v5;
      shr.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra left;
      done:)" + store_values(8)},
                   3);
}

TEST_P(Allocator, AGuardedWriteToASpilledValueKeepsItInTheOtherLanes) {
  run_at_every_cap({.body = load_values(8) + "mov.u32 %r0, %v0; setp.lt.u32 %p0, %t, 9;" +
                            repeated(8, "@%p0 add.u32 %v{0}, %v{2}, %r0;") + store_values(8)},
                   3);
}

TEST_P(Allocator, SpillCodeLeavesTheCarryAlone) {
  run_at_every_cap({.body = load_values(8) + "add.cc.u32 %r0, %v0, %v1;" +
                            repeated(8, "addc.cc.u32 %v{0}, %v{0}, %v{2};") + store_values(8)},
                   3);
}

TEST_P(Allocator, HoldsMoreThanSevenPredicates) {
  run_at_every_cap({.body = load_values(40) + ".reg .pred %q<40>;" + repeated(40, "setp.lt.s32 %q{0}, %v{0}, 0;") +
                            "mov.u32 %r0, 0; again:" +
                            repeated(40, "@%q{0} add.u32 %v{0}, %v{0}, 1; xor.pred %q{0}, %q{0}, %q{2};") +
                            "add.u32 %r0, %r0, 8; setp.lt.u32 %p0, %r0, %t; @%p0 bra again;" + store_values(40)},
                   3);
}

TEST_P(Allocator, ValuesSurviveDirectIndirectAndRecursiveCalls) {
  run_at_every_cap({.body = load_values(8) + R"(
      setp.lt.u32 %p0, %t, 5; and.b32 %r0, %t, 3;
      @%p0 call (%v0), triangle, (%r0);
      mov.u64 %d0, triangle; mov.u64 %d1, twice; selp.b64 %d0, %d0, %d1, %p0;
      shape: .callprototype (.reg .b32 _) _ (.reg .b32 _);
      call (%v1), %d0, (%r0), shape;
      @%p0 add.u32 %v2, %v2, 1;)" +
                            store_values(8),
                    .declarations = R"(
      .func (.reg .b32 y) twice(.reg .b32 x) { add.u32 y, x, x; }
      .func (.reg .b32 sum) triangle(.reg .b32 n) {
        .reg .pred zero; .reg .b32 less;
        mov.u32 sum, 0; setp.eq.u32 zero, n, 0; @zero ret;
        sub.u32 less, n, 1; call (sum), triangle, (less); @!zero add.u32 sum, sum, n; ret;
      })"},
                   4);
}

TEST_P(Allocator, MovesAModuleScopeRegisterToMemory) {
  const Allocated result = allocate_and_run(
      {.body = load_values(1) + "mov.u32 total, %v0; setp.lt.u32 flag, %t, 7; call bump; mov.u32 %v0, total;" +
               store_values(1),
       .declarations = ".reg .b32 total; .reg .pred flag; .func bump() { @flag add.u32 total, total, 5; }"},
      capped(8));
  EXPECT_THAT(result.text, Not(HasSubstr(".reg .b32 total")));
}

TEST_P(Allocator, AllocatesAgainAndKeepsTheFirstOrigins) {
  const Allocated first = allocate_and_run({.body = load_values(20) + store_values(20)}, capped(16));
  const isa::Module once = module_of(first.text);
  const isa::Module twice = module_of(isa::print(allocator::allocate(once, capped(6)).module));
  const auto stores_in = [](const isa::Module& module) {
    std::set<std::pair<std::uint32_t, std::string>> origins;
    for (const isa::Instruction& instruction : module.functions[0].body) {
      if (instruction.mnemonic.has("global")) origins.emplace(instruction.origin->line, instruction.origin->text);
    }
    return origins;
  };
  EXPECT_LE(twice.functions[0].allocated_registers, 6U);
  EXPECT_EQ(stores_in(twice), stores_in(once));
  const std::vector<std::uint32_t> in(21, 77);
  EXPECT_EQ(launch<std::uint32_t>(twice, {}, 20, in).out, std::vector<std::uint32_t>(20, 77));
}

TEST_P(Allocator, AnUnknownInstructionIsAnErrorOnlyWhereAKernelReachesIt) {
  const std::string odd = header + ".func odd() { .reg .b32 a; frobnicate.b32 a; }";
  EXPECT_THAT(isa::print(allocator::allocate(module_of(odd + ".entry k() { ret; }"), capped(8)).module),
              HasSubstr("frobnicate.b32 %R0"));
  EXPECT_THAT(refusal_of([&] { allocator::allocate(module_of(odd + ".entry k() { call odd; }"), capped(8)); }).message,
              HasSubstr("frobnicate"));
}

TEST_P(Allocator, AKernelsDirectivesOnlyLowerItsCap) {
  EXPECT_EQ(cap_given(".maxnreg 20", capped(32)), 20U);
  EXPECT_EQ(cap_given(".maxnreg 40", capped(32)), 32U);
  // 65,536 registers among 4 blocks of 256 threads, and among one of 512.
  EXPECT_EQ(cap_given(".maxntid 256 .minnctapersm 4", capped(255)), 64U);
  EXPECT_EQ(cap_given(".reqntid 512", capped(255)), 128U);
}

TEST_P(Allocator, ASharedCalleeTakesTheLeastOfItsKernelsCaps) {
  const isa::Module module = module_of(
      header + ".func f() { .reg .b32 %v<12>;" + repeated(12, "ld.shared.u32 %v{0}, [{1}];") +
      repeated(12, "st.shared.u32 [{1}], %v{2};") + "} .entry wide() { call f; } .entry narrow() { call f; }");
  Options options = capped(32);
  options.kernel_max_registers[*module.find_function("narrow")] = 8;
  const allocator::KernelReport wide = allocator::allocate(module, options).kernels[0];
  EXPECT_EQ(wide.cap, 32U);
  EXPECT_EQ(wide.registers, 8U);
  EXPECT_THAT(wide.spilled, Contains(Field(&allocator::SpilledValue::function, "f")));
}

class SharedSpills : public Allocator {
 protected:
  static Options to_shared(std::optional<std::uint32_t> threads, std::uint64_t dynamic_bytes = 0) {
    Options options = capped(10);
    options.spill_to = allocator::SpillSpace::shared;
    options.block = {threads, dynamic_bytes};
    return options;
  }

  const TestKernel kernel_{.body = load_values(20) + "ld.global.u64 %d0, [%in]; call f;" + store_values(20) +
                                   "st.global.u64 [%d15+128], %d0;",
                           .declarations = ".func f() { .reg .b32 %w<12>;" + repeated(12, "mov.u32 %w{0}, %clock;") +
                                           repeated(12, "nanosleep.u32 %w{0};") + "}",
                           .threads = 96};
};

INSTANTIATE_TEST_SUITE_P(, SharedSpills, ::testing::Values(Algorithm::ssa, Algorithm::linear_scan));

TEST_P(SharedSpills, GiveEachThreadAWordOfEachRow) {
  const Allocated result = allocate_and_run(kernel_, to_shared(96));
  EXPECT_GT(result.counters.shared.spill_load_bytes, 0U);
  // Only the address of the slots is kept in local memory, across the call.
  EXPECT_EQ(result.report.frame_bytes, 4U);
  EXPECT_EQ(result.report.shared_spill_bytes % 1024, 0U);
  EXPECT_THAT(result.text, HasSubstr(".maxntid 96"));
  EXPECT_THAT(result.text, Not(HasSubstr(".shared.b64")));
}

TEST_P(SharedSpills, OverflowToLocalMemory) {
  const Allocated result = allocate_and_run(kernel_, to_shared(96, 44 * 1024));
  EXPECT_GT(result.counters.shared.spill_load_bytes, 0U);
  EXPECT_LE(result.report.shared_spill_bytes, 4U * 1024);
  EXPECT_GT(result.report.frame_bytes, 4U);
}

TEST_P(SharedSpills, NeedTheBlockSize) {
  const allocator::Allocation allocation = allocator::allocate(module_of(kernel_.text()), to_shared({}));
  EXPECT_EQ(allocation.kernels[0].shared_spill_bytes, 0U);
  EXPECT_THAT(allocation.warnings, ElementsAre(Field(&support::Diagnostic::hint, HasSubstr("--block"))));
}

}  // namespace
}  // namespace ptxemu::test
