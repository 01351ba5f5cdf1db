// The layer under the replacement CUDA libraries: modules, memory, and the jobs that are done on a program's launches.
#include <gmock/gmock.h>

#include <array>
#include <cfenv>
#include <cstring>

#include "hosting/exec_settings.h"
#include "hosting/hosted_gpu.h"
#include "hosting/memory_snapshot.h"
#include "jobs/run.h"
#include "tests/helpers/refusal.h"
#include "tests/helpers/scratch.h"
#include "workload/launch_file.h"

namespace ptxemu::hosting {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::string_view kernels = R"(
  .version 8.0
  .target sm_80
  .address_size 64
  .global .u32 count = 10;
  .global .attribute(.managed) .u32 shared_with_host = 5;
  .const .u32 step = 3;

  .entry layout(.param .u8 a, .param .align 16 .b8 b[24], .param .u32 c) .maxntid 64 { .shared .u32 s[8]; st.shared.u32 [s], 0; }
  .entry bump(.param .u64 p) {
    .reg .b64 %p; .reg .b32 %a, %b;
    ld.param.u64 %p, [p]; ld.const.u32 %b, [step];
    ld.u32 %a, [%p]; add.u32 %a, %a, %b; st.u32 [%p], %a;
    ld.global.u32 %a, [count]; add.u32 %a, %a, 1; st.global.u32 [count], %a;
  }
  // p[2] = *p[0] + *p[1]
  .entry follow(.param .u64 p) {
    .reg .b64 %p, %q; .reg .b32 %a, %b;
    ld.param.u64 %p, [p];
    ld.u64 %q, [%p]; ld.u32 %a, [%q]; ld.u64 %q, [%p+8]; ld.u32 %b, [%q];
    add.u32 %a, %a, %b; st.u32 [%p+16], %a;
  }
  .entry leak(.param .u64 p) {
    .local .u32 never[4]; .reg .b64 %p; .reg .b32 %a, %unset;
    ld.param.u64 %p, [p]; ld.local.u32 %a, [never+4]; st.u32 [%p], %a; st.u32 [%p+4], %unset;
  }
  .entry race(.param .u64 p) { .reg .b64 %p; .reg .b32 %t; ld.param.u64 %p, [p]; mov.u32 %t, %tid.x; st.u32 [%p], %t; }
  .entry last_block_releases(.param .u64 p) {
    .reg .b64 %p; .reg .b32 %b; ld.param.u64 %p, [p]; mov.u32 %b, %ctaid.x; st.release.gpu.u32 [%p], %b;
  }
  .entry last_block_stores(.param .u64 p) {
    .reg .b64 %p; .reg .b32 %b; ld.param.u64 %p, [p]; mov.u32 %b, %ctaid.x; add.u32 %b, %b, 1; st.u32 [%p], %b;
  }
  // Block b stores b on the physical file, where %R3 is the high word of %RD2, and else 0.
  .entry overlapping_race(.param .u64 p) {
    .reg .b64 %RD0, %RD2; .reg .b32 %R3;
  $ptxemu_allocated_4:
    ld.param.u64 %RD0, [p]; mov.b64 %RD2, 1; mov.b32 %R3, %ctaid.x; st.u64 [%RD0], %RD2;
  }
  // It is right only on the physical file, where %R3 is the high word of %RD2.
  .entry overlapping(.param .u64 p) {
    .reg .b64 %RD0, %RD2; .reg .b32 %R3;
  $ptxemu_allocated_4:
    ld.param.u64 %RD0, [p]; mov.b64 %RD2, 1; mov.b32 %R3, 7; st.u64 [%RD0], %RD2;
  }
  .func (.param .u32 r) answer() { st.param.u32 [r], 42; }
  .entry store_pointer(.param .u64 p) { .reg .b64 %p, %f; ld.param.u64 %p, [p]; mov.u64 %f, answer; st.u64 [%p], %f; }
  .entry call_pointer(.param .u64 p) {
    .reg .b64 %p, %f; .reg .b32 %a; .param .u32 r;
    ld.param.u64 %p, [p]; ld.u64 %f, [%p];
    any: .callprototype (.param .u32 _) _ ();
    call (r), %f, (), any; ld.param.u32 %a, [r]; st.u32 [%p], %a;
  })";

std::uint32_t word_in(const memory::Allocation& allocation, std::size_t index = 0) {
  std::uint32_t word = 0;
  std::memcpy(&word, allocation.host + index * sizeof(word), sizeof(word));
  return word;
}

// A program with the module above loaded, and one buffer of zeros.
struct Program {
  explicit Program(const ExecSettings& settings = {}) : gpu(settings) { gpu.note_written(buffer.address, buffer.size); }

  HostedOutcome launch(std::string_view kernel, std::uint64_t pointer, std::uint32_t threads = 1,
                       std::uint32_t blocks = 1) {
    memory::Bytes argument;
    memory::append_bits(argument, pointer, sizeof(pointer));
    return gpu.launch(*module.find_kernel(kernel), {.grid = {blocks}, .block = {threads}, .arguments = {argument}});
  }
  HostedOutcome launch(std::string_view kernel) { return launch(kernel, buffer.address); }
  memory::Allocation variable(std::string_view name) { return module.find_variable(name)->allocation; }

  HostedGpu gpu;
  HostedModule& module = gpu.load("app", {kernels});
  memory::Allocation buffer = gpu.allocate("buffer", 24, MemoryKind::device);
};

TEST(HostedModule, IsNotReadUntilItIsUsedAndThenFailsEveryTime) {
  HostedGpu gpu{ExecSettings{}};
  HostedModule& module = gpu.load("bad", {"this is not PTX"});
  EXPECT_THROW(module.find_kernel("k"), support::Error);
  EXPECT_THROW(module.find_variable("x"), support::Error);
}

TEST(HostedModule, GivesAKernelsParametersTheirAlignedOffsets) {
  Program program;
  HostedKernel& kernel = *program.module.find_kernel("layout");
  const auto at = [](std::uint64_t offset) { return Field(&KernelParameter::offset, offset); };
  EXPECT_THAT(kernel.parameters(), ElementsAre(at(0), at(16), at(40)));
  EXPECT_EQ(kernel.attributes().max_threads_per_block, 64U);
  EXPECT_EQ(kernel.attributes().static_shared_bytes, 32U);
  EXPECT_EQ(program.module.find_kernel("answer"), nullptr);
}

TEST(HostedModule, HasManagedVariablesWhereTheHostCanDereferenceThem) {
  Program program;
  const memory::Allocation variable = program.variable("shared_with_host");
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(variable.host), variable.address);
  program.launch("bump", variable.address);
  EXPECT_EQ(word_in(variable), 8U);
}

TEST(HostedModule, HasTheSameConstantsHoweverTheHostRounds) {
  HostedGpu gpu{ExecSettings{}};
  HostedModule& module = gpu.load("app", {".version 8.0\n.target sm_80\n.address_size 64\n.global .f32 x = 0.7;"});
  std::fesetround(FE_UPWARD);
  module.prepare();
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(word_in(module.find_variable("x")->allocation), 0x3f333333U);  // the float above ends in 4
}

TEST(HostedModule, TakesItsVariablesWithItWhenItIsUnloaded) {
  Program program;
  const std::array addresses{program.variable("count").address, program.variable("step").address};
  for (const std::uint64_t address : addresses) EXPECT_TRUE(program.gpu.find(address, 4));
  program.gpu.unload(program.module);
  for (const std::uint64_t address : addresses) EXPECT_FALSE(program.gpu.find(address, 4));
}

TEST(HostedGpu, ReturnsAFaultThatNamesTheLaunchAndTheBuffer) {
  Program program;
  const HostedOutcome outcome = program.launch("bump", program.buffer.address + 24);
  ASSERT_TRUE(outcome.fault);
  EXPECT_THAT(outcome.fault->message, testing::ContainsRegex("launch 0 \\(bump\\).*buffer_0"));
}

TEST(HostedGpu, ReleasesOnlyWhatTheProgramAllocated) {
  Program program;
  EXPECT_FALSE(program.gpu.release(program.variable("count").address));
  EXPECT_TRUE(program.gpu.release(program.buffer.address));
  EXPECT_FALSE(program.gpu.release(program.buffer.address));
}

TEST(HostedGpu, RefusesToLinkModulesThatLackADefinition) {
  const std::string_view text = ".version 8.0\n.target sm_80\n.extern .func f(); .entry k() { call f, (); }";
  EXPECT_THAT(test::refusal_of([&] { HostedGpu(ExecSettings{}).link({&text, 1}); }).message, HasSubstr("defines f"));
}

TEST(HostedAllocation, SharesVariablesAndFunctionPointersBetweenKernels) {
  Program program({.allocation = {.cap = 8}});
  program.launch("bump");
  program.launch("store_pointer");
  EXPECT_FALSE(program.launch("call_pointer").fault);
  EXPECT_EQ(word_in(program.buffer), 42U);
  EXPECT_EQ(word_in(program.variable("count")), 11U);
}

TEST(HostedAllocation, RaisesACapThatIsTooSmallAndSaysSoOnce) {
  Program program({.allocation = {.cap = 1}});
  EXPECT_THAT(program.launch("bump").warnings, ElementsAre(Field(&support::Diagnostic::hint, HasSubstr("instead"))));
  EXPECT_THAT(program.launch("bump").warnings, IsEmpty());
  EXPECT_EQ(word_in(program.buffer), 6U);
}

TEST(HostedVerify, LeavesTheEffectOfOneLaunchInEveryKindOfMemory) {
  Program program({.verify = true});
  std::array<std::uint32_t, 1> own{};
  for (const memory::Allocation& target : {program.buffer, program.gpu.allocate("pinned", 4, MemoryKind::host_visible),
                                           program.gpu.register_host("own", std::as_writable_bytes(std::span(own)))}) {
    const HostedOutcome outcome = program.launch("bump", target.address);
    EXPECT_THAT(outcome.findings, IsEmpty());
    EXPECT_THAT(outcome.warnings, IsEmpty());
    EXPECT_EQ(word_in(target), 3U);
  }
  EXPECT_EQ(word_in(program.variable("count")), 13U);
}

TEST(HostedVerify, NeitherUndoesNorBlamesWhatAnotherStreamWritesMeanwhile) {
  Program program;
  const memory::Allocation other = program.gpu.allocate("other", 4, MemoryKind::device);
  HostedKernel& kernel = *program.module.find_kernel("bump");
  emulator::Launch launch{.kernel = kernel.id(), .arguments = {{}}};
  memory::append_bits(launch.arguments[0], program.buffer.address, 8);
  {
    MemorySnapshot snapshot(program.gpu.memory());
    std::memset(other.host, 1, other.size);
    const RunDiff diff =
        snapshot.run(kernel.versions().original(), launch, {.architecture = &program.gpu.architecture()});
    EXPECT_TRUE(diff.written.contains(program.buffer.address));
    EXPECT_FALSE(diff.written.contains(other.address));
  }
  EXPECT_EQ(word_in(other), 0x01010101U);
  EXPECT_EQ(word_in(program.buffer), 0U);
}

TEST(HostedVerify, ReportsADifferenceOnceAndGoesOnWithTheOriginalsResult) {
  Program program({.verify = true});
  EXPECT_THAT(program.launch("overlapping").findings,
              ElementsAre(Field(&support::Diagnostic::message, HasSubstr("byte 4 of 'buffer_0' is 0x00000007"))));
  EXPECT_EQ(word_in(program.buffer, 1), 7U);
  std::memset(program.buffer.host, 0, program.buffer.size);
  EXPECT_THAT(program.launch("overlapping").findings, IsEmpty());
}

TEST(HostedVerify, ComparesAllocationsThatEndInPartOfAWord) {
  Program program({.verify = true});
  const memory::Allocation odd = program.gpu.allocate("odd", 9, MemoryKind::device);
  std::memset(odd.host, 0, odd.size);
  EXPECT_THAT(program.launch("bump").findings, IsEmpty());
  EXPECT_THAT(program.launch("overlapping", odd.address).findings,
              ElementsAre(Field(&support::Diagnostic::message, HasSubstr("1 of 3 words differ"))));
}

TEST(HostedVerify, SaysWhichStoreMadeTheDifference) {
  EXPECT_THAT(Program({.verify = true}).launch("overlapping").findings,
              ElementsAre(Field(&support::Diagnostic::hint, HasSubstr("st.u64 [%RD0], %RD2"))));
}

TEST(HostedVerify, DoesNotBlameAllocationForAWordThatDependsOnTheOrderOfBlocks) {
  Program program({.verify = true});
  const HostedOutcome outcome = program.launch("overlapping_race", program.buffer.address, 1, 4);
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_THAT(outcome.warnings, ElementsAre(Field(&support::Diagnostic::kind, support::ErrorKind::inconclusive)));
}

TEST(HostedVerify, DoesNotBlameAllocationForGarbageThatAKernelCopies) {
  const HostedOutcome outcome = Program({.verify = true}).launch("leak");
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_THAT(outcome.warnings, ElementsAre(Field(&support::Diagnostic::kind, support::ErrorKind::inconclusive)));
}

TEST(HostedVerify, LeavesTheOriginalsFaultToTheProgram) {
  const HostedOutcome outcome = Program({.verify = true}).launch("bump", 0);
  EXPECT_TRUE(outcome.fault);
  EXPECT_THAT(outcome.findings, IsEmpty());
}

TEST(HostedSanitize, FindsARaceWithoutEndingTheKernel) {
  Program program({.sanitize = true});
  const HostedOutcome outcome = program.launch("race", program.buffer.address, 64);
  EXPECT_THAT(outcome.findings, ElementsAre(Field(&support::Diagnostic::kind, support::ErrorKind::race)));
  EXPECT_FALSE(outcome.fault);
}

TEST(HostedSanitize, KnowsWhatTheHostWroteAndWhatALaunchThatItSkippedMayHave) {
  Program program({.sanitize = true, .launches = {{{0, 0}, {2, 3}}}});
  const auto fresh = [&] { return program.gpu.allocate("fresh", 4, MemoryKind::device).address; };
  const std::uint64_t copy = fresh();
  program.gpu.note_copied(copy, program.buffer.address, 4);
  EXPECT_THAT(program.launch("bump", copy).findings, IsEmpty());
  const std::uint64_t unwatched = fresh();
  program.launch("race", unwatched);
  EXPECT_THAT(program.launch("bump", unwatched).findings, IsEmpty());
  EXPECT_THAT(program.launch("bump", fresh()).findings,
              ElementsAre(Field(&support::Diagnostic::kind, support::ErrorKind::uninitialized)));
}

TEST(HostedCapture, ReplaysWithPointersToBuffersAndVariablesAndTheirValuesAtTheTime) {
  const test::Scratch scratch;
  Program program({.capture = scratch.path(""), .launches = {{{1, 2}}}});
  std::array<std::uint32_t, 3> own{0, 100, 0};
  const std::uint64_t unaligned = program.gpu.register_host("own", std::as_writable_bytes(std::span(own))).address + 4;
  program.launch("bump", unaligned);
  for (const std::array pointers : {std::array{unaligned, program.variable("count").address},
                                    std::array{unaligned, program.variable("step").address}}) {
    std::memcpy(program.buffer.host, pointers.data(), sizeof(pointers));
    program.launch("follow");
  }
  EXPECT_THAT(scratch.names(), ElementsAre("data", "launch-1.json", "launch-2.json"));

  for (const auto& [file, sum] : {std::pair{"launch-1.json", 103 + 11}, {"launch-2.json", 103 + 3}}) {
    support::Warnings warnings;
    const jobs::RunResult replay =
        jobs::run(workload::read_launch_file(scratch.path(file)), {.save = scratch.path("out")}, warnings);
    EXPECT_FALSE(replay.failure);
    EXPECT_EQ(replay.expectations, 1U);
    EXPECT_EQ(scratch.read("out/buffer_0.bin").at(16), sum);
  }
}

TEST(HostedCapture, ExpectsNothingThatDependsOnGarbage) {
  const test::Scratch scratch;
  Program({.capture = scratch.path("")}).launch("leak");
  EXPECT_THAT(workload::read_launch_file(scratch.path("launch-0.json")).expectations, IsEmpty());
}

TEST(HostedCapture, ExpectsNothingThatDependsOnTheOrderOfBlocks) {
  for (const char* kernel : {"last_block_releases", "last_block_stores"}) {
    const test::Scratch scratch;
    Program program({.threads = 1, .capture = scratch.path("")});
    program.launch(kernel, program.buffer.address, 1, 64);
    const workload::Workload captured = workload::read_launch_file(scratch.path("launch-0.json"));
    EXPECT_THAT(captured.expectations, IsEmpty()) << kernel;
    support::Warnings warnings;
    EXPECT_FALSE(jobs::run(captured, {.threads = 2}, warnings).failure) << kernel;
  }
}

TEST(HostedJobs, AreDoneOnlyOnTheKernelsThatAreSelected) {
  const test::Scratch scratch;
  Program program({.trace = scratch.path(""), .filter = {.kernels = {"race"}}});
  program.launch("bump");
  program.launch("race");
  EXPECT_THAT(scratch.names(), Contains("registers-1.csv"));
  EXPECT_THAT(scratch.names(), Not(Contains("registers-0.csv")));
}

}  // namespace
}  // namespace ptxemu::hosting
