// The script of docs/many-modules.md, with GNU parallel and a stand-in for ssh that runs each job here.
#include "support/files.h"
#include "tests/cli/module_folders.h"

namespace ptxemu::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The host `dead` cannot be reached, and `mute` runs nothing. Like sshd, it sets SHELL, which parallel runs a job with.
constexpr std::string_view mock_ssh = R"(#!/bin/sh
host=$1; shift
[ "$host" = dead ] && exit 255
[ "$host" = mute ] && exit 0
[ "$1" = -- ] && shift
cd / && SHELL=/bin/sh exec sh -c "$*"
)";

class ParallelRecipe : public ModuleFolders {
 protected:
  void SetUp() override {
    if (shell("parallel --version 2>/dev/null | grep -q GNU") != 0) GTEST_SKIP() << "there is no GNU parallel";
    const std::string page = support::read_file(PTXEMU_SOURCE_DIR "/docs/many-modules.md", 1 << 20);
    const std::size_t start = page.find("#!/usr/bin/env bash");
    scratch.write("verify-on-hosts", page.substr(start, page.find("```", start) - start));
    std::filesystem::permissions(scratch.write("mock-ssh", mock_ssh), std::filesystem::perms::owner_all);
  }

  int run_on(const std::string& hosts, const std::string& flags = "--against 'after/{}'") const {
    scratch.write("hosts", hosts);
    return shell(
        "rm -rf results; PATH=$PWD:$PATH PARALLEL_SSH=mock-ssh PARALLEL_HOME=$PWD bash verify-on-hosts before " +
        flags + " --trials 4");
  }

  Words statuses() const {
    Words found;
    std::istringstream reports(scratch.read("results/reports.json"));
    for (Json report; (reports >> std::ws).peek() != EOF; found.push_back(report["status"])) reports >> report;
    return found;
  }
};

TEST_F(ParallelRecipe, GathersTheVerdictsOfSeveralHostsInOrder) {
  pair("a/it's \"$odd\" {}.ptx", adding("k", 1), adding("k", 2));
  pair("b.PTX", adding("k", 1), adding("k", 1));
  pair("c.ptx", idle("k"), idle("k"));
  module("before/d.ptx", adding("k", 1));
  EXPECT_EQ(run_on("1/one\n1/two\n"), 1);
  EXPECT_THAT(statuses(), ElementsAre("mismatch", "ok", "inconclusive", "error"));
  EXPECT_THAT(scratch.read("results/jobs.tsv"), testing::AllOf(HasSubstr("\tone\t"), HasSubstr("\ttwo\t")));
  EXPECT_THAT(scratch.read("results/1.xml"), HasSubstr("<failure"));
  EXPECT_THAT(scratch.read("results/4.xml"), HasSubstr("<error"));
}

TEST_F(ParallelRecipe, ExitsAsAFolderWould) {
  EXPECT_EQ(run_on("2/:\n", "--maxreg 16"), 2);
  module("before/a.ptx", adding("k", 1));
  EXPECT_EQ(run_on("2/:\n", "--maxreg 16"), 0);
  module("before/b.ptx", idle("k"));
  EXPECT_EQ(run_on("2/:\n", "--maxreg 16"), 4);
  module("before/c.ptx", "nonsense");
  EXPECT_EQ(run_on("2/:\n", "--maxreg 16"), 2);
}

TEST_F(ParallelRecipe, AHostThatCannotBeReachedIsAnError) {
  pair("a.ptx", adding("k", 1), adding("k", 1));
  pair("b.ptx", adding("k", 1), adding("k", 1));
  EXPECT_EQ(run_on("1/one\n1/dead\n"), 2);
  EXPECT_THAT(statuses(), ElementsAre("ok"));
}

TEST_F(ParallelRecipe, AJobThatEndsWellWithoutAReportIsAnError) {
  pair("a.ptx", adding("k", 1), adding("k", 2));
  EXPECT_EQ(run_on("1/mute\n"), 2);
  EXPECT_THAT(statuses(), testing::IsEmpty());
}

}  // namespace
}  // namespace ptxemu::cli
