// What verify --auto generates, the verdicts that it reaches, and the launch files that init writes.
#include "jobs/verify_auto.h"
#include "isa/validation/validator.h"
#include "jobs/init.h"
#include "tests/jobs/jobs.h"
#include "verify/inputs/uses.h"
#include "workload/launch_file.h"

namespace ptxemu::verify {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

const std::string header = ".version 8.0\n.target sm_80\n.address_size 64\n";

// `body` finds the thread's index in the grid in %r0, `n` in %r1, and its words of `in` and `out` at %d0 and %d1.
std::string kernel(const std::string& body, const std::string& name = "k", const std::string& tuning = "") {
  return ".entry " + name + "(.param .u64 in, .param .u64 out, .param .u32 n) " + tuning + R"( {
    .reg .b32 %r<16>; .reg .f32 %f<4>; .reg .b64 %d<8>; .reg .pred %p;
    mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x; mad.lo.u32 %r0, %r0, %r1, %r2;
    ld.param.u32 %r1, [n]; ld.param.u64 %d0, [in]; ld.param.u64 %d1, [out];
    mad.wide.u32 %d0, %r0, 4, %d0; mad.wide.u32 %d1, %r0, 4, %d1;
)" + body +
         "\nret;\n}\n";
}

std::string with_float(const std::string& step) {
  return "ld.global.f32 %f0, [%d0];\n" + step + "\nst.global.f32 [%d1], %f0;";
}

std::string with_integer(const std::string& step) {
  return "ld.global.u32 %r3, [%d0];\n" + step + "\nst.global.u32 [%d1], %r3;";
}

isa::Module module_of(const std::string& text) { return isa::load({.file = "k.ptx", .text = text}); }

class Auto : public jobs::JobTest {
 protected:
  jobs::AutoResult modules(const std::string& before, const std::string& after) {
    return jobs::verify_auto(module_of(before), module_of(after), options, warnings);
  }
  KernelVerdict bodies(const std::string& before, const std::string& after, const std::string& globals = "") {
    return modules(header + globals + kernel(before), header + globals + kernel(after)).kernels.at(0);
  }

  jobs::AutoOptions options{.search = {.trials = 40}};
};

TEST_F(Auto, UnderAToleranceLargeFloatsShowGrossErrors) {
  options.search.trials.reset();
  options.verify.criteria.tolerances.floats = {.relative = 1e-5};
  EXPECT_EQ(bodies(with_float("min.f32 %f0, %f0, 6.0;"), with_float("min.f32 %f0, %f0, 60.0;")).status(),
            workload::Status::mismatch);
  EXPECT_EQ(
      bodies(with_float("sin.approx.f32 %f0, %f0;"), with_float("sub.rn.f32 %f0, %f0, 0.0; sin.approx.f32 %f0, %f0;"))
          .status(),
      workload::Status::ok);
}

TEST_F(Auto, UnderAToleranceAPathForInfinitiesIsCoveredIfTheSidesAgreeOnIt) {
  options.search.trials.reset();
  options.verify.criteria.tolerances.floats = {.relative = 1e-5};
  const auto with_rare = [](const std::string& step) { return with_float("testp.infinite.f32 %p, %f0; @%p " + step); };
  EXPECT_EQ(bodies(with_float(""), with_rare("add.f32 %f0, %f0, %f0;")).status(), workload::Status::ok);
  EXPECT_EQ(bodies(with_float(""), with_rare("neg.f32 %f0, %f0;")).status(), workload::Status::mismatch);
}

TEST_F(Auto, UnderAToleranceADifferenceAtInfinitiesNeedsAPromise) {
  options.search.trials.reset();
  options.verify.criteria.tolerances.floats = {.relative = 1e-5};
  // x * 0 + x is x, except that it is NaN for an infinity.
  const std::string rewrite = with_float("fma.rn.f32 %f0, %f0, 0.0, %f0;");
  const KernelVerdict verdict = bodies(with_float(""), rewrite);
  ASSERT_EQ(verdict.status(), workload::Status::mismatch);
  EXPECT_THAT(verdict.failure->diagnostic.message, HasSubstr("--assume finite"));
  options.verify.criteria.promises = {Promise::finite};
  EXPECT_EQ(bodies(with_float(""), rewrite).status(), workload::Status::ok);
}

TEST_F(Auto, UnderAToleranceCancellationShows) {
  options.search.trials.reset();
  options.verify.criteria.tolerances.floats = {.relative = 1e-3, .absolute = 1e-3};
  const auto with_pair = [](const std::string& step) { return with_float("ld.global.f32 %f1, [%d0+4];" + step); };
  // (a - b)^2 against a^2 - 2ab + b^2, each divided by the first plus 1/1024.
  const std::string square = "sub.rn.f32 %f2, %f0, %f1; mul.rn.f32 %f2, %f2, %f2;";
  const std::string scaled = "add.rn.f32 %f2, %f2, 0.0009765625; div.rn.f32 %f0, %f3, %f2;";
  const std::string expanded =
      "mul.rn.f32 %f3, %f0, %f0; fma.rn.f32 %f3, %f1, %f1, %f3; mul.rn.f32 %f0, %f0, -2.0;"
      "fma.rn.f32 %f3, %f0, %f1, %f3;";
  options.verify.criteria.promises = {Promise::finite};
  const KernelVerdict verdict =
      bodies(with_pair(square + "mov.f32 %f3, %f2;" + scaled), with_pair(square + expanded + scaled));
  EXPECT_EQ(verdict.status(), workload::Status::mismatch);
}

TEST_F(Auto, UnderAToleranceALongSumShowsANarrowAccumulator) {
  options.search.trials.reset();
  options.verify.criteria.tolerances.floats = {.relative = 1e-2, .absolute = 1e-2};
  options.verify.criteria.promises = {Promise::finite, Promise::small};
  const auto mean = [](const std::string& rounding) {
    return "{ .reg .b16 %h; mov.f32 %f0, 0.0; mov.u32 %r3, 0;"
           "loop: ld.global.b16 %h, [%d0]; cvt.f32.f16 %f1, %h; add.rn.f32 %f0, %f0, %f1;" +
           rounding +
           "add.u64 %d0, %d0, 2; add.u32 %r3, %r3, 1; setp.lt.s32 %p, %r3, %r1; @%p bra loop;"
           "cvt.rn.f32.u32 %f1, %r3; div.rn.f32 %f0, %f0, %f1; st.global.f32 [%d1], %f0; }";
  };
  EXPECT_EQ(bodies(mean(""), mean("cvt.rn.f16.f32 %h, %f0; cvt.f32.f16 %f0, %h;")).status(),
            workload::Status::mismatch);
}

TEST_F(Auto, AToleranceForNoBufferGetsAWarning) {
  options.verify.criteria.tolerances.named = {{"arg1", {.absolute = 1}}, {"result", {.absolute = 1}}};
  bodies(with_float(""), with_float(""));
  EXPECT_THAT(warnings, ElementsAre(Field(&support::Diagnostic::message, HasSubstr("'result'"))));
}

TEST(Uses, PointersAreToldFromScalarsByWhatIsDoneWithThem) {
  const isa::Module module = module_of(header + R"(
    .func touch(.param .b64 p) { .reg .b64 %d; ld.param.b64 %d, [p]; st.u32 [%d], 1; }
    .entry k(.param .u64 stride, .param .align 8 .b8 s[24], .param .b32 x) {
      .reg .b64 %d<6>; .reg .b32 %r<2>; .reg .pred %p; .local .u64 home;
      ld.param.u64 %d0, [stride]; ld.param.u64 %d1, [s+8]; cvta.to.global.u64 %d1, %d1;
      add.u64 %d2, %d0, %d1; ld.global.u64 %d3, [%d2]; ld.param.b32 %r0, [x]; add.f32 %r0, %r0, %r0;
      st.global.b32 [%d3], %r0;
      ld.param.u32 %r1, [s]; setp.eq.u32 %p, %r1, 77;
      ld.param.u64 %d4, [s+16]; st.local.u64 [home], %d4; ld.local.u64 %d5, [home];
      { .param .b64 a; st.param.b64 [a], %d5; @%p call touch, (a); }
    })");
  const KernelUses uses = uses_of(module, *module.find_function("k"));
  const auto kinds_in = [&](std::size_t parameter) {
    std::vector<InferredUse::Kind> kinds;
    for (const auto& field : uses.parameters[parameter].fields) kinds.push_back(field.use.kind);
    return kinds;
  };
  EXPECT_THAT(kinds_in(0), ElementsAre(InferredUse::Kind::index));
  EXPECT_THAT(kinds_in(1),
              ElementsAre(InferredUse::Kind::integer, InferredUse::Kind::pointer, InferredUse::Kind::pointer));
  EXPECT_THAT(kinds_in(2), ElementsAre(InferredUse::Kind::real));
  EXPECT_THAT(uses.parameters[1].fields[0].use.landmarks, ElementsAre(77));
  EXPECT_EQ(uses.loads.at(&module.functions[1].body[4]).at(0).kind, InferredUse::Kind::pointer);
}

TEST_F(Auto, ASoundAllocationOfTheBundledExamplePassesAndIsCovered) {
  options.verify.run.allocation.cap = 24;
  const jobs::AutoResult result = jobs::verify_auto(PTXEMU_SOURCE_DIR "/examples/blur/blur.ptx", options, warnings);
  EXPECT_FALSE(result.failure) << result.failure->diagnostic.message;
  EXPECT_GT(result.kernels.at(0).before.share(), 0.9);
}

TEST_F(Auto, BothSidesSeeTheSameMemoryWhateverTheyReadItAsAndInWhateverOrder) {
  const std::string bytewise = R"(ld.global.u16 %r4, [%d0+2]; ld.global.u8 %r5, [%d0+1]; ld.global.u8 %r6, [%d0];
    shl.b32 %r4, %r4, 16; mad.lo.u32 %r4, %r5, 256, %r4; or.b32 %r4, %r4, %r6; add.f32 %r4, %r4, %r4;
    st.global.u32 [%d1], %r4;)";
  EXPECT_EQ(bodies(with_float("add.f32 %f0, %f0, %f0;"), bytewise).status(), workload::Status::ok);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Auto, SomeTrialsHaveNegativeZerosInfinitiesAndNans) {
  EXPECT_EQ(bodies(with_float("add.f32 %f0, %f0, 0f00000000;"), with_float("add.f32 %f0, %f0, 0f80000000;")).status(),
            workload::Status::mismatch);
  for (const std::string kind : {"infinite", "notanumber"}) {
    const std::string replace = "testp." + kind + ".f32 %p, %f0; @%p mov.f32 %f0, 1.0;";
    EXPECT_EQ(bodies(with_float(""), with_float(replace)).status(), workload::Status::mismatch) << kind;
  }
}

TEST_F(Auto, SomeTrialsHaveOnlyMultiplesOf16) {
  const std::string demanding =
      with_integer("or.b32 %r4, %r3, %r1; and.b32 %r4, %r4, 15; setp.ne.u32 %p, %r4, 0; @%p trap;");
  options.search.pins.block = {64};
  const KernelVerdict verdict = bodies(demanding, demanding);
  EXPECT_EQ(verdict.status(), workload::Status::ok);
  EXPECT_GT(verdict.dropped, 0U);
}

TEST_F(Auto, SomeTrialsHaveTiesInRounding) {
  EXPECT_EQ(bodies(with_float("cvt.rni.f32.f32 %f0, %f0;"),
                   with_float("cvt.rmi.f32.f32 %f1, %f0; sub.f32 %f2, %f0, %f1; cvt.rni.f32.f32 %f0, %f0;"
                              "setp.eq.f32 %p, %f2, 0f3f000000; @%p mov.f32 %f0, %f1;"))
                .status(),
            workload::Status::mismatch);
}

TEST_F(Auto, SomeTrialsHaveNegativeOffsets) {
  const auto offset_as = [](const std::string& type) {
    return "mad.wide." + type + " %d0, %r1, 4, %d0;" + with_integer("");
  };
  EXPECT_EQ(bodies(offset_as("s32"), offset_as("u32")).status(), workload::Status::mismatch);
}

TEST_F(Auto, AConstantThatAValueIsComparedWithIsTried) {
  const KernelVerdict verdict =
      bodies(with_integer("setp.eq.u32 %p, %r3, 123456; @%p mov.u32 %r3, 1;"), with_integer(""));
  ASSERT_EQ(verdict.status(), workload::Status::mismatch);
  EXPECT_EQ(verdict.failure->element->array, "arg1");
  EXPECT_EQ(verdict.failure->element->got, "123456");
}

TEST_F(Auto, VariablesThatAHostWouldSetAreGeneratedAndOthersKeepTheirValues) {
  const std::string globals = ".const .f32 scale; .global .u32 seven = 7;";
  EXPECT_EQ(bodies(with_float("ld.const.f32 %f0, [scale];"), with_float("mov.f32 %f0, 0.0;"), globals).status(),
            workload::Status::mismatch);
  EXPECT_EQ(bodies(with_integer("ld.global.u32 %r3, [seven];"), with_integer("mov.u32 %r3, 7;"), globals).status(),
            workload::Status::ok);
}

TEST_F(Auto, PointersInMemoryAndThoseOf32BitsLeadSomewhere) {
  const auto module = [](const std::string& value) {
    return R"(.version 1.4
      .target sm_13
      .entry k(.param .u32 rows) { .reg .u32 %r<4>; ld.param.u32 %r0, [rows]; ld.global.u32 %r1, [%r0];
        cvt.u32.u16 %r2, %tid.x; mad.lo.u32 %r1, %r2, 4, %r1; st.global.u32 [%r1], )" +
           value + "; }";
  };
  EXPECT_FALSE(modules(module("1"), module("1")).failure);
  EXPECT_EQ(modules(module("1"), module("2")).kernels[0].status(), workload::Status::mismatch);
}

TEST_F(Auto, ALostStoreShowsEvenOfAZero) {
  EXPECT_EQ(bodies("st.global.u32 [%d1], 0;", "").status(), workload::Status::mismatch);
}

TEST_F(Auto, ARaceThatAGeneratedLaunchCausesIsNoMismatch) {
  // With n = 1, neighbours' pairs overlap, and the order of a thread's two stores decides.
  const std::string place = "ld.param.u64 %d1, [out]; mul.lo.u32 %r3, %r0, %r1; mad.wide.u32 %d1, %r3, 4, %d1;";
  const std::string first = "st.global.u32 [%d1], 1;";
  const std::string second = "st.global.u32 [%d1+4], 2;";
  options.search.pins = {.block = isa::Dim3{32}, .arguments = {"2=1"}};
  EXPECT_EQ(bodies(place + first + second, place + second + first).status(), workload::Status::inconclusive);
  options.search.pins = {};
  EXPECT_EQ(bodies(place + first + second, place + second + first).status(), workload::Status::ok);
}

TEST_F(Auto, TheOrderOfAtomicsIsNoMismatch) {
  const std::string take = "ld.param.u64 %d0, [in]; @%p atom.global.add.u32 %r3, [%d0], 1;";
  const std::string parity = "and.b32 %r4, %r0, 1; setp.eq.u32 %p, %r4, ";
  const std::string store = "st.global.u32 [%d1], %r3;";
  const KernelVerdict verdict =
      bodies(parity + "0;" + take + parity + "1;" + take + store, parity + "1;" + take + parity + "0;" + take + store);
  EXPECT_EQ(verdict.status(), workload::Status::inconclusive);
}

TEST_F(Auto, TheOrderOfBlocksIsNoMismatch) {
  const auto append = [](const std::string& index) {
    return "setp.ne.u32 %p, %r2, 0; @%p ret; mov.u32 %r3, %ctaid.x;" + index + R"(
      ld.param.u64 %d0, [in]; ld.param.u64 %d1, [out]; atom.global.add.u32 %r4, [%d0], 1;
      mad.wide.u32 %d1, %r4, 4, %d1; st.global.u32 [%d1], %r3;)";
  };
  const KernelVerdict verdict =
      bodies(append(""), append("mov.u32 %r4, %nctaid.x; not.b32 %r3, %r3; add.u32 %r3, %r3, %r4;"));
  EXPECT_NE(verdict.status(), workload::Status::mismatch);
  EXPECT_GT(verdict.unjudged, 0U);
}

TEST_F(Auto, ARaceThatOnlyTheRewriteHasIsNotPassedThoughTheResultsAgree) {
  const std::string first_thread = "setp.ne.u32 %p, %r2, 0; @%p ret; ld.param.u64 %d1, [out];";
  const std::string atomic = first_thread + "red.global.add.u32 [%d1], 1;";
  const std::string racy = first_thread + "ld.global.u32 %r3, [%d1]; add.u32 %r3, %r3, 1; st.global.u32 [%d1], %r3;";
  const KernelVerdict verdict = bodies(atomic, racy);
  EXPECT_EQ(verdict.status(), workload::Status::mismatch);
  EXPECT_EQ(verdict.failure.value().diagnostic.kind, support::ErrorKind::race);
  EXPECT_EQ(bodies(racy, atomic).status(), workload::Status::ok);
  EXPECT_EQ(bodies(racy, racy).status(), workload::Status::ok);
}

TEST_F(Auto, ATrialAtAnEdgeCanBeReplayedByItsName) {
  options.search.trials.reset();
  const std::string saturating = with_integer("abs.s32 %r3, %r3; min.u32 %r3, %r3, 0x7fffffff;");
  const KernelVerdict found = bodies(saturating, with_integer("abs.s32 %r3, %r3;"));
  EXPECT_THAT(found.failing_trial.value().name, HasSubstr("-integers"));
  options.search.trial = trial_named(found.failing_trial->name);
  const KernelVerdict replayed = bodies(saturating, with_integer("abs.s32 %r3, %r3;"));
  EXPECT_EQ(replayed.trials, 1U);
  EXPECT_EQ(replayed.failure.value().diagnostic.message, found.failure.value().diagnostic.message);
  EXPECT_THROW(trial_named("3-nowhere1"), support::Error);
}

TEST_F(Auto, AKernelThatWasHardlyExercisedIsInconclusive) {
  EXPECT_THAT(bodies("", "").failure.value().diagnostic.message, HasSubstr("wrote global memory"));
  EXPECT_THAT(bodies("trap;", "").failure.value().diagnostic.message, HasSubstr("in every trial"));
  const std::string dead_end = "st.global.u32 [%d1], 1;\nret;\nst.global.u32 [%d1], 2;";
  options.search.min_coverage = 0.9;
  const KernelVerdict verdict = bodies(dead_end, dead_end);
  EXPECT_EQ(verdict.status(), workload::Status::inconclusive);
  EXPECT_THAT(verdict.before.missed, ElementsAre(LineRange{11, 12}));
}

TEST_F(Auto, AnEndlessOriginalIsDroppedAndAnEndlessRewriteIsAMismatch) {
  options.search.trials = 2;
  options.verify.run.max_instructions = 1000;
  const std::string endless = "again: add.u32 %r3, %r3, 1; bra again;";
  EXPECT_EQ(bodies(endless, "").dropped, 2U);
  EXPECT_EQ(bodies(with_integer(""), endless).failure.value().diagnostic.kind, support::ErrorKind::instruction_limit);
}

TEST_F(Auto, BlocksKeepToReqntidAndMaxntid) {
  for (const std::string tuning : {".reqntid 24, 2", ".maxntid 40"}) {
    const std::string module = header + kernel(with_integer(""), "k", tuning);
    const KernelVerdict verdict = modules(module, module).kernels.at(0);
    EXPECT_EQ(verdict.compared, 40U) << tuning;
  }
}

TEST_F(Auto, PinsHoldInEveryTrial) {
  const std::string differs_unless_9 = with_integer("mov.u32 %r3, %r1;");
  options.search.pins.arguments = {"auto", "auto", "9"};
  EXPECT_EQ(bodies(differs_unless_9, with_integer("mov.u32 %r3, 9;")).status(), workload::Status::ok);
  options.search.pins.arguments = {"n=9", "1=y=u32[8]"};
  options.search.pins.grid = {1};
  options.search.pins.block = {8};
  EXPECT_EQ(bodies(differs_unless_9, with_integer("mov.u32 %r3, 8;")).failure.value().element->array, "y");
  options.search.pins.arguments = {"3=1"};
  EXPECT_THROW(bodies("", ""), support::Error);
}

TEST_F(Auto, AKernelThatCannotRunDoesNotStopTheOthersAndAMismatchComesFirst) {
  const std::string stuck = header + ".extern .func elsewhere();" + kernel("call elsewhere;", "a");
  const jobs::AutoResult result = modules(stuck + kernel(with_integer(""), "b") + kernel(with_integer(""), "c"),
                                          stuck + kernel(with_integer(""), "b") + kernel("", "c"));
  ASSERT_EQ(result.kernels.size(), 3U);
  EXPECT_EQ(result.kernels[0].status(), workload::Status::inconclusive);
  EXPECT_EQ(result.kernels[1].status(), workload::Status::ok);
  EXPECT_EQ(result.failure.value().status, workload::Status::mismatch);
  EXPECT_THAT(result.failure->diagnostic.message, StartsWith("c: arg1[0] is "));
}

TEST_F(Auto, TheVerdictIsTheSameOnAnyNumberOfThreads) {
  const auto message_on = [&](std::uint32_t threads) {
    options.verify.run.threads = threads;
    return bodies(with_integer("setp.gt.u32 %p, %r1, 100; @%p mov.u32 %r3, 5;"), with_integer(""))
        .failure.value()
        .diagnostic.message;
  };
  EXPECT_EQ(message_on(1), message_on(4));
}

using Init = jobs::JobTest;

TEST_F(Init, WritesALaunchOfEachKernelThatRunsAsItIs) {
  const std::string in_struct = R"(.entry s(.param .align 8 .b8 p[16]) { .reg .b64 %d<2>; .reg .f32 %f;
    ld.param.u64 %d0, [p+8]; ld.global.u64 %d1, [%d0]; ld.param.f32 %f, [p]; st.global.f32 [%d1+4], %f; })";
  const support::Path module =
      scratch.write("k.ptx", header + kernel(with_float("ld.global.f32 %f0, [%d0+-4];")) + in_struct);
  const jobs::InitResult result = jobs::init(module, {.output = scratch.path("launch.json")}, warnings);
  EXPECT_THAT(warnings, IsEmpty());
  const workload::Workload workload = workload::read_launch_file(result.file);
  EXPECT_EQ(workload.launches.size(), 2U);
  EXPECT_EQ(workload.buffer_named("k0_arg1").data.type(), isa::Type::f32);
  EXPECT_FALSE(jobs::run(workload, {}, warnings).failure);
}

TEST_F(Init, GivesFloatsBothSignsUnlessThatMakesNans) {
  const auto launch_for = [&](const std::string& step) {
    jobs::init(scratch.write("k.ptx", header + kernel(with_float(step))),
               {.output = scratch.path("launch.json"), .replace = true}, warnings);
    return scratch.read("launch.json");
  };
  EXPECT_THAT(launch_for("abs.f32 %f0, %f0;"), HasSubstr(R"("fill": "signed")"));
  EXPECT_THAT(launch_for("sqrt.rn.f32 %f0, %f0;"), HasSubstr(R"("fill": "random")"));
}

TEST_F(Init, WarnsOfALaunchThatDoesNotRunButStillWritesIt) {
  jobs::init(scratch.write("k.ptx", header + kernel("trap;")), {.output = scratch.path("launch.json")}, warnings);
  EXPECT_THAT(warnings, ElementsAre(Field(&support::Diagnostic::kind, support::ErrorKind::trap)));
  EXPECT_EQ(workload::read_launch_file(scratch.path("launch.json")).launches.size(), 1U);
}

TEST_F(Init, ReplacesAFileOnlyWhenToldTo) {
  const support::Path module = scratch.write("k.ptx", header + kernel(with_float("")));
  const support::Path output = scratch.write("launch.json", "mine");
  EXPECT_THROW(jobs::init(module, {.output = output}, warnings), support::Error);
  EXPECT_EQ(scratch.read("launch.json"), "mine");
  jobs::init(module, {.output = output, .replace = true}, warnings);
  EXPECT_THAT(scratch.read("launch.json"), HasSubstr(R"("module": "k.ptx")"));
}

}  // namespace
}  // namespace ptxemu::verify
