// The jobs run, alloc, trace and info, and the files that they write.
#include "tests/jobs/jobs.h"

#include "jobs/alloc.h"
#include "jobs/info.h"
#include "jobs/trace.h"
#include "workload/launch_file.h"

namespace ptxemu::jobs {
namespace {

using namespace std::string_literals;
using test::refusal_of;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string increment = "ld.global.u32 %r1, [%d0]; add.u32 %r1, %r1, 1; st.global.u32 [%d0], %r1;";
const std::string stray_store = "st.global.u32 [%d0+16], %r0;";

using RunJob = JobTest;

TEST_F(RunJob, LaunchesRunInOrderOnTheSameBuffersWhichCanBeSaved) {
  workload::Workload workload = workload_for(module_with(increment));
  workload.launches.push_back(workload.launches.front());
  const RunResult result = run(workload, {.save = scratch.path("new/folder")}, warnings);
  EXPECT_FALSE(result.failure);
  EXPECT_EQ(result.execution.launches.size(), 2U);
  EXPECT_EQ(scratch.read("new/folder/out.bin"), "\2\0\0\0\3\0\0\0\4\0\0\0\5\0\0\0"s);
}

TEST_F(RunJob, AFailedExpectationNamesTheElementBothValuesAndHowManyDiffer) {
  workload::Workload workload = workload_for(module_with(increment));
  workload.expectations.push_back(expecting("01000000090000000300000009000000"));
  const workload::Failure failure = run(workload, {}, warnings).failure.value();
  EXPECT_EQ(failure.status, workload::Status::mismatch);
  EXPECT_EQ(failure.diagnostic.message, "out[1] is 2, but 9 is expected; 2 of 4 elements differ");
}

TEST_F(RunJob, SymbolsAreSetAndABufferMayFixItsAddress) {
  scratch.write("k.ptx", module_with("ld.const.u64 %d1, [where]; ld.global.u32 %r1, [%d1]; st.global.u32 [%d0], %r1;",
                                     ".const .u64 where;"));
  const workload::Workload workload = workload::read_launch_file(scratch.write("launch.json", R"({"module": "k.ptx",
    "buffers": {"out": {"type": "u32", "count": 2}, "in": {"type": "u32", "values": [5, 6], "address": "0x7000000"}},
    "symbols": {"where": {"type": "u64", "values": ["0x7000004"]}},
    "launches": [{"kernel": "k", "args": [{"buffer": "out", "offset": 4}]}],
    "expect": {"out": {"type": "u32", "values": [0, 6]}}})"));
  EXPECT_FALSE(run(workload, {}, warnings).failure);
}

TEST_F(RunJob, ASymbolMustExistAndHaveRoomForItsData) {
  workload::Workload workload = workload_for(module_with("", ".const .u32 scale;"));
  workload.symbols = {{"scael", memory::TypedArray::iota(isa::Type::u32, 1)}};
  EXPECT_EQ(refusal_of([&] { run(workload, {}, warnings); }).hint, "did you mean 'scale'?");
  workload.symbols = {{"scale", memory::TypedArray::iota(isa::Type::u32, 2)}};
  EXPECT_EQ(refusal_of([&] { run(workload, {}, warnings); }).message,
            "the variable 'scale' has 4 bytes, but its data has 8");
}

TEST_F(RunJob, ACapAllocatesFirst) {
  const workload::Workload workload = workload_for(module_with(pressure(20)));
  EXPECT_FALSE(run(workload, {}, warnings).execution.launches[0].registers);
  const workload::LaunchReport capped = run(workload, {.allocation = {.cap = 8}}, warnings).execution.launches[0];
  EXPECT_LE(capped.registers.value(), 8U);
  EXPECT_GT(capped.counters.local.spill_load_bytes, 0U);
}

TEST_F(RunJob, AFaultInAllocatedCodeIsReportedAtTheInputsLine) {
  const workload::Workload workload = workload_for(module_with(stray_store));
  const support::Diagnostic fault = run(workload, {.allocation = {.cap = 8}}, warnings).failure.value().diagnostic;
  EXPECT_EQ(fault.kind, support::ErrorKind::out_of_bounds);
  EXPECT_EQ(fault.file, scratch.path("k.ptx"));
  EXPECT_EQ(fault.where.line, body_line);
  EXPECT_EQ(fault.source_line, stray_store);
  EXPECT_THAT(fault.message, HasSubstr("in the allocated code"));
}

class Parameter : public JobTest {
 protected:
  // The first four bytes that a parameter declared so gets from this argument.
  std::string bytes_for(const std::string& declaration, const std::string& argument) {
    const std::string module = ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 out, .param " +
                               declaration + R"() { .reg .b32 %r; .reg .b64 %d;
      ld.param.u64 %d, [out]; ld.param.b32 %r, [p]; st.global.b32 [%d], %r; })";
    run(workload_for(module, 1, {"out=u32[1]", argument}), {.save = scratch.path(".")}, warnings);
    return scratch.read("out.bin");
  }
  std::string why_not(const std::string& declaration, const std::string& argument) {
    return refusal_of([&] { bytes_for(declaration, argument); }).message;
  }
};

TEST_F(Parameter, APlainNumberTakesItsType) {
  EXPECT_EQ(bytes_for(".f32 p", "2"), "\0\0\0\x40"s);
  EXPECT_EQ(bytes_for(".u32 p", "-2"), "\xfe\xff\xff\xff");
  EXPECT_EQ(bytes_for(".b32 p", "2"), "\2\0\0\0"s);
  EXPECT_EQ(bytes_for(".b32 p", "2.0"), "\0\0\0\x40"s);
  EXPECT_EQ(bytes_for(".align 4 .b8 p[4]", "hex:01020304"), "\1\2\3\4");
  EXPECT_TRUE(warnings.empty());
}

TEST_F(Parameter, AFloatsBitsInAnIntegerGetAWarning) {
  EXPECT_EQ(bytes_for(".u32 p", "f32:2"), "\0\0\0\x40"s);
  EXPECT_EQ(warnings.at(0).message, "parameter 2 of 'k' is .u32, but gets the bits of f32");
}

TEST_F(Parameter, AnArgumentOfTheWrongSizeOrTypeIsRefused) {
  EXPECT_EQ(why_not(".u32 p", "1.5"), "parameter 2 of 'k' is .u32: 1.5 does not fit u32");
  EXPECT_EQ(why_not(".f32 p", "f64:1"), "parameter 2 of 'k' is .f32: it takes 4 bytes, but the argument has 8");
  EXPECT_THAT(why_not(".u32 p", "out"), HasSubstr("cannot hold the address of the buffer 'out'"));
  EXPECT_THAT(why_not(".f64 p", "out"), HasSubstr("cannot hold the address of the buffer 'out'"));
  EXPECT_THAT(why_not(".align 4 .b8 p[8]", "1"), HasSubstr("a plain number does not say what its bytes are"));
  EXPECT_EQ(why_not(".u32 p, .param .u32 q", "1"), "kernel 'k' takes 3 arguments, but the launch gives 2");
}

class AllocJob : public JobTest {
 protected:
  std::vector<std::uint32_t> caps(const AllocOptions& options) {
    std::vector<std::uint32_t> found;
    for (const auto& kernel : alloc(input, options, warnings).kernels) found.push_back(kernel.cap);
    return found;
  }

  const support::Path input =
      scratch.write("k.ptx", module_with(pressure(20), ".entry _Z3bigv() .maxntid 512 { ret; }"));
};

TEST_F(AllocJob, WithoutACapAKernelGetsTheMostThatItsBlockSizeAllows) {
  // An sm_80 has 65,536 registers, and at most 255 for a thread.
  EXPECT_THAT(caps({}), ElementsAre(128, 255));
  EXPECT_THAT(caps({.block = isa::Dim3{32, 32}}), ElementsAre(64, 64));
}

TEST_F(AllocJob, AKernelsOwnCapReplacesTheCommonOne) {
  EXPECT_THAT(caps({.allocation = {.cap = 16, .kernel_caps = {{"big", 40}}}}), ElementsAre(40, 16));
}

TEST_F(AllocJob, ACapThatCouldNotLaunchIsLoweredWithAWarning) {
  EXPECT_THAT(caps({.allocation = {.cap = 200}}), ElementsAre(128, 200));
  EXPECT_EQ(warnings.at(0).message, "the cap of 'big' is 128, not 200: sm_80 allows no more in blocks of 512");
}

using Output = JobTest;

TEST_F(Output, NeverOverwritesAnInputUnderAnyName) {
  const std::string module = module_with(increment);
  const workload::Workload workload = workload_for(module, 1, {"out=u32:" + scratch.write("out.bin", "1234")});
  std::filesystem::create_symlink("k.ptx", scratch.path("link.csv"));
  const auto refusal = HasSubstr("would overwrite the input");
  EXPECT_THAT(refusal_of([&] { run(workload, {.save = scratch.path(".")}, warnings); }).message, refusal);
  EXPECT_THAT(refusal_of([&] { trace(workload, {.output = scratch.path("link.csv")}, {}, warnings); }).message,
              refusal);
  EXPECT_THAT(refusal_of([&] { alloc(workload.module, {.output = scratch.path("./k.ptx")}, warnings); }).message,
              refusal);
  const support::Path gpu = scratch.write("gpu.json", "{}");
  const AllocOptions over_the_gpu{.output = gpu, .architecture = workload::GpuChoice(nullptr, gpu)};
  EXPECT_THAT(refusal_of([&] { alloc(workload.module, over_the_gpu, warnings); }).message, refusal);
  EXPECT_EQ(scratch.read("out.bin"), "1234");
  EXPECT_EQ(scratch.read("k.ptx"), module);
}

TEST_F(Output, IsRefusedBeforeTheModuleIsEvenParsed) {
  workload::Workload workload = workload_for("not PTX");
  std::filesystem::create_hard_link(workload.module, scratch.path("out.bin"));
  const workload::RunOptions saving{.allocation = {.cap = 16}, .save = scratch.path(".")};
  const auto refusal = HasSubstr("would overwrite the input");
  EXPECT_THAT(refusal_of([&] { run(workload, saving, warnings); }).message, refusal);
  EXPECT_THAT(refusal_of([&] { alloc(workload.module, {.output = scratch.path("out.bin")}, warnings); }).message,
              refusal);
  EXPECT_THAT(refusal_of([&] { info(workload.module, warnings, {.save_ptx = scratch.path("out.bin")}); }).message,
              refusal);
}

TEST_F(Output, ASavedBufferDoesNotReplaceTheGpuFile) {
  const workload::RunOptions options{.architecture = workload::GpuChoice(nullptr, scratch.write("out.bin", "{}")),
                                     .save = scratch.path(".")};
  EXPECT_THAT(refusal_of([&] { run(workload_for(module_with(increment)), options, warnings); }).message,
              HasSubstr("would overwrite the input"));
}

TEST_F(Output, BuffersAreSavedAllOrNone) {
  workload::Workload workload = workload_for(module_with(increment));
  workload.add_buffer({.name = "second", .data = workload.buffers.front().data});
  scratch.write("out.bin", "older");
  std::filesystem::create_directory(scratch.path("second.bin"));
  EXPECT_THAT(refusal_of([&] { run(workload, {.save = scratch.path(".")}, warnings); }).message,
              HasSubstr("Is a directory"));
  EXPECT_EQ(scratch.read("out.bin"), "older");
  EXPECT_THAT(scratch.names(), ElementsAre("k.ptx", "out.bin", "second.bin"));
}

TEST_F(Output, KeepsThePermissionsOfTheFileThatItReplaces) {
  constexpr auto owner_only = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
  const support::Path output = scratch.write("out.ptx", "older");
  std::filesystem::permissions(output, owner_only);
  alloc(scratch.write("k.ptx", module_with(increment)), {.output = output}, warnings);
  EXPECT_THAT(scratch.read("out.ptx"), HasSubstr(".entry k"));
  EXPECT_EQ(std::filesystem::status(output).permissions(), owner_only);
}

TEST_F(Output, AFullDiskIsAnError) {
  if (!std::filesystem::is_character_file("/dev/full")) GTEST_SKIP() << "there is no /dev/full";
  const support::Path input = scratch.write("k.ptx", module_with(increment));
  EXPECT_EQ(refusal_of([&] { alloc(input, {.output = "/dev/full"}, warnings); }).message,
            "cannot write '/dev/full': No space left on device");
}

using InfoJob = JobTest;

TEST_F(InfoJob, DescribesEachKernel) {
  const std::string body = ".shared .u32 tile[10]; st.shared.u32 [tile], 0;\n" + pressure(20);
  const InfoResult result = info(scratch.write("k.ptx", module_with(body)), warnings);
  EXPECT_EQ(result.target, "sm_80");
  const KernelInfo& kernel = result.kernels.at(0);
  EXPECT_EQ(kernel.parameters.at(0).type, "u64");
  EXPECT_EQ(kernel.registers.max_live, 20U + 1 + 2);  // the values, the index and the address
  EXPECT_EQ(kernel.static_shared_bytes, 40U);
}

TEST_F(InfoJob, ListsEveryUnsupportedInstructionAtOnce) {
  const InfoResult result = info(scratch.write("k.ptx", module_with("frob.u32 %r1;\nknit.u32 %r2;")), warnings);
  ASSERT_EQ(result.unsupported.size(), 2U);
  EXPECT_EQ(result.unsupported[0].instruction, "frob.u32");
  EXPECT_EQ(result.unsupported[1].line, body_line + 1);
}

TEST_F(InfoJob, WarnsThatTwoDynamicSharedArraysAlias) {
  info(scratch.write("k.ptx", module_with("", ".extern .shared .b8 a[]; .extern .shared .b8 b[];")), warnings);
  EXPECT_EQ(warnings.at(0).message, "the .extern .shared arrays 'a' and 'b' alias");
}

}  // namespace
}  // namespace ptxemu::jobs
