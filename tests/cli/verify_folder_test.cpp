// verify on a folder of modules.
#include <sys/stat.h>
#include <unistd.h>

#include "tests/cli/module_folders.h"

namespace ptxemu::cli {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Folders : public ModuleFolders {
 protected:
  // "before/a.ptx k ok" for each item, given the keys "kernel" and "status".
  Words rows(const Json& items, const Words& keys) const {
    Words found;
    for (const Json& item : items) {
      std::string row = item["file"].get<std::string>().substr(scratch.path("").size());
      for (const std::string& key : keys) row += " " + (item[key].is_null() ? "-" : item[key].get<std::string>());
      found.push_back(row);
    }
    return found;
  }
};

TEST_F(Folders, FilesArePairedByRelativePathAtAnyDepthAndInOrder) {
  pair("z.ptx", adding("k", 1), adding("k", 1));
  pair("a/z.ptx", adding("k", 2), adding("k", 2));
  pair("a/deep.ptx/UPPER.PTX", adding("one", 3) + adding("two", 4), adding("two", 4) + adding("one", 3));
  scratch.write("before/notes.txt", "no module");
  const Json report = report_of(compare());
  EXPECT_THAT(rows(report["kernels"], {"kernel", "status"}),
              ElementsAre("before/a/deep.ptx/UPPER.PTX one ok", "before/a/deep.ptx/UPPER.PTX two ok",
                          "before/a/z.ptx k ok", "before/z.ptx k ok"));
  EXPECT_EQ(report["kernels"][0]["coverage"], 1);
  EXPECT_EQ(report["modules"][1]["against"], after + "/a/z.ptx");
  EXPECT_EQ(report["other_files"], 1);
  EXPECT_THAT(report["unpaired"], IsEmpty());
}

TEST_F(Folders, AMismatchOutranksAnErrorWhichOutranksAnInconclusiveModule) {
  pair("a.ptx", adding("k", 1), adding("k", 1));
  report_of(compare(), 0);
  pair("b.ptx", idle("k"), idle("k"));
  report_of(compare(), 4);
  pair("c.ptx", adding("k", 1), "nonsense");
  EXPECT_EQ(report_of(compare(), 2)["error"]["file"], after + "/c.ptx");
  pair("d.ptx", adding("k", 1), adding("k", 2));
  EXPECT_THAT(
      rows(report_of(compare(), 1)["modules"], {"status"}),
      ElementsAre("before/a.ptx ok", "before/b.ptx inconclusive", "before/c.ptx error", "before/d.ptx mismatch"));
}

TEST_F(Folders, TheTextHasWhatIsNotOkAndTheTotals) {
  pair("fine.ptx", adding("k", 1), adding("k", 1));
  pair("idle.ptx", idle("k"), idle("k"));
  pair("invalid.ptx", "nonsense", adding("k", 1));
  pair("wrong.ptx", adding("k", 1) + adding("old", 1), adding("k", 2) + adding("young", 1));
  EXPECT_THAT(ptxemu(compare()).out, AllOf(Not(HasSubstr("fine.ptx")),
                                           HasSubstr("idle.ptx: k: no trial that was compared wrote global memory"),
                                           HasSubstr("Errors:\n  " + before + "/invalid.ptx:4:1: error: "),
                                           HasSubstr("Only in the rewrite:\n  " + after + "/wrong.ptx: young\n"),
                                           HasSubstr("Missing from the rewrite:\n  " + before + "/wrong.ptx: old\n"),
                                           HasSubstr("Mismatches:\n  " + before + "/wrong.ptx: k: mismatch"),
                                           HasSubstr("            in all   ok   mismatch   error   inconclusive\n"
                                                     "  modules        4    1          1       1              1\n"
                                                     "  kernels        4    1          1                      2\n")));
}

TEST_F(Folders, TheReportIsTheSameForAnyNumberOfThreads) {
  for (int i = 0; i < 12; ++i) {
    pair(std::to_string(i) + ".ptx", adding("k", 1), i % 4 == 3 ? "nonsense" : adding("k", i % 2));
  }
  EXPECT_EQ(report_of(compare({"--threads", "1"}), 1), report_of(compare({"--threads", "8"}), 1));
}

TEST_F(Folders, WhatOnlyTheRewriteHasIsListedAndIsNoFailure) {
  pair("a.ptx", adding("k", 1), adding("k", 1) + adding("extra", 1));
  module("after/b.ptx", adding("young", 1));
  EXPECT_THAT(rows(report_of(compare())["unpaired"], {"kernel", "only_in"}),
              ElementsAre("after/a.ptx extra after", "after/b.ptx - after", "after/b.ptx young after"));
}

TEST_F(Folders, ALostKernelOrFileIsListedAndIsNeverOk) {
  pair("a.ptx", adding("k", 1) + adding("old", 1), adding("k", 1));
  EXPECT_THAT(rows(report_of(compare(), 4)["unpaired"], {"kernel", "only_in"}), ElementsAre("before/a.ptx old before"));

  pair("a.ptx", adding("k", 1), adding("k", 1));
  module("before/b.ptx", adding("old", 1));
  const Json report = report_of(compare({"--block", "32"}), 4);
  EXPECT_THAT(rows(report["unpaired"], {"kernel", "only_in"}),
              ElementsAre("before/b.ptx - before", "before/b.ptx old before"));
  EXPECT_THAT(rows(report["kernels"], {"status"}), ElementsAre("before/a.ptx ok", "before/b.ptx inconclusive"));
  EXPECT_TRUE(report["modules"][1]["against"].is_null());
}

TEST_F(Folders, OneModuleHasTheSameKeysForItsKernels) {
  pair("a.ptx", adding("k", 1) + adding("old", 1), adding("k", 1) + adding("young", 1));
  const Json folder = report_of(compare(), 4);
  const Json alone =
      report_of({"verify", before + "/a.ptx", "--auto", "--against", after + "/a.ptx", "--trials", "4"}, 4);
  EXPECT_THAT(rows(alone["unpaired"], {"kernel"}), ElementsAre("before/a.ptx old", "after/a.ptx young"));
  EXPECT_EQ(alone["kernels"], folder["kernels"]);
}

TEST_F(Folders, AnUnpairedFileThatIsInvalidIsBothAnErrorAndListed) {
  module("before/a.ptx", "nonsense");
  module("after/b.ptx", "nonsense");
  const Json report = report_of(compare(), 2);
  EXPECT_THAT(rows(report["modules"], {"status"}), ElementsAre("before/a.ptx error", "after/b.ptx error"));
  EXPECT_THAT(rows(report["unpaired"], {"only_in"}), ElementsAre("before/a.ptx before", "after/b.ptx after"));
}

TEST_F(Folders, ARunThatComparesNothingIsNeverOk) {
  EXPECT_THAT(report_of(compare(), 2)["error"]["message"], HasSubstr("no .ptx file"));
  module("before/a.ptx", "");
  report_of(compare(), 4);
  module("after/a.ptx", "");
  EXPECT_THAT(report_of(compare(), 4)["error"]["message"], HasSubstr("no kernel"));
  fs::remove_all(after);
  EXPECT_THAT(report_of(compare(), 2)["error"]["message"], HasSubstr("cannot read '" + after + "'"));
}

TEST_F(Folders, ACapThatIsTooSmallForOneModuleStopsOnlyThatOne) {
  module("before/a.ptx", adding("k", 1));
  module("before/b.ptx", idle("k"));
  const Json report = report_of({"verify", before, "--auto", "--maxreg", "1"}, 2);
  EXPECT_THAT(rows(report["modules"], {"status"}), ElementsAre("before/a.ptx error", "before/b.ptx inconclusive"));
  EXPECT_GT(report["modules"][0]["error"]["least_maxreg"], 1);
}

TEST_F(Folders, AnUnsupportedInstructionStopsOnlyItsKernel) {
  const std::string kernels = ".entry odd() { .reg .b64 %d; multimem.st.b32 [%d], 1; }\n" + adding("k", 1);
  pair("a.ptx", kernels, kernels);
  EXPECT_THAT(rows(report_of(compare(), 4)["kernels"], {"kernel", "status"}),
              ElementsAre("before/a.ptx odd inconclusive", "before/a.ptx k ok"));
}

TEST_F(Folders, LinksAreFollowedButNotRoundALoop) {
  module("elsewhere/a.ptx", adding("k", 1));
  fs::create_directory_symlink("../elsewhere", before + "/linked");
  fs::create_symlink("../elsewhere/a.ptx", before + "/b.ptx");
  fs::create_directory_symlink(".", before + "/loop");
  fs::create_directory_symlink("absent", before + "/stale");
  const Json report = report_of({"verify", before, "--auto", "--maxreg", "16"});
  EXPECT_THAT(rows(report["modules"], {}), ElementsAre("before/b.ptx", "before/linked/a.ptx"));
  EXPECT_THAT(report["warnings"].at(0)["message"], HasSubstr("loop' leads back"));
  EXPECT_THAT(report["warnings"].at(1)["message"], HasSubstr("stale' leads nowhere"));
}

TEST_F(Folders, APipeOrABrokenLinkInPlaceOfAModuleIsAnError) {
  module("before/c.ptx", adding("k", 1));
  fs::create_symlink("absent", before + "/a.ptx");
  ASSERT_EQ(mkfifo((before + "/b.ptx").c_str(), 0600), 0);
  EXPECT_THAT(rows(report_of({"verify", before, "--auto", "--maxreg", "16"}, 2)["modules"], {"status"}),
              ElementsAre("before/a.ptx error", "before/b.ptx error", "before/c.ptx ok"));
}

TEST_F(Folders, ASubfolderThatCannotBeReadIsAnError) {
  pair("a.ptx", adding("k", 1), adding("k", 1));
  module("before/closed/b.ptx", adding("k", 1));
  fs::permissions(before + "/closed", fs::perms::none);
  const bool closed = access((before + "/closed").c_str(), R_OK) != 0;
  const Outcome outcome = ptxemu(compare());
  fs::permissions(before + "/closed", fs::perms::owner_all);
  if (!closed) GTEST_SKIP() << "this user may read everything";
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.out, HasSubstr("cannot read '" + before + "/closed': Permission denied"));
}

TEST_F(Folders, OneFolderMayLieWithinTheOther) {
  module("before/a.ptx", adding("k", 1));
  module("before/new/a.ptx", adding("k", 1));
  for (const auto& [originals, rewrites] : {std::pair{before, before + "/new/"}, {before + "/new", before}}) {
    const Json report = report_of({"verify", originals, "--auto", "--against", rewrites});
    EXPECT_EQ(report["modules"].size(), 1);
    EXPECT_THAT(report["unpaired"], IsEmpty());
  }
  EXPECT_THAT(report_of({"verify", before, "--auto", "--against", before + "/."})["warnings"].at(0)["message"],
              HasSubstr("compared with itself"));
}

TEST_F(Folders, AKernelsNameHoldsForTheModulesThatHaveIt) {
  pair("a.ptx", adding("k", 1) + adding("scale", 1), adding("k", 2) + adding("scale", 1));
  pair("b.ptx", adding("k", 1), adding("k", 2));
  module("after/c.ptx", adding("k", 1));
  const Json chosen = report_of(compare({"--kernel", "scale", "--arg", "out=u32[1024]"}));
  EXPECT_THAT(rows(chosen["kernels"], {"kernel"}), ElementsAre("before/a.ptx scale"));
  EXPECT_EQ(chosen["other_modules"], 1);
  EXPECT_THAT(chosen["unpaired"], IsEmpty());

  const Json capped = report_of({"verify", before, "--auto", "--maxreg", "16", "--maxreg", "scale=1"}, 2);
  EXPECT_THAT(rows(capped["modules"], {"status"}), ElementsAre("before/a.ptx error", "before/b.ptx ok"));
}

TEST_F(Folders, AKernelThatNoModuleHasIsRefusedWithASuggestion) {
  module("before/a.ptx", adding("scale", 1));
  for (const Words& flags : {Words{"--kernel", "scael"}, Words{"--maxreg", "scael=8"}}) {
    const Json report = report_of({"verify", before, "--auto", "--maxreg", "16", flags[0], flags[1]}, 2);
    EXPECT_THAT(report["error"]["hint"], HasSubstr("'scale'"));
  }
}

TEST_F(Folders, MixUpsAreNamed) {
  pair("a.ptx", adding("k", 1), adding("k", 1));
  const auto message = [](const Words& words) { return report_of(words, 2)["error"]["message"].get<std::string>(); };
  EXPECT_THAT(message({"verify", before, "--auto", "--against", after + "/a.ptx"}), HasSubstr("a.ptx' is a file"));
  EXPECT_THAT(message({"verify", before + "/a.ptx", "--auto", "--against", after}), HasSubstr("after' is a folder"));
  EXPECT_THAT(message({"verify", before, "--against", after}), HasSubstr("before' is a folder"));
  EXPECT_THAT(message({"verify", before, "--auto", "--maxreg", "k=16"}), HasSubstr("needs a --maxreg N"));
  EXPECT_THAT(message(compare({"--arg", "1"})), HasSubstr("needs --kernel"));
}

TEST_F(Folders, AReplayWorksWhenPastedIntoAShell) {
  pair("it's \"$HOME\" `x` *;\n.ptx", adding("k", 1), adding("k", 2));
  const Json found = report_of(compare({"--junit", scratch.path("report.xml"), "--seed", "5"}), 1)["kernels"].at(0);
  const std::string replay = found["replay"];
  EXPECT_THAT(replay, Not(HasSubstr("--junit")));
  EXPECT_EQ(shell(replay + " --json >replayed.json"), 1);
  const Json again = Json::parse(scratch.read("replayed.json"))["kernels"].at(0);
  EXPECT_EQ(again["error"], found["error"]);
  EXPECT_EQ(again["trial"], found["trial"]);
}

}  // namespace
}  // namespace ptxemu::cli
