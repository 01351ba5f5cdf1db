#include "support/file_kinds.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "support/diagnostic.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::support {
namespace {

class FileKinds : public testing::Test {
 protected:
  bool replaces(FileKind kind, const std::string& name, const std::string& contents) {
    try {
      refuse_other_kind(scratch.write(name, contents), kind);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  test::Scratch scratch;
};

TEST_F(FileKinds, SourceIsNeverReplacedEvenIfItQuotesPtx) {
  EXPECT_FALSE(replaces(FileKind::ptx, "mine.cu", "// .version 8.0\nconst char* ptx = \".version 8.0\";"));
  EXPECT_FALSE(replaces(FileKind::junit_report, "mine.cu", "__global__ void k() {}"));
  std::filesystem::create_symlink(scratch.path("mine.cu"), scratch.path("link.ptx"));
  EXPECT_THROW(refuse_other_kind(scratch.path("link.ptx"), FileKind::ptx), Error);
}

TEST_F(FileKinds, AFileOfTheSameKindIsReplacedUnderAnyName) {
  EXPECT_TRUE(replaces(FileKind::ptx, "out.txt", "\xef\xbb\xbf//\r\n/* a */\n.version 8.0"));
  EXPECT_TRUE(replaces(FileKind::junit_report, "report", "<?xml version=\"1.0\"?>\n<testsuites/>"));
}

TEST_F(FileKinds, ANameDecidesOnlyWhereTheContentsDoNot) {
  EXPECT_TRUE(replaces(FileKind::ptx, "out.PTX", "anything"));
  EXPECT_TRUE(replaces(FileKind::ptx, "made-by-mktemp", ""));
  EXPECT_FALSE(replaces(FileKind::profile, "launch.json", R"({"module": "k.ptx", "launches": []})"));
  EXPECT_FALSE(replaces(FileKind::profile, "package.json", R"({"name": "mine"})"));
  EXPECT_FALSE(replaces(FileKind::profile, "trace.csv", "launch,sm,warp\n"));
  EXPECT_FALSE(replaces(FileKind::trace, "data.npy", "\x93NUMPY {'descr': '<f4'}"));
  EXPECT_FALSE(replaces(FileKind::junit_report, "pom.xml", "<?xml version=\"1.0\"?><project/>"));
}

}  // namespace
}  // namespace ptxemu::support
