// The commands that say what went to memory, and why: alloc's report, info's local arrays, and sweep.
#include <cstdlib>

#include "support/files.h"
#include "tests/cli/program.h"
#include "tests/helpers/debug_module.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::cli {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::StartsWith;

template <class T>
std::vector<T> column(const Json& rows, const std::string& key) {
  std::vector<T> values;
  for (const Json& row : rows) values.push_back(row[key].get<T>());
  return values;
}

Json source_line(int line) { return {{"file", "/src/k.cu"}, {"line", line}}; }

class DebugBuild : public testing::Test {
 protected:
  test::Scratch scratch;
  std::string module = scratch.write("k.ptx", test::debug_module);
};

TEST_F(DebugBuild, ASpilledValueHasItsSourceLineAndVariable) {
  const Json kernel = report_of({"alloc", module, "--maxreg", "4"})["kernels"][0];
  EXPECT_THAT(
      kernel["spilled"],
      Contains(Json{
          {"register", "%r9"}, {"line", 13}, {"function", "kernel"}, {"source", source_line(4)}, {"variable", "a"}}));
  const std::string text = ptxemu({"alloc", module, "--maxreg", "4"}).out;
  EXPECT_THAT(text, ContainsRegex("a \\(%r9\\) +from line 13 \\(k.cu:4\\)"));
  EXPECT_THAT(text, HasSubstr("These are ptxemu's spills"));
}

TEST_F(DebugBuild, ThePeakHasItsLineAndWhatIsLiveThere) {
  const Json peak = report_of({"alloc", module})["kernels"][0]["peak"];
  EXPECT_EQ(peak["line"], 17);
  EXPECT_EQ(peak["source"], source_line(6));
  EXPECT_THAT(column<std::string>(peak["live"], "register"), IsSupersetOf({"%SP", "%r1", "%r2", "%r4"}));
  EXPECT_THAT(peak["live"], Contains(Json{{"register", "%r2"}, {"variable", "b"}}));
}

TEST_F(DebugBuild, InfoJudgesEachObjectOfAFrameByItself) {
  const Json arrays = report_of({"info", module})["local_arrays"];
  EXPECT_THAT(column<std::string>(arrays, "variable"), ElementsAre("h", "t", "s"));
  EXPECT_THAT(column<int>(arrays, "bytes"), ElementsAre(16, 4, 4));
  EXPECT_THAT(column<std::string>(arrays, "cause"), ElementsAre("indexed", "needless", "escapes"));
  EXPECT_THAT(column<Json>(arrays, "cause_source"), ElementsAre(source_line(6), Json(), source_line(8)));
  EXPECT_THAT(ptxemu({"info", module}).out,
              HasSubstr("h (__local_depot0), 16 bytes, line 7 (k.cu:3): indexed at run time, at line 17 (k.cu:6)"));
}

TEST_F(DebugBuild, AFramePointerThatEscapesTakesTheWholeFrameWithIt) {
  std::string text = test::debug_module;
  text.replace(text.find("[kept], %rd2"), 12, "[kept], %SP");
  const Json arrays = report_of({"info", scratch.write("k.ptx", text)})["local_arrays"];
  EXPECT_THAT(column<std::string>(arrays, "variable"), ElementsAre("h, t, s"));
  EXPECT_THAT(column<std::string>(arrays, "cause"), ElementsAre("escapes"));
}

TEST(SpillTo, SharedTakesTheBlockFromTheLaunch) {
  const Json after = report_of({"verify", blur, "--maxreg", "32", "--spill-to", "shared"})["after"]["launches"][0];
  EXPECT_GT(after["shared"]["spill_load_bytes"], 0);
  EXPECT_EQ(after["local"]["spill_load_bytes"], 0);
  EXPECT_THAT(ptxemu({"run", blur, "--spill-to", "global"}).err, HasSubstr("local or shared"));
}

TEST(SpillTo, SharedLeavesRoomForDynamicSharedMemory) {
  Words words = {"alloc", blur_ptx, "--maxreg", "32", "--spill-to", "shared", "--block", "64"};
  EXPECT_GT(report_of(words)["kernels"][0]["shared_spill_bytes"], 2048);
  words.insert(words.end(), {"--shared", "47104"});
  EXPECT_EQ(report_of(words)["kernels"][0]["shared_spill_bytes"], 2048);
}

TEST(SpillTo, SharedWarnsIfTheBlockIsUnknown) {
  EXPECT_THAT(ptxemu({"alloc", blur_ptx, "--maxreg", "32", "--spill-to", "shared"}).err,
              HasSubstr("the size of its blocks is not known"));
}

TEST(Sweep, HasARowForEachCapThatAgreesWithARunAtThatCap) {
  const Json rows = report_of({"sweep", blur, "--maxreg", "64,32", "--maxreg", "32"})["rows"];
  EXPECT_THAT(column<int>(rows, "maxreg"), ElementsAre(32, 64));
  // 65,536 registers, in blocks of 64 threads.
  EXPECT_THAT(column<int>(rows, "blocks_per_sm"), ElementsAre(32, 16));
  EXPECT_THAT(column<double>(rows, "occupancy"), ElementsAre(1.0, 0.5));
  const Json alone = report_of({"run", blur, "--maxreg", "32"})["launches"][0]["local"];
  EXPECT_EQ(rows[0]["spill_load_bytes"], alone["spill_load_bytes"]);
  EXPECT_EQ(rows[0]["spill_store_bytes"], alone["spill_store_bytes"]);
}

TEST(Sweep, WithoutCapsTriesThoseWhereOccupancyChangesUntilNothingSpills) {
  const Json rows = report_of({"sweep", blur})["rows"];
  std::vector<int> caps = column<int>(rows, "maxreg");
  caps.resize(4);
  EXPECT_THAT(caps, ElementsAre(32, 40, 48, 56));
  EXPECT_EQ(rows.back()["spill_load_bytes"], 0);
  EXPECT_GT(rows.front()["spill_load_bytes"], 0);
  EXPECT_EQ(report_of({"sweep", saxpy})["rows"].size(), 1U);
}

TEST(Sweep, RefusesABadCapAndNamesTheOneAtWhichAKernelFaults) {
  EXPECT_THAT(ptxemu({"sweep", blur, "--maxreg", "32,,64"}).err, HasSubstr("--maxreg takes a whole number"));
  EXPECT_TRUE(report_of({"sweep", blur, "--maxreg", "1,32"}, 2).contains("least_maxreg"));
  const Json report = report_of({"sweep", blur, "--maxreg", "32", "--max-instructions", "10"}, 3);
  EXPECT_THAT(report["error"]["message"].get<std::string>(), StartsWith("at a cap of 32: "));
}

// The PATH has only a scratch directory.
class OwnPtxas : public testing::Test {
 protected:
  void SetUp() override { setenv("PATH", scratch.path("").c_str(), 1); }
  void TearDown() override { setenv("PATH", path_.c_str(), 1); }

  void install(const std::string& script) const {
    std::filesystem::permissions(scratch.write("ptxas", "#!/bin/sh\n" + script), std::filesystem::perms::owner_all);
  }

  test::Scratch scratch;

 private:
  std::string path_ = std::getenv("PATH");
};

TEST_F(OwnPtxas, IsAnErrorIfItIsMissingOrRefuses) {
  EXPECT_THAT(ptxemu({"alloc", saxpy_ptx, "--ptxas"}).err, HasSubstr("cannot run ptxas"));
  install("echo 'ptxas info    : 0 bytes gmem'; echo 'ptxas fatal   : too new' >&2; exit 1");
  EXPECT_THAT(ptxemu({"sweep", saxpy, "--ptxas"}).err, ContainsRegex("ptxas refuses .*: ptxas fatal +: too new\n"));
}

TEST_F(OwnPtxas, GetsTheCapAndTheFileWhateverItsNameAndIsSummedOverCallees) {
  const std::string module =
      scratch.write("a; $(b).ptx", ".version 8.0\n.target sm_70\n.func f {}\n.entry k { call f; }");
  install(R"(test "$5" = -maxrregcount=40 && test -f "$4" || exit 1
    echo "ptxas info    : Compiling entry function 'k' for 'sm_75'
ptxas info    : Function properties for k
    48 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads
ptxas info    : Used 39 registers, used 0 barriers
ptxas info    : Function properties for f
    0 bytes stack frame, 100 bytes spill stores, 200 bytes spill loads" >&2)");
  EXPECT_EQ(report_of({"alloc", module, "--maxreg", "40", "--ptxas"})["kernels"][0]["ptxas"],
            (Json{{"architecture", "sm_75"},
                  {"registers", 39},
                  {"frame_bytes", 48},
                  {"static_spill_store_bytes", 108},
                  {"static_spill_load_bytes", 212}}));
}

TEST(Ptxas, SpillsTooAtATightCap) {
  if (std::system("ptxas --version >/dev/null 2>&1") != 0) GTEST_SKIP() << "ptxas is not installed";
  const Json ptxas = report_of({"sweep", blur, "--maxreg", "24", "--ptxas"})["rows"][0]["ptxas"];
  EXPECT_EQ(ptxas["registers"], 24);
  EXPECT_GT(ptxas["static_spill_load_bytes"], 0);
}

TEST(Ptxas, KeepsToTheCapDespiteLaunchBounds) {
  if (std::system("ptxas --version >/dev/null 2>&1") != 0) GTEST_SKIP() << "ptxas is not installed";
  const test::Scratch scratch;
  std::string text = support::read_file(PTXEMU_SOURCE_DIR "/examples/blur/blur.ptx", 1 << 24);
  text.insert(text.find("\n{", text.find(".entry")), "\n.maxntid 64");
  const Json report = report_of({"alloc", scratch.write("bounded.ptx", text), "--maxreg", "24", "--ptxas"});
  EXPECT_EQ(report["kernels"][0]["ptxas"]["registers"], 24);
}

}  // namespace
}  // namespace ptxemu::cli
