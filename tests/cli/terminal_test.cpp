// Progress, colour and Ctrl-C, with the real program on a real terminal.
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "cli/terminal/colour.h"
#include "cli/terminal/progress_line.h"
#include "tests/cli/program.h"
#include "tests/cli/session.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::cli {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

const std::string erase = "\r\x1b[K";

// Every block ends at once but block 2, which counts for ever on line 9.
constexpr std::string_view endless = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry spin(.param .u64 out) {
  .reg .b64 %d<2>; .reg .b32 %r; .reg .pred %p;
  ld.param.u64 %d0, [out]; mov.u64 %d1, 1;
  mov.u32 %r, %ctaid.x; setp.ne.u32 %p, %r, 2;
  @%p ret;
  loop: add.u64 %d1, %d1, 1; setp.ne.u64 %p, %d1, 0; @%p bra loop;
  st.global.u64 [%d0], %d1;
}
)";
// ThreadSanitizer holds a signal back for as long as the main thread waits inside TBB.
const std::string threads = PTXEMU_UNDER_TSAN ? " --threads 1 " : " ";
const std::string spin = " spin.ptx --grid 3 --block 32 --arg 'out=u64[1]'" + threads;
const std::string spinning = "running spin: 2/3 blocks, ";
const std::string stopped = "interrupted [kernel spin, block (2, 0, 0), thread (0, 0, 0)]";

class OnATerminal : public testing::Test {
 protected:
  OnATerminal() { scratch.write("spin.ptx", endless); }

  Session start(const std::string& words, unsigned short columns = 100) const {
    return {scratch.path(""), "\"$PTXEMU\" " + words, columns};
  }

  std::string shown_by(const std::string& command) const {
    Session session(scratch.path(""), command);
    session.await_end();
    return session.shown();
  }

  void make_pipe(const std::string& name) const { ASSERT_EQ(mkfifo(scratch.path(name).c_str(), S_IRWXU), 0); }

  void expect_stopped_in_the_loop() const {
    const Json report = Json::parse(scratch.read("report"));
    EXPECT_EQ(report["status"], "fault");
    EXPECT_EQ(report["error"]["kind"], "interrupted");
    EXPECT_EQ(report["error"]["line"], 9);
    EXPECT_THAT(report["error"]["message"], HasSubstr(stopped));
  }

  test::Scratch scratch;
};

using Progress = OnATerminal;

TEST_F(Progress, ShowsLifeInABlockThatNeverEndsAndIsErasedBeforeTheReport) {
  Session session = start("run" + spin);
  session.await(spinning);
  session.await(spinning);  // it is drawn again only if it differs
  session.press_ctrl_c();
  EXPECT_EQ(session.await_end(), -SIGINT);
  EXPECT_THAT(session.shown(), HasSubstr(erase + "spin.ptx:9:"));
  EXPECT_THAT(session.shown(), HasSubstr(stopped));
  EXPECT_THAT(session.shown(), Not(ContainsRegex("0:0[01] ")));
}

TEST_F(Progress, FitsANarrowTerminal) {
  Session session = start("run" + spin, 24);
  session.await("\x1b[K");
  EXPECT_LT(session.shown().find("\x1b[K"), 24U);
}

// The session that does show progress starts last, and serves as the clock.
TEST_F(Progress, StaysOutOfFilesAndDumbTerminals) {
  make_pipe("started");
  Session redirected = start("run started --arg 'out=u64[1]' --grid 3 2> errors");
  scratch.write("started", endless);
  make_pipe("started too");
  Session dumb(scratch.path(""), "env TERM=dumb \"$PTXEMU\" run 'started too' --arg 'out=u64[1]' --grid 3");
  scratch.write("started too", endless);
  start("run" + spin).await(spinning);
  for (Session* session : {&redirected, &dumb}) {
    session->press_ctrl_c();
    session->await_end();
  }
  EXPECT_THAT(scratch.read("errors"), AllOf(HasSubstr("interrupted"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(dumb.shown(), AllOf(HasSubstr("interrupted"), Not(HasSubstr("\x1b"))));
}

TEST(ProgressText, GoesFromTheWholeJobToTheLaunch) {
  const std::vector<support::Progress> chain{
      {"sweeping", "caps", 2, 5}, {"trying", "trials", 37}, {"running blur", "blocks", 24, 4096, 1'299'000'000}};
  EXPECT_EQ(describe_progress(chain, 65s, 200),
            "1:05 sweeping: 2/5 caps; trying: 37 trials; running blur: 24/4,096 blocks, 1.2G warp instructions");
}

TEST(ProgressText, ShortensNamesBeforeItLosesACount) {
  const std::vector<support::Progress> chain{{"running a_kernel_with_a_very_long_name<float>", "blocks", 1, 2}};
  EXPECT_EQ(describe_progress(chain, 2s, 41), "0:02 running a_kern...<float>: 1/2 blocks");
}

TEST(ProgressText, NeverSplitsACharacterOrExceedsItsWidth) {
  const std::vector<support::Progress> chain{{"reading 内核内核内核内核内核内核内核内核.ptx"}};
  for (std::size_t columns = 0; columns < 70; ++columns) {
    const std::string line = describe_progress(chain, 2s, columns);
    EXPECT_LE(line.size(), columns);
    EXPECT_NO_THROW(Json(line).dump()) << columns;
  }
}

TEST(ProgressText, LetsNoControlCharacterThrough) {
  const std::vector<support::Progress> chain{{"reading a\x1b[2J\n\u009b\xff.ptx"}};
  EXPECT_EQ(describe_progress(chain, 2s, 80), R"(0:02 reading a\x1b[2J\n\x9b\xff.ptx)");
}

using CtrlC = OnATerminal;

class AnyJob : public OnATerminal, public testing::WithParamInterface<std::string> {};

TEST_P(AnyJob, SaysWhereTheKernelWasAndLeavesOlderFilesAlone) {
  scratch.write("old.html", "older");
  std::filesystem::create_directory(scratch.path("saved"));
  Session session = start(GetParam() + spin + "--json > report");
  session.await(spinning);
  session.press_ctrl_c();
  EXPECT_EQ(session.await_end(), -SIGINT);
  expect_stopped_in_the_loop();
  EXPECT_THAT(scratch.names(), ElementsAre("old.html", "report", "saved", "spin.ptx"));
  EXPECT_EQ(scratch.read("old.html"), "older");
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path("saved")));
}

INSTANTIATE_TEST_SUITE_P(CtrlC, AnyJob,
                         testing::Values("run --save saved", "run --sanitize", "verify --maxreg 16 --save saved",
                                         "profile -o old.html -o new.csv", "sweep --maxreg 16,24"));

TEST_F(CtrlC, IsNoDroppedTrial) {
  Session session = start("verify spin.ptx --auto --maxreg 16 --grid 3 --max-instructions 9000000000000 --json" +
                          threads + "> report");
  session.await(spinning);
  session.press_ctrl_c();
  EXPECT_EQ(session.await_end(), -SIGINT);
  expect_stopped_in_the_loop();
}

TEST_F(CtrlC, KeepsATraceWholeAndMarked) {
  Session session = start("trace" + spin + "--only-blocks 0 -o t.csv --json > report");
  session.await(spinning);
  session.press_ctrl_c();
  EXPECT_EQ(session.await_end(), -SIGINT);
  expect_stopped_in_the_loop();
  EXPECT_THAT(scratch.names(), ElementsAre("report", "spin.ptx", "t.csv", "t.csv.json"));
  const Json description = Json::parse(scratch.read("t.csv.json"));
  EXPECT_EQ(description["complete"], false);
  EXPECT_EQ(description["rows"], std::ranges::count(scratch.read("t.csv"), '\n') - 1);
}

class AnySignal : public OnATerminal, public testing::WithParamInterface<int> {};

TEST_P(AnySignal, EndsAJobThatWaitsForItsInputAndRemovesItsDraft) {
  make_pipe("input");
  Session session = start("alloc input -o out.ptx --json > report");
  const std::ofstream silent_writer(scratch.path("input"));
  EXPECT_THAT(scratch.names(), testing::Contains(testing::EndsWith(".partial")));
  session.send(GetParam());
  EXPECT_EQ(session.await_end(), -GetParam());
  EXPECT_THAT(Json::parse(scratch.read("report"))["error"]["message"], StartsWith("interrupted while reading"));
  EXPECT_THAT(scratch.names(), ElementsAre("input", "report", "spin.ptx"));
}

INSTANTIATE_TEST_SUITE_P(CtrlC, AnySignal, testing::Values(SIGINT, SIGTERM, SIGHUP));

TEST_F(CtrlC, ASignalThatWasIgnoredStaysSo) {
  make_pipe("input");
  Session session(scratch.path(""), "nohup \"$PTXEMU\" info input > report");
  std::ofstream writer(scratch.path("input"));
  session.send(SIGHUP);
  writer << endless;
  writer.close();
  EXPECT_EQ(session.await_end(), 0);
}

TEST_F(CtrlC, ASecondOneEndsATraceThatIsStuckBehindItsReader) {
  make_pipe("t.csv");
  Session session = start("trace" + spin + "-o t.csv --memory m.csv");
  const std::ifstream idle_reader(scratch.path("t.csv"));
  session.await("running spin");
  session.press_ctrl_c();
  session.await("^C");
  // Two signals that are pending together count as one, so the first must have been delivered.
  session.await("stopping");
  session.press_ctrl_c();
  EXPECT_EQ(session.await_end(), -SIGINT);
  EXPECT_THAT(scratch.names(), ElementsAre("spin.ptx", "t.csv"));
}

TEST_F(CtrlC, AReaderThatLeavesEndsATraceInSilence) {
  make_pipe("t.csv");
  Session session = start("trace" + spin + "-o t.csv --memory m.csv 2> errors");
  std::ifstream(scratch.path("t.csv")).get();
  EXPECT_EQ(session.await_end(), -SIGPIPE);
  EXPECT_THAT(scratch.read("errors"), IsEmpty());
  EXPECT_THAT(scratch.names(), ElementsAre("errors", "spin.ptx", "t.csv"));
}

TEST_F(CtrlC, UnderExecLeavesNoDraftOfTheProgramsAndIsNoMismatch) {
  if (!std::filesystem::exists(PTXEMU_BINARY_DIR "/lib/ptxemu/libcuda.so.1")) GTEST_SKIP() << "no CUDA libraries";
  // The program is `run --on-gpu`. Its launch is the first to write to the pipe, and by then has its drafts.
  std::filesystem::create_directory(scratch.path("out"));
  make_pipe("out/registers-0.csv");
  Session session = start("exec --json --trace out --memory -- \"$PTXEMU\" run '" + blur + "' --on-gpu > report");
  std::ifstream reader(scratch.path("out/registers-0.csv"));
  reader.get();
  const auto files = [&] { return std::distance(std::filesystem::directory_iterator(scratch.path("out")), {}); };
  EXPECT_EQ(files(), 2);
  session.press_ctrl_c();
  EXPECT_EQ(session.await_end(), -SIGINT);
  EXPECT_EQ(Json::parse(scratch.read("report"))["error"]["kind"], "interrupted");
  EXPECT_EQ(files(), 1);
}

using Redirection = OnATerminal;

TEST_F(Redirection, AnOutputDoesNotReplaceTheLogThatItIsAppendedTo) {
  scratch.write("log", "older");
  EXPECT_EQ(start("alloc spin.ptx -o /dev/stdout >> log").await_end(), 2);
  EXPECT_EQ(scratch.read("log"), "older");
  EXPECT_EQ(start("alloc spin.ptx -o /dev/stdout > log").await_end(), 0);
  EXPECT_THAT(scratch.read("log"), HasSubstr(".entry spin"));
}

using Colour = OnATerminal;

TEST_F(Colour, IsOnlyForATerminalThatWantsIt) {
  const std::string run = "\"$PTXEMU\" run '" + saxpy + "'";
  EXPECT_THAT(shown_by(run), HasSubstr("\x1b[1;32mok\x1b[0m: 1 launch ran"));
  EXPECT_THAT(shown_by("env NO_COLOR= " + run), HasSubstr("\x1b[1;32mok"));
  EXPECT_THAT(shown_by("env NO_COLOR=1 " + run), HasSubstr("\nok: 1 launch ran"));
  EXPECT_THAT(shown_by("env TERM=dumb " + run), HasSubstr("\nok: 1 launch ran"));
  shown_by(run + " > report");
  EXPECT_THAT(scratch.read("report"), HasSubstr("\nok: 1 launch ran"));
  EXPECT_THAT(shown_by("\"$PTXEMU\" run absent.ptx > report"), HasSubstr("\x1b[1;31merror\x1b[0m: cannot read"));
}

TEST(ColourText, MarksTheSeverityAndTheCaretsButNotWhatIsQuoted) {
  EXPECT_EQ(in_colour("a.ptx:3:2: warning: error: odd\n    3 | x: error: ^\n      |  ^~\nblur: mismatch; 1 of 2"),
            "a.ptx:3:2: \x1b[1;33mwarning\x1b[0m: error: odd\n    3 | x: error: ^\n      |  \x1b[1;32m^~\x1b[0m\n"
            "blur: \x1b[1;31mmismatch\x1b[0m; 1 of 2");
}

}  // namespace
}  // namespace ptxemu::cli
