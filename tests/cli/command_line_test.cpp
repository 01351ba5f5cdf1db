// The command line as users and scripts meet it.
#include "tests/cli/program.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::cli {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Help, TheProgramAndEachCommandShowAnExample) {
  EXPECT_THAT(ptxemu({"--help"}).out, HasSubstr("Example:\n  ptxemu verify "));
  for (const std::string command : {"run", "alloc", "verify", "trace", "sweep", "info", "init"}) {
    const Outcome help = ptxemu({command, "--help"});
    EXPECT_EQ(help.code, 0);
    EXPECT_THAT(help.out, ContainsRegex("Examples?:\n  ptxemu " + command + " examples/"));
  }
  EXPECT_THAT(ptxemu({"--version"}).out, ContainsRegex("^ptxemu [0-9]+\\.[0-9]+\\.[0-9]+\n$"));
}

TEST(Usage, AMisspeltCommandOrFlagGetsASuggestion) {
  EXPECT_EQ(ptxemu({"verfiy"}).err, "error: unknown command 'verfiy'\nhint: did you mean 'verify'?\n");
  EXPECT_EQ(ptxemu({"run", saxpy, "--maxregs=8"}).err,
            "error: 'run' has no flag '--maxregs'\nhint: did you mean '--maxreg'?\n");
}

TEST(Usage, AMistakeExitsWith2AndIsReportedInJsonToo) {
  const std::vector<std::pair<Words, std::string>> cases = {
      {{}, "no command"},
      {{"run"}, "no input file"},
      {{"run", saxpy, blur}, "unexpected"},
      {{"run", "absent.json"}, "cannot read 'absent.json'"},
      {{"run", saxpy, "--threads"}, "--threads"},
      {{"run", saxpy, "--threads", "0"}, "--threads takes a whole number from 1"},
      {{"run", saxpy, "--threads", "1", "--threads", "2"}, "--threads is given twice"},
      {{"run", saxpy, "--maxreg", "-4"}, "not '-4'"},
      {{"run", saxpy, "--maxreg", "axpy=8"}, "no kernel 'axpy'"},
      {{"run", saxpy, "--maxreg", "8", "--allocator", "best"}, "unknown allocator 'best'"},
      {{"run", saxpy, "--arch", "sm_1000"}, "sm_1000"},
      {{"run", saxpy, "--grid", "2"}, "--grid goes with a .ptx input"},
      {{"run", saxpy_ptx, "--block", "1,2,3,4"}, "at most three dimensions"},
      {{"verify", saxpy}, "nothing to compare with"},
      {{"verify", saxpy, "--maxreg", "8", "--against", saxpy_ptx}, "cannot go together"},
      {{"verify", saxpy, "--maxreg", "8", "--rtol", "nan"}, "--rtol takes a finite number"},
      {{"trace", saxpy}, "needs a file"},
      {{"trace", saxpy, "-o", "trace.txt"}, "cannot tell the trace's format"},
      {{"info", saxpy}, "takes a .ptx file"},
  };
  for (const auto& [words, message] : cases) {
    EXPECT_THAT(report_of(words, 2)["error"]["message"].get<std::string>(), HasSubstr(message));
  }
}

TEST(RunCommand, ALaunchMayBeGivenAsFlags) {
  const test::Scratch scratch;
  const Json report = report_of({"run", saxpy_ptx, "--grid", "2", "--block", "1x1", "--arg", "2", "--arg", "-2",
                                 "--arg", "x=f32[2]:1,2", "--arg", "y=f32[2]:6", "--save", scratch.path(".")});
  EXPECT_EQ(report["launches"][0]["kernel"], "saxpy");
  EXPECT_EQ(scratch.read("y.bin"), std::string("\0\0\x80\x40\0\0\0\x40", 8));  // 4 and 2
}

TEST(RunCommand, AFaultExitsWith3AndGivesItsKindFileAndLine) {
  const test::Scratch scratch;
  const std::string module = scratch.write("k.ptx", ".version 8.0\n.target sm_80\n.entry k() {\nL: bra L;\n}");
  const Json error = report_of({"run", module, "--max-instructions", "100"}, 3)["error"];
  EXPECT_EQ(error["kind"], "instruction-limit");
  EXPECT_EQ(error["file"], module);
  EXPECT_EQ(error["line"], 4);
}

TEST(RunCommand, PrintfGoesIntoTheJsonWhichStaysValidWhateverTheBytes) {
  const test::Scratch scratch;
  const std::string module = scratch.write("k.ptx", R"(.version 8.0
    .target sm_80
    .address_size 64
    .extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);
    .global .b8 text[4] = {104, 255, 10, 0};
    .entry k() { .reg .b64 %d; .param .b64 f; .param .b64 a; .param .b32 r;
      cvta.global.u64 %d, text; st.param.b64 [f], %d; st.param.b64 [a], 0; call (r), vprintf, (f, a); })");
  EXPECT_EQ(report_of({"run", module})["output"], "h\uFFFD\n");
  EXPECT_THAT(ptxemu({"run", module}).out, StartsWith("h\xff\n"));
  EXPECT_THAT(report_of({"run", module, "--kernel", "\xff"}, 2)["error"]["message"].get<std::string>(),
              HasSubstr("\uFFFD"));
}

TEST(Warnings, GoToStandardErrorAndIntoTheJsonEvenIfTheCommandThenFails) {
  const test::Scratch scratch;
  const Words words = {"run", scratch.write("k.ptx", ".entry k { exit; }"), "--kernel", "other"};
  EXPECT_THAT(ptxemu(words).err, HasSubstr("warning: "));
  EXPECT_FALSE(report_of(words, 2)["warnings"].empty());
}

TEST(AllocCommand, WritesAModuleThatRunsInPlaceOfTheOriginal) {
  const test::Scratch scratch;
  const std::string output = scratch.path("out.ptx");
  const Json kernel = report_of({"alloc", blur_ptx, "--maxreg", "blur=32", "-o", output})["kernels"][0];
  EXPECT_LE(kernel["registers"], 32);
  EXPECT_GT(kernel["max_live"], 42);  // the pixels that one step hands to the next
  EXPECT_THAT(kernel["spilled"][0]["register"].get<std::string>(), StartsWith("%r"));
  EXPECT_GT(report_of({"run", blur, "--module", output})["launches"][0]["local"]["spill_load_bytes"], 0);
}

TEST(AllocCommand, ACapThatIsTooSmallGivesTheLeastThatWorks) {
  const int least = report_of({"alloc", saxpy_ptx, "--maxreg", "1"}, 2)["error"]["least_maxreg"];
  report_of({"verify", saxpy, "--maxreg", std::to_string(least)});
  report_of({"verify", saxpy, "--maxreg", std::to_string(least - 1)}, 2);
}

TEST(VerifyCommand, PrintsATableWithSpillsApartFromTheProgramsOwnArrays) {
  const Outcome outcome = ptxemu({"verify", blur, "--maxreg", "32"});
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.out, StartsWith("blur: 1 launch, 2 blocks of 64 threads, as ptxemu allocates it\n"));
  EXPECT_THAT(outcome.out, ContainsRegex("registers +[0-9]+ live +3[0-2]\n"));
  EXPECT_THAT(outcome.out, ContainsRegex("local bytes loaded: spills +0 +[1-9][0-9,]+\n"));
  EXPECT_THAT(outcome.out, ContainsRegex("local bytes loaded: own arrays +0 +0\n"));
  EXPECT_THAT(outcome.out, HasSubstr("ok: before and after agree bit for bit on 2 buffers; 1 expectation holds\n"));
}

TEST(VerifyCommand, AMismatchExitsWith1AndGivesTheElement) {
  const test::Scratch scratch;
  const std::string idle = scratch.write("idle.ptx", R"(.version 8.0
    .target sm_80
    .address_size 64
    .entry saxpy(.param .u32 n, .param .f32 a, .param .u64 x, .param .u64 y) { ret; })");
  EXPECT_EQ(report_of({"verify", saxpy, "--against", idle}, 1)["error"]["element"], Json::parse(R"json(
    {"array": "y", "index": 1, "got": "1 (0x3f800000)", "want": "3.5 (0x40600000)", "differing": 9, "count": 12,
     "ulps": 14680064, "most_ulps": 37486592})json"));  // from 1 to 3.5, and to 23.5
}

TEST(TraceCommand, AllocatesFirstAndCountsItsRows) {
  const test::Scratch scratch;
  const Json report = report_of({"trace", saxpy, "-o", scratch.path("t.csv")});
  EXPECT_GT(report["rows"], 0);
  EXPECT_EQ(report["rows"], std::ranges::count(scratch.read("t.csv"), '\n') - 1);
}

TEST(InfoCommand, ShowsAKernelByItsPlainName) {
  EXPECT_THAT(ptxemu({"info", blur_ptx}).out, HasSubstr("kernel blur (line 16)\n"));
  const Json report = report_of({"info", blur_ptx});
  EXPECT_EQ(report["kernels"][0]["kernel"], "_Z4blurPKhPhii");
  EXPECT_EQ(report["unsupported"], Json::array());
}

}  // namespace
}  // namespace ptxemu::cli
