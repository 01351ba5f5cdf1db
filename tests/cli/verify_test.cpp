// What verify tells users and scripts.
#include "cli/terminal/text.h"
#include "tests/cli/program.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::cli {
namespace {

using testing::HasSubstr;

class BrokenSaxpy : public testing::Test {
 protected:
  void SetUp() override {
    report_of({"alloc", saxpy_ptx, "-o", scratch.path("sound.ptx")});
    std::string text = scratch.read("sound.ptx");
    const std::size_t fma = text.find("fma.rn");
    rewrite = scratch.write("it's broken.ptx", text.erase(fma, text.find('\n', fma) - fma));
  }

  test::Scratch scratch;
  std::string rewrite;
};

TEST_F(BrokenSaxpy, TheReportHasCoverageAndSaysWhereTheMismatchComesFrom) {
  const Json report = report_of({"verify", saxpy, "--against", rewrite}, 1);
  EXPECT_EQ(report["before"]["coverage"], 1);
  EXPECT_EQ(report["after"]["lines_not_run"], Json::array());
  EXPECT_GT(report["error"]["element"]["most_ulps"], 0);
  EXPECT_THAT(report["explanation"]["before_store"]["instruction"], HasSubstr("st.global.f32"));
  EXPECT_EQ(report["explanation"]["departure"]["line"], report["explanation"]["after_store"]["line"]);
  EXPECT_THAT(ptxemu({"verify", saxpy, "--against", rewrite}).out, HasSubstr("The first value to depart is in thread"));
}

TEST_F(BrokenSaxpy, AutoPrintsACommandThatReplaysTheFailingTrial) {
  const Json found = report_of({"verify", saxpy_ptx, "--auto", "--against", rewrite, "--arg", "1=-3"}, 1)["kernels"][0];
  const std::string kernel = found["kernel"];
  const std::string trial = found["trial"]["name"];
  EXPECT_EQ(found["replay"], "ptxemu verify " + shell_word(saxpy_ptx) + " --auto --against '" + scratch.path("it") +
                                 R"('\''s broken.ptx' --arg 1=-3 --kernel )" + kernel + " --trial " + trial);
  const Json again = report_of(
      {"verify", saxpy_ptx, "--auto", "--against", rewrite, "--arg", "1=-3", "--kernel", kernel, "--trial", trial},
      1)["kernels"][0];
  EXPECT_EQ(again["trials"], 1);
  EXPECT_EQ(again["error"], found["error"]);
}

TEST(Auto, ItsFlagsAreChecked) {
  report_of({"verify", saxpy, "--auto", "--maxreg", "16"}, 2);
  report_of({"verify", saxpy, "--maxreg", "16", "--min-coverage", "0.5"}, 2);
  for (const Words& flags : {Words{"--min-coverage", "80"}, Words{"--trial", "1..2"}, Words{"--save", "out"},
                             Words{"--block", "4096"}, Words{"--arg", "9=1"}}) {
    report_of({"verify", saxpy_ptx, "--auto", "--maxreg", "16", flags[0], flags[1]}, 2);
  }
}

}  // namespace
}  // namespace ptxemu::cli
