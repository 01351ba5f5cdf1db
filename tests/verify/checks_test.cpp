// The checks that judge a rewrite whose first results agree. tests/corpus/verdicts has whole kernels.
#include <string>

#include "jobs/verify.h"
#include "tests/jobs/jobs.h"

namespace ptxemu::verify {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using workload::Status;

class Checks : public jobs::JobTest {
 protected:
  // `step` changes %r1, which is the thread's float, and may use %r2 and on.
  static std::string on_floats(const std::string& step) {
    return "ld.global.b32 %r1, [%d0];\n" + step + "\nst.global.b32 [%d0], %r1;";
  }

  Status status(const std::string& before, const std::string& after, const std::string& buffer = "out=f32[64]:random") {
    options.against = scratch.write("other.ptx", module_with(after));
    failure = jobs::verify(workload_for(module_with(before), 64, {buffer}), options, warnings).failure;
    return failure ? failure->status : Status::ok;
  }
  std::string message() const { return failure.value().diagnostic.message; }

  jobs::VerifyOptions options;
  std::optional<workload::Failure> failure;
  const std::string loose = on_floats("mul.f32 %r2, %r1, %r1; sub.f32 %r1, 0.3, %r2;");
  const std::string apart = on_floats("mul.rn.f32 %r2, %r1, %r1; sub.rn.f32 %r1, 0.3, %r2;");
  const std::string fused = on_floats("neg.f32 %r2, %r1; fma.rn.f32 %r1, %r2, %r1, 0.3;");
};

TEST_F(Checks, AnOriginalThatMayBeFusedAllowsBothRoundings) {
  EXPECT_EQ(status(loose, apart), Status::ok);
  EXPECT_THAT(warnings, ElementsAre());
  EXPECT_EQ(status(loose, fused), Status::ok);
  EXPECT_THAT(warnings, ElementsAre(Field(&support::Diagnostic::message, HasSubstr("fused"))));
}

TEST_F(Checks, ARewriteThatMayBeFusedMatchesNeitherRoundingForSure) {
  for (const std::string& exact : {apart, fused}) {
    EXPECT_EQ(status(exact, loose), Status::inconclusive);
    EXPECT_THAT(message(), HasSubstr("fusion"));
  }
  options.criteria.tolerances.floats = {.absolute = 1e-6};
  EXPECT_EQ(status(apart, loose), Status::ok);
}

TEST_F(Checks, FusionDoesNotExcuseAWrongResult) {
  EXPECT_EQ(status(apart, fused), Status::mismatch);
  EXPECT_THAT(message(), HasSubstr("the likely cause is the fusion"));
  EXPECT_EQ(status(loose, on_floats("neg.f32 %r2, %r1; fma.rn.f32 %r1, %r2, %r1, 0.31;")), Status::mismatch);
}

TEST_F(Checks, AProductIsFusedThroughCopiesAndAfterItsFactorsChange) {
  const std::string copied =
      on_floats("mul.f32 %r2, %r1, %r1; mov.b32 %r1, 0; neg.f32 %r3, %r2; mov.b32 %r2, %r3; add.f32 %r1, %r2, 0.3;");
  EXPECT_EQ(status(copied, fused), Status::ok);
}

TEST_F(Checks, AnApproximationIsEqualOnlyToItselfUnlessAToleranceCoversItsError) {
  const std::string approximate = on_floats("rcp.approx.f32 %r1, %r1;");
  EXPECT_EQ(status(approximate, approximate), Status::ok);
  EXPECT_NE(status(on_floats("rcp.rn.f32 %r1, %r1;"), approximate), Status::ok);
  options.criteria.tolerances.floats = {.relative = 1e-6};
  EXPECT_EQ(status(on_floats("rcp.rn.f32 %r1, %r1;"), approximate), Status::ok);
}

TEST_F(Checks, AFindingInTheOriginalIsAWarningUnlessTheSanitizerIsAskedFor) {
  const std::string same_value = "ld.param.u64 %d1, [out]; st.global.u32 [%d1], 5;\nst.global.u32 [%d0], 5;";
  EXPECT_EQ(status(same_value, same_value), Status::ok);
  EXPECT_THAT(warnings, ElementsAre(Field(&support::Diagnostic::kind, support::ErrorKind::race)));
  EXPECT_EQ(status("st.global.u32 [%d0], 5;", same_value), Status::mismatch);
  options.run.sanitize = true;
  EXPECT_EQ(status(same_value, same_value), Status::fault);
}

TEST_F(Checks, ASkippedCheckIsLeftOut) {
  options.criteria.skipped = {Check::sanitizer, Check::rounding, Check::evidence};
  EXPECT_EQ(status("st.global.u32 [%d0], 5;", "bar.warp.sync 1; st.global.u32 [%d0], 5;"), Status::ok);
  EXPECT_EQ(status(apart, loose), Status::ok);
  EXPECT_EQ(status("", ""), Status::ok);
}

TEST_F(Checks, WritingWhatIsThereAlreadyIsEvidenceOnlyIfOtherDataWouldChange) {
  EXPECT_EQ(status("", ""), Status::inconclusive);
  EXPECT_THAT(message(), HasSubstr("nothing was written"));
  const std::string clear = "st.global.u32 [%d0], 0;";
  EXPECT_EQ(status(clear, clear, "out=u32[64]"), Status::ok);
  EXPECT_EQ(status(clear, "", "out=u32[64]"), Status::mismatch);
}

TEST_F(Checks, CodeThatNeverRanIsAcceptedOnlyIfTheOriginalHasItToo) {
  const auto with_rare = [](const std::string& step) {
    return on_floats("setp.lt.f32 %p, %r1, 2.0; @%p bra USUAL;\n" + step + "\nUSUAL: neg.f32 %r1, %r1;");
  };
  EXPECT_EQ(status(with_rare("add.f32 %r1, %r1, 3.0;"), with_rare("mov.f32 %r5, 3.0; add.f32 %r1, %r5, %r1;")),
            Status::ok);
  EXPECT_EQ(status(with_rare("add.f32 %r1, %r1, 3.0;"), with_rare("add.f32 %r5, 3.0, %r1; mov.b32 %r1, %r5;")),
            Status::ok);
  EXPECT_EQ(status(with_rare("add.f32 %r1, %r1, 3.0;"), with_rare("add.f32 %r1, %r1, 4.0;")), Status::inconclusive);
  EXPECT_EQ(status(with_rare(""), with_rare("neg.f32 %r1, %r1;")), Status::inconclusive);
}

TEST_F(Checks, EachHalfOfAPackedWordHasTheToleranceByItself) {
  const auto packing = [](const std::string& low, const std::string& high) {
    return on_floats("add.f32 %r2, %r1, " + low + "; add.f32 %r3, %r1, " + high + "; cvt.rn.f16x2.f32 %r1, %r3, %r2;");
  };
  options.criteria.tolerances.floats = {.relative = 0.01};
  EXPECT_EQ(status(packing("1.0", "2.0"), packing("1.004", "2.004")), Status::ok);
  EXPECT_EQ(status(packing("1.0", "2.0"), packing("1.1", "2.0")), Status::mismatch);
}

TEST_F(Checks, AFloatsToleranceDoesNotCoverIntegersThatAreMovedAsFloats) {
  options.criteria.tolerances.floats = {.absolute = 1e-6};
  const std::string copy = "ld.global.f32 %r1, [%d0]; mov.f32 %r2, %r1; st.global.f32 [%d0+256], %r2;";
  EXPECT_EQ(status(copy, "ld.global.f32 %r1, [%d0+4]; st.global.f32 [%d0+256], %r1;", "out=s32[128]:iota"),
            Status::mismatch);
  // Even lanes hold a float in the register, and odd lanes an integer.
  const auto alternating = [](const std::string& real, const std::string& integer) {
    return "and.b32 %r1, %r0, 1; setp.eq.u32 %p, %r1, 0; cvt.rn.f32.u32 %r2, %r0;\n@!%p add.u32 %r1, %r0, " + integer +
           "; @%p mul.rn.f32 %r1, %r2, " + real + "; st.global.b32 [%d0], %r1;";
  };
  EXPECT_EQ(status(alternating("1e-9", "1"), alternating("2e-9", "1"), "out=u32[64]"), Status::ok);
  EXPECT_EQ(status(alternating("1e-9", "1"), alternating("1e-9", "2"), "out=u32[64]"), Status::mismatch);
}

TEST_F(Checks, AProductThatTheOriginalMayFuseDoesNotExcuseAnotherThatItMayNot) {
  const std::string other =
      "ld.global.b32 %r4, [%d0+256]; mul.f32 %r5, %r4, %r4; add.f32 %r4, %r5, 0.3; st.global.b32 [%d0+256], %r4;";
  const std::string unrun = "ret; mul.rn.f32 %r4, %r4, %r4; sub.rn.f32 %r4, %r4, %r4;";
  EXPECT_EQ(status(other + apart + unrun, other + loose + unrun + unrun, "out=f32[128]:random"), Status::inconclusive);
  EXPECT_THAT(message(), HasSubstr("fusion"));
}

TEST_F(Checks, NeitherAFindingNorFloatAtomicsInTheOriginalHideANeedForZeros) {
  const std::string race = "ld.param.u64 %d1, [out]; st.global.u32 [%d1+256], 5;";
  EXPECT_EQ(status(race + "st.global.u32 [%d0], %r0;", race + "red.global.add.u32 [%d0], %r0;", "out=u32[65]"),
            Status::mismatch);
  const std::string first = "ld.param.u64 %d1, [out]; setp.eq.u32 %p, %r0, 0;";
  EXPECT_EQ(status(first + "red.global.add.f32 [%d1], 1.0;", first + "@%p st.global.f32 [%d1], 64.0;", "out=f32[1]"),
            Status::mismatch);
  EXPECT_THAT(message(), HasSubstr("zeroed-outputs"));
}

TEST_F(Checks, CodeThatNeverRanIsToldByItsConstantsAndSpecialRegisters) {
  const auto with_rare = [](const std::string& step) {
    return "mov.u32 %r1, 3; setp.lt.u32 %p, %r0, 99; @%p bra USUAL;\n" + step + "\nUSUAL: st.global.u32 [%d0], %r1;";
  };
  EXPECT_EQ(status(with_rare("mov.u32 %r1, 7;"), with_rare("mov.u32 %r1, 8;")), Status::inconclusive);
  EXPECT_EQ(status(with_rare("mov.u32 %r2, %tid.y; add.u32 %r1, %r1, %r2;"),
                   with_rare("mov.u32 %r2, %ntid.y; add.u32 %r1, %r1, %r2;")),
            Status::inconclusive);
}

TEST_F(Checks, AnOwnLaunchFileMayRepeatABufferButNotChangeIt) {
  const workload::Workload workload = workload_for(module_with("st.global.u32 [%d0], 5;"), 4, {"out=u32[4]"});
  const auto with_buffer = [&](const std::string& data) {
    options.against =
        scratch.write("own.json", R"({"module": "k.ptx", "buffers": {"out": )" + data +
                                      R"(}, "launches": [{"kernel": "k", "block": 4, "args": ["out"]}]})");
    return jobs::verify(workload, options, warnings).failure;
  };
  EXPECT_FALSE(with_buffer(R"({"type": "u32", "values": [0, 0, 0, 0]})"));
  EXPECT_THROW(with_buffer(R"({"type": "u32", "count": 4, "fill": 5})"), support::Error);
}

}  // namespace
}  // namespace ptxemu::verify
