#include <gmock/gmock.h>

#include <cfenv>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "tests/api/modules.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Ints = std::vector<int>;

// Twelve values are live at once, whatever the order. It stores their sum.
Module crowded() {
  std::string body = ".reg .b32 %v<12>; mov.u32 %r3, 0;";
  for (int i = 0; i < 12; ++i) body += "ld.volatile.global.u32 %v" + std::to_string(i) + ", [%rd1];\n";
  for (int i = 12; i-- > 0;) body += "add.u32 %r3, %r3, %v" + std::to_string(i) + ";\n";
  return kernel_on_words(body + "st.global.u32 [%rd1], %r3;");
}

TEST(MachineCode, IsWhatPtxasAllocates) {
  std::optional<Module> compiled;
  const Module ptx = kernel_on_words("st.global.u32 [%rd1], %r0;");
  try {
    compiled = ptx.allocate({.allocator = Allocator::ptxas}).module;
  } catch (const Error& error) {
    if (error.kind() != "io") throw;
    GTEST_SKIP() << error.what();
  }
  const Scratch scratch;
  const Module loaded = Module::from_file(scratch.write("k.cubin", compiled->cubin()), {.machine_code = true});
  Ints words(3);
  int stores = 0;
  const auto count = [&](const RegisterAccess& access) { stores += access.opcode == "STG.E" ? 1 : 0; };
  loaded.run({{.block = 3, .arguments = {words}}}, {.on_register_access = count});
  EXPECT_THAT(words, ElementsAre(0, 1, 2));
  EXPECT_EQ(stores, 3);  // two words of address, and one of data
  EXPECT_TRUE(ptx.verify(loaded, {{.block = 3, .arguments = {Ints(3)}}}).ok());
}

TEST(Library, HasAVersion) { EXPECT_THAT(std::string(version()), testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+")); }

TEST(Loading, AnErrorSaysWhatWhereAndWhatToDo) {
  const Error error = error_of([] { Module::from_text(ptx_of("", "mov.u32 %r8, 1;"), "mine.ptx"); });
  EXPECT_EQ(error.kind(), "invalid-ptx");
  EXPECT_THAT(error.message(), HasSubstr("%r8"));
  EXPECT_EQ(error.file(), "mine.ptx");
  EXPECT_EQ(error.line(), 7U);
  EXPECT_THAT(error.hint(), HasSubstr("%r<8>"));
  EXPECT_THAT(error.what(), AllOf(HasSubstr("mine.ptx:7:"), HasSubstr("mov.u32 %r8, 1;"), HasSubstr(error.hint())));
}

TEST(Loading, TextAndFilesMayBeAsEditorsSaveThem) {
  const std::string text = "\xef\xbb\xbf// é\r\n" + ptx_of("", "ret;") + '\0';
  const Scratch scratch;
  EXPECT_THAT(Module::from_text(text).kernels(), ElementsAre("k"));
  EXPECT_THAT(Module::from_file(scratch.write("a k.ptx", text)).kernels(), ElementsAre("k"));
  EXPECT_EQ(error_of([&] { Module::from_file(scratch.path("absent.ptx")); }).kind(), "io");
}

TEST(Loading, TheArchitectureDecidesWhatMayBeLaunched) {
  const std::string text = ptx_of("", "ret;");
  const Launch clustered{.grid = 2, .cluster = 2};
  EXPECT_EQ(Module::from_text(text).run({clustered}).thread_instructions, 2U);
  const Module older = Module::from_text(text, "k", {.architecture = "sm_80"});
  EXPECT_EQ(error_of([&] { older.allocate().module.run({clustered}); }).hint(), "sm_80 has no clusters");
  EXPECT_THAT(error_of([&] { Module::from_text(text, "k", {.architecture = "sm_7"}); }).message(), HasSubstr("sm_7"));
}

TEST(Running, CountsInstructionsOverAllLaunches) {
  const Module module = Module::from_text(ptx_of("", "mov.u32 %r0, 1; ret;"));
  const RunResult result = module.run({{.grid = {1, 3}, .block = {20, 1, 2}}, {.block = 1}});
  EXPECT_EQ(result.warp_instructions, 2U * (3 * 2 + 1));
  EXPECT_EQ(result.thread_instructions, 2U * (3 * 40 + 1));
}

TEST(Running, RefusesAMisspeltKernelAndNoLaunchAtAll) {
  EXPECT_EQ(error_of([] { saxpy().run("saxpi", 1, 1); }).hint(), "did you mean 'saxpy'?");
  EXPECT_EQ(error_of([] { saxpy().run({}); }).kind(), "usage");
}

TEST(Running, DynamicSharedMemoryHasTheSizeGiven) {
  const Module module = Module::from_text(ptx_of("", "st.shared.u32 [s+4], 1;", ".extern .shared .align 4 .b8 s[];"));
  module.run({{.dynamic_shared_bytes = 8}});
  EXPECT_EQ(error_of([&] { module.run({{.dynamic_shared_bytes = 7}}); }).kind(), "out-of-bounds");
}

TEST(Running, AFaultLeavesTheBuffersAsTheyWereAndShowsWhatWasPrinted) {
  const Module module = kernel_on_words(
      "st.global.u32 [%rd1], 1; cvta.global.u64 %rd2, hello; { .param .b64 a; .param .b64 b; .param .b32 n;"
      "st.param.b64 [a], %rd2; st.param.b64 [b], 0; call (n), vprintf, (a, b); }\n"
      "setp.eq.u32 %p, %r0, 1; @%p trap;",
      ".extern .func (.param .b32 n) vprintf(.param .b64 a, .param .b64 b); .global .b8 hello[3] = {104, 105, 0};");
  Ints out(2);
  const Error error = error_of([&] { module.run("k", 1, 2, out); });
  EXPECT_EQ(error.kind(), "trap");
  EXPECT_EQ(error.line(), 9U);
  EXPECT_THAT(error.what(), testing::EndsWith("printed:\nhihi"));
  EXPECT_THAT(out, ElementsAre(0, 0));
  EXPECT_EQ(module.run("k", 1, 1, out).output, "hi");
}

TEST(Running, FindsRacesAndEndlessLoopsOnRequest) {
  const Module racy = kernel_on_words("st.global.u32 [%rd0], %r0;");
  const Launch launch{.block = 64, .arguments = {Ints(1)}};
  racy.run({launch});
  EXPECT_EQ(error_of([&] { racy.run({launch}, {.sanitize = true}); }).kind(), "race");
  const Module endless = kernel_on_words("again: add.u32 %r0, %r0, 1; bra again;");
  EXPECT_EQ(error_of([&] { endless.run({launch}, {.max_instructions = 1000}); }).kind(), "instruction-limit");
}

TEST(Running, NeitherUsesNorChangesTheCallersFloatingPointEnvironment) {
  // 1 + 2^-30 rounds to 1, unless upwards.
  const Module module =
      kernel_on_words("ld.global.f32 %f0, [%rd1]; add.f32 %f0, %f0, 0f30800000; st.global.f32 [%rd1], %f0;");
  std::vector<float> ones(1 << 16, 1);
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  module.run("k", 1 << 11, 32, ones);
  error_of([&] { module.run("k", 1, 1, nullptr); });
  const int rounding = std::fegetround();
  const int raised = std::fetestexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(rounding, FE_UPWARD);
  EXPECT_EQ(raised, 0);
  EXPECT_THAT(ones, Each(1.0F));
}

TEST(Running, ThreadsMayShareAModuleAndAnInput) {
  const Module module = saxpy();
  std::vector<float> x(256, 1);
  std::vector<std::vector<float>> results(4, std::vector<float>(256));
  {
    std::vector<std::jthread> threads;
    for (std::vector<float>& y : results) {
      threads.emplace_back([&] {
        for (int i = 0; i < 5; ++i) module.allocate().module.run("saxpy", 4, 64, 256, 1.0F, x, y);
        for (int i = 0; i < 5; ++i) module.run("saxpy", 4, 64, 256, 1.0F, x, y);
      });
    }
  }
  EXPECT_THAT(results, Each(Each(10.0F)));
}

TEST(Allocating, KeepsToTheCapAndSaysWhatSpilled) {
  for (const Allocator allocator : {Allocator::ssa, Allocator::linear_scan}) {
    const Allocation allocation = crowded().allocate({.max_registers = 8, .allocator = allocator});
    ASSERT_EQ(allocation.kernels.size(), 1U);
    EXPECT_EQ(allocation.kernels[0].kernel, "k");
    EXPECT_LE(allocation.kernels[0].registers, 8U);
    EXPECT_GE(allocation.kernels[0].max_live, 14U);
    EXPECT_THAT(allocation.kernels[0].spilled, testing::Contains("%v0"));

    Ints out{1, 2};
    const RunResult result = Module::from_text(allocation.module.text()).run("k", 1, 2, out);
    EXPECT_THAT(out, ElementsAre(12, 24));
    // At least four of the twelve values are in memory, in each of two threads.
    EXPECT_GE(result.spill_store_bytes, 4U * 4 * 2);
    EXPECT_GE(result.spill_load_bytes, 4U * 4 * 2);
  }
  EXPECT_EQ(error_of([] { std::ignore = crowded().allocate({.max_registers = 1}); }).kind(), "register-cap");
}

TEST(Allocating, SuitsTheLaunchesGiven) {
  const AllocateOptions to_shared{.max_registers = 8, .spill_to = SpillSpace::shared};
  EXPECT_THAT(crowded().allocate(to_shared, {{.block = 64}}).module.text(),
              AllOf(HasSubstr("st.shared"), HasSubstr(".maxntid 64")));
  // 65,536 registers over 1,024 threads.
  EXPECT_THAT(crowded().allocate({.max_registers = 100}, {{.block = 1024}}).module.warnings(),
              ElementsAre(HasSubstr("is 64, not 100")));
}

TEST(Allocating, AFaultIsAtTheLineBeforeAllocation) {
  const Module allocated = kernel_on_words("\nst.global.u32 [%rd1], 1;").allocate().module;
  const Error error = error_of([&] { allocated.run("k", 1, 2, Ints(1)); });
  EXPECT_EQ(error.file(), "k.ptx");
  EXPECT_EQ(error.line(), 9U);
}

TEST(Observing, GivesEachPhysicalAccessReadsFirst) {
  const Module module = Module::from_text(
      ".version 8.0\n.target sm_80\n.address_size 64\n"
      ".entry k() { .reg .b32 %R<4>; .reg .b64 %RD<4>; .reg .pred %P<1>;\n"
      "$ptxemu_allocated_4: mov.u32 %R1, %tid.x;\n"
      "setp.eq.u32 %P0, %R1, 33;\n"
      "@%P0 mul.wide.u32 %RD2, %R1, %R1;\n}");
  std::vector<std::string> rows;
  const auto note = [&](const RegisterAccess& access) {
    if (access.launch != 1 || access.block != 1 || access.line != 7) return;
    EXPECT_EQ(std::tuple(access.sm, access.warp, access.step, access.mask), std::tuple(1U, 1U, 2U, 2U));
    EXPECT_EQ(access.opcode, "mul.wide.u32");
    EXPECT_FALSE(access.is_spill);
    rows.push_back((access.is_write ? "W" : "R") + std::to_string(access.number) + " in " +
                   std::to_string(access.bank));
  };
  const Launch launch{.grid = 2, .block = 64};
  module.run({launch, launch}, {.on_register_access = note});
  EXPECT_THAT(rows, ElementsAre("R1 in 1", "W2 in 0", "W3 in 1"));
}

TEST(Observing, NamesTheValuesThatSpillCodeMoves) {
  std::vector<std::string> reloaded;
  const auto note = [&](const RegisterAccess& access) {
    if (access.is_spill && access.is_write) reloaded.emplace_back(access.virtual_register);
  };
  crowded().allocate({.max_registers = 8}).module.run({{.arguments = {Ints(1)}}}, {.on_register_access = note});
  EXPECT_THAT(reloaded, testing::Contains("%v0"));
}

TEST(Observing, NeedsAnAllocatedModuleAndPassesOnWhatTheCallbackThrows) {
  const Launch launch{.arguments = {Ints(1)}};
  const RunOptions options{.on_register_access = [](const RegisterAccess&) { throw std::domain_error("enough"); }};
  EXPECT_THAT(error_of([&] { crowded().run({launch}, options); }).hint(), HasSubstr("allocate()"));
  EXPECT_THROW(crowded().allocate().module.run({launch}, options), std::domain_error);
}

}  // namespace
}  // namespace ptxemu::test
