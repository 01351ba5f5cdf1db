#include <gmock/gmock.h>

#include <string>
#include <tuple>
#include <vector>

#include "tests/api/modules.h"

namespace ptxemu::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

Module adding(const std::string& constant) {
  return kernel_on_words("ld.global.f32 %f0, [%rd1]; add.f32 %f0, %f0, " + constant + ";\nst.global.f32 [%rd1], %f0;");
}

TEST(Verifying, AgreesWithAnAllocationAndChangesNoBuffer) {
  std::vector<float> values{1, 2};
  const Verdict verdict = adding("1.0").verify(
      {.max_registers = 100},
      {{.block = 2, .arguments = {values}}, {.block = 1024, .arguments = {std::vector<float>(1024)}}});
  EXPECT_TRUE(verdict.ok());
  EXPECT_EQ(verdict.reason, "");
  EXPECT_EQ(verdict.coverage, 1);
  EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("is 64, not 100")));
  EXPECT_THAT(values, ElementsAre(1, 2));
}

TEST(Verifying, ARewriteMayHaveItsOwnLaunchesAndScratchBuffers) {
  std::vector<float> values{1, 2, 3, 4};
  std::vector<float> scratch{9};
  const auto verdict_with = [&](std::uint32_t blocks) {
    const std::vector<Launch> own{{.arguments = {scratch}}, {.grid = blocks, .arguments = {values}}};
    return adding("1.0").verify(adding("1.0"), {{.block = 4, .arguments = {values}}}, {.rewrite_launches = own});
  };
  EXPECT_TRUE(verdict_with(4).ok());
  EXPECT_THAT(verdict_with(3).reason, HasSubstr("arg0[3] is 5 "));
}

TEST(Verifying, APromiseOrASkippedCheckAcceptsWhatHangsOnIt) {
  const Module stores = kernel_on_words("st.global.u32 [%rd1], 7;");
  const Module adds = kernel_on_words("red.global.add.u32 [%rd1], 7;");
  const Launch launch{.block = 2, .arguments = {std::vector<int>(2)}};
  EXPECT_THAT(stores.verify(adds, {launch}).reason, HasSubstr("--assume zeroed-outputs"));
  EXPECT_TRUE(stores.verify(adds, {launch}, {.assume = {.zeroed_outputs = true}}).ok());
  EXPECT_TRUE(stores.verify(adds, {launch}, {.skip = {.evidence = true}}).ok());
  EXPECT_FALSE(stores.verify_auto(adds, {.skip = {.edges = true}}).ok());
  EXPECT_TRUE(stores.verify_auto(adds, {.assume = {.zeroed_outputs = true}, .skip = {.edges = true}}).ok());
}

TEST(Verifying, IntegersGetAToleranceOnlyByTheirBuffersName) {
  const Module seven = kernel_on_words("st.global.u32 [%rd1], 7;");
  const Module eight = kernel_on_words("st.global.u32 [%rd1], 8;");
  const Launch launch{.arguments = {std::vector<int>(1)}};
  const Tolerance one{.absolute = 1};
  EXPECT_EQ(seven.verify(eight, {launch}, {.tolerance = one}).status, Status::mismatch);
  EXPECT_TRUE(seven.verify(eight, {launch}, {.buffer_tolerances = {{"arg0", one}}}).ok());
  EXPECT_EQ(error_of([&] { seven.verify(eight, {launch}, {.buffer_tolerances = {{"arg1", one}}}).ok(); }).kind(),
            "usage");
}

TEST(Verifying, NamesTheElementThatDiffersAndItsStore) {
  const Launch launch{.block = 2, .arguments = {std::vector<float>{1e30F, 2}}};
  const Verdict verdict = adding("1.0").verify(adding("1.5"), {launch});
  EXPECT_EQ(verdict.status, Status::mismatch);
  EXPECT_THAT(verdict.reason,
              AllOf(HasSubstr("arg0[1] is 3 "), HasSubstr("but 3.5 "), HasSubstr("k.ptx:9: st.global")));

  const auto within = [&](double absolute) {
    return adding("1.0").verify(adding("1.5"), {launch}, {.tolerance = Tolerance{.absolute = absolute}}).ok();
  };
  EXPECT_TRUE(within(0.5));
  EXPECT_FALSE(within(0.4));
  EXPECT_EQ(error_of([&] { within(-1); }).kind(), "usage");
}

TEST(Verifying, AFaultOfTheRewriteIsAMismatchAndOneOfTheOriginalIsThrown) {
  const Launch launch{.arguments = {std::vector<float>(1)}};
  const Module traps = kernel_on_words("trap;");
  EXPECT_EQ(adding("1.0").verify(traps, {launch}).status, Status::mismatch);
  EXPECT_EQ(error_of([&] { std::ignore = traps.verify(traps, {launch}); }).kind(), "trap");
  EXPECT_EQ(error_of([&] { std::ignore = traps.verify(traps, {}); }).kind(), "usage");
}

TEST(Verifying, IsInconclusiveIfTheOriginalStoresGarbage) {
  const Module careless = kernel_on_words("neg.s32 %r6, %r7; st.global.u32 [%rd1], %r6;");
  const Launch launch{.arguments = {std::vector<int>(1)}};
  EXPECT_EQ(careless.verify(adding("1.0"), {launch}).status, Status::inconclusive);
  EXPECT_EQ(error_of([&] { std::ignore = careless.verify(careless, {launch}, {.sanitize = true}); }).kind(),
            "uninitialized");
}

TEST(Verifying, SeesALostBarrierEvenInAModuleThatItAllocated) {
  const auto exchanging = [](const std::string& barrier) {
    return kernel_on_words("st.global.u32 [%rd1], 1; " + barrier +
                           "xor.b32 %r1, %r0, 32; mad.wide.u32 %rd2, %r1, 4, %rd0; ld.global.u32 %r2, [%rd2];"
                           "st.global.u32 [%rd1+256], %r2;");
  };
  const Launch launch{.block = 64, .arguments = {std::vector<int>(128)}};
  EXPECT_EQ(exchanging("bar.sync 0;").verify(exchanging("").allocate().module, {launch}).status, Status::mismatch);
}

TEST(Verifying, GivesBothSidesTheVariables) {
  const auto storing = [](const std::string& value) {
    return kernel_on_words("ld.const.u32 %r1, [c]; st.global.u32 [%rd1], " + value + ";", ".const .u32 c;");
  };
  const Launch launch{.arguments = {std::vector<int>(1)}};
  EXPECT_TRUE(storing("%r1").verify(storing("7"), {launch}, {.variables = {{"c", 7}}}).ok());
  EXPECT_FALSE(storing("%r1").verify(storing("7"), {launch}, {.variables = {{"c", 8}}}).ok());
}

TEST(VerifyingOnGeneratedLaunches, JudgesAnAllocationAndARewrite) {
  const Verdict sound = saxpy().verify_auto({.max_registers = 6});
  EXPECT_TRUE(sound.ok()) << sound.reason;
  EXPECT_EQ(sound.coverage, 1);
  EXPECT_EQ(error_of([] { std::ignore = saxpy().verify_auto({.max_registers = 1}); }).kind(), "register-cap");

  const Verdict broken = adding("1.0").verify_auto(adding("1.5"), {.grid = 3, .block = 5});
  EXPECT_EQ(broken.status, Status::mismatch);
  EXPECT_THAT(broken.reason, AllOf(testing::StartsWith("k: "), HasSubstr("the grid 3,1,1, the block 5,1,1")));
  EXPECT_TRUE(adding("1.0").verify_auto(adding("1.5"), {.tolerance = Tolerance{.relative = 1, .absolute = 1}}).ok());
}

TEST(VerifyingOnGeneratedLaunches, IsNeverOkWithoutEvidence) {
  const Module module = saxpy();
  const Verdict idle = module.verify_auto(module, {.pins = {"0=0"}});
  EXPECT_EQ(idle.status, Status::inconclusive);
  EXPECT_LT(idle.coverage, 1);

  const Module empty = Module::from_text(".version 8.0\n.target sm_80\n.address_size 64\n");
  const Verdict nothing = empty.verify_auto(empty);
  EXPECT_EQ(nothing.status, Status::inconclusive);
  EXPECT_THAT(nothing.reason, HasSubstr("no kernel"));
  EXPECT_EQ(nothing.coverage, 0);

  EXPECT_EQ(module.verify_auto(adding("1.0")).status, Status::inconclusive);
  EXPECT_EQ(error_of([&] { std::ignore = module.verify_auto(module, {.min_coverage = 50}); }).kind(), "usage");
  EXPECT_EQ(error_of([&] { std::ignore = module.verify_auto(module, {.kernel = "saxpi"}); }).hint(),
            "did you mean 'saxpy'?");
}

}  // namespace
}  // namespace ptxemu::test
