// verify --junit
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>

#include "tests/cli/module_folders.h"

namespace ptxemu::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Xml = boost::property_tree::ptree;

class Junit : public ModuleFolders {
 protected:
  Xml written_by(Words words, int code) const {
    words.insert(words.end(), {"--junit", report});
    report_of(words, code);
    Xml document;
    read_xml(report, document);
    return document.get_child("testsuites");
  }

  // "a.ptx k failure" for each test.
  static Words tests_in(const Xml& suites) {
    Words tests;
    for (const auto& [tag, suite] : suites) {
      for (const auto& [inner_tag, test] : suite) {
        if (inner_tag != "testcase") continue;
        const std::filesystem::path file = test.get<std::string>("<xmlattr>.classname");
        tests.push_back(file.filename().string() + " " + test.get<std::string>("<xmlattr>.name") +
                        (test.size() > 1 ? " " + test.back().first : ""));
      }
    }
    return tests;
  }

  const std::string report = scratch.path("report.xml");
};

TEST_F(Junit, EachKernelIsATestAndWhatTheRewriteLostFails) {
  pair("a.ptx", adding("wrong", 1) + adding("right", 1) + idle("idle") + adding("old", 1),
       adding("wrong", 2) + adding("right", 1) + idle("idle") + adding("young", 1));
  pair("b.ptx", "nonsense", "");
  module("before/c.ptx", adding("gone", 1));
  module("before/d.ptx", "");
  const Xml suites = written_by(compare(), 1);
  EXPECT_THAT(tests_in(suites), ElementsAre("a.ptx young skipped", "a.ptx wrong failure", "a.ptx right",
                                            "a.ptx idle skipped", "a.ptx old failure", "b.ptx whole file error",
                                            "c.ptx gone failure", "d.ptx whole file failure"));
  for (const auto& [attribute, count] : {std::pair{"tests", 8}, {"failures", 4}, {"errors", 1}, {"skipped", 2}}) {
    EXPECT_EQ(suites.get_child("<xmlattr>").get<int>(attribute), count) << attribute;
  }
}

TEST_F(Junit, AKernelWhoseWholeFileIsLostSaysSo) {
  module("before/a.ptx", adding("k", 1));
  pair("b.ptx", adding("k", 1), adding("k", 1));
  const Xml suites = written_by(compare(), 4);
  EXPECT_EQ(suites.get<std::string>("testsuite.testcase.failure.<xmlattr>.message"),
            "its rewrite '" + after + "/a.ptx' is missing");
}

TEST_F(Junit, AMismatchOfOneModuleHasItsReplayCommand) {
  pair("a.ptx", adding("k", 1), adding("k", 2));
  const Xml suites = written_by({"verify", before + "/a.ptx", "--auto", "--against", after + "/a.ptx"}, 1);
  EXPECT_THAT(suites.get<std::string>("testsuite.testcase.failure"), HasSubstr("ptxemu verify '" + before + "/a.ptx'"));
  EXPECT_EQ(suites.get<int>("testsuite.<xmlattr>.failures"), 1);
}

TEST_F(Junit, OverloadsKeepNamesThatTellThemApart) {
  module("before/a.ptx", adding("_Z1fPi", 1) + adding("_Z1fPj", 1) + adding("_Z1gIfEvPT_", 1));
  EXPECT_THAT(tests_in(written_by({"verify", before, "--auto", "--maxreg", "16"}, 0)),
              ElementsAre("a.ptx _Z1fPi", "a.ptx _Z1fPj", "a.ptx g<float>"));
}

TEST_F(Junit, AFolderInWhichNothingIsJudgedIsNoSuccess) {
  pair("a.ptx", idle("k"), idle("k"));
  EXPECT_THAT(tests_in(written_by(compare(), 4)), ElementsAre("before whole folder error", "a.ptx k skipped"));
}

TEST_F(Junit, ALaunchOfOnesOwnIsOneTest) {
  pair("a.ptx", adding("k", 1), adding("k", 2));
  const auto tests = [&](const std::string& against, const std::string& buffer, int code) {
    return tests_in(
        written_by({"verify", before + "/a.ptx", "--against", against, "--block", "2", "--arg", buffer}, code));
  };
  EXPECT_THAT(tests(before + "/a.ptx", "out=u32[2]", 0), ElementsAre("a.ptx whole file"));
  EXPECT_THAT(tests(after + "/a.ptx", "out=u32[2]", 1), ElementsAre("a.ptx whole file failure"));
  EXPECT_THAT(tests(after + "/a.ptx", "out=u32[1]", 3), ElementsAre("a.ptx whole file error"));
}

TEST_F(Junit, AnErrorReplacesTheReportOfAnEarlierRun) {
  pair("a.ptx", adding("k", 1), adding("k", 1));
  EXPECT_THAT(tests_in(written_by(compare(), 0)), ElementsAre("a.ptx k"));
  std::filesystem::remove_all(after);
  EXPECT_THAT(tests_in(written_by(compare(), 2)), ElementsAre("before whole file error"));
}

TEST_F(Junit, NotEvenARunThatNeverStartsLeavesAnOlderReportStanding) {
  pair("a.ptx", adding("k", 1), adding("k", 1));
  const std::string broken = scratch.write("launch.json", "{");
  for (const Words& words :
       {compare({"--no-such-flag"}), compare({"--rtol", "x"}), Words{"verify", broken, "--maxreg", "8"}}) {
    EXPECT_THAT(tests_in(written_by(compare(), 0)), ElementsAre("a.ptx k"));
    EXPECT_THAT(tests_in(written_by(words, 2)), ElementsAre("ptxemu verify whole file error"));
  }
}

TEST_F(Junit, AnyBytesInANameOrAMessageStayValidXml) {
  module("before/<a&\"b'>]]>\x01\x1b caf\xe9.\uFFFF\u00e9.ptx", "\x02 <\xff&");
  EXPECT_THAT(tests_in(written_by({"verify", before, "--auto", "--maxreg", "16"}, 2)),
              ElementsAre("<a&\"b'>]]>\uFFFD\uFFFD caf\uFFFD.\uFFFD\u00e9.ptx whole file error"));
  if (!support::find_program("xmllint")) GTEST_SKIP() << "there is no xmllint, which is stricter than Boost's parser";
  EXPECT_EQ(shell("xmllint --noout report.xml"), 0);
}

TEST_F(Junit, ItNeverReplacesAnInput) {
  pair("sub/a.ptx", adding("k", 1), adding("k", 1));
  const std::string original = before + "/sub/a.ptx";
  const std::string rewrite = after + "/sub/a.ptx";
  const std::string data = scratch.write("data.bin", std::string(128, 'x'));
  const std::string gpu = scratch.write("gpu.json", "{}");
  const Words launch{"verify", original, "--against", rewrite, "--arg", "out=u32:" + data, "--gpu", gpu};
  const Words generated{"verify", original, "--auto", "--against", rewrite, "--arg", "0=out=u32:" + data, "--gpu", gpu};
  const auto expect_refusal = [](Words words, const std::string& input) {
    words.insert(words.end(), {"--junit", input});
    EXPECT_THAT(report_of(words, 2)["error"]["message"], HasSubstr("would overwrite")) << input;
  };
  for (const std::string& input : {original, rewrite, data, gpu}) {
    expect_refusal(launch, input);
    expect_refusal(generated, input);
  }
  expect_refusal(compare(), original);
  expect_refusal(compare(), rewrite);
  expect_refusal({"verify", before, "--auto", "--against", scratch.path("absent")}, original);
}

TEST_F(Junit, AFileThatCannotBeWrittenIsRefusedBeforeTheWork) {
  pair("a.ptx", adding("k", 1), adding("k", 2));
  const Json refusal = report_of(compare({"--junit", scratch.path("absent/report.xml")}), 2);
  EXPECT_THAT(refusal["error"]["message"], HasSubstr("cannot write"));
  EXPECT_FALSE(refusal.contains("kernels"));
}

TEST_F(Junit, AFullDiskIsAnErrorButLosesNoVerdict) {
  pair("a.ptx", adding("k", 1), adding("k", 2));
  EXPECT_EQ(report_of(compare({"--junit", "/dev/full"}), 2)["kernels"].at(0)["status"], "mismatch");
}

}  // namespace
}  // namespace ptxemu::cli
