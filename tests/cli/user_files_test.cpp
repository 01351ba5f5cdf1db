// Files as people have them, and names as people type them.
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>

#include "tests/cli/program.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::cli {
namespace {

using namespace std::string_literals;
using boost::replace_all_copy;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

// Line 8 stores 7.
const std::string seven = R"(// A comment.
.version 8.0
.target sm_80
.address_size 64
.entry k(.param .u64 out) { .reg .b64 %d; /* Two
  lines. */ .loc 1 2 0
  ld.param.u64 %d, [out];
  st.global.u32 [%d], 7;  // The end.
}
.file 1 "k.cu"
)";
const std::string eight = replace_all_copy(seven, "], 7", "], 8");

const std::string launch = R"(// A comment.
{"module": "k.ptx", "buffers": {"out": {"type": "u32", "count": 1}},
 "launches": [{"kernel": "k", "args": ["out"]}],
 "expect": {"out": {"type": "u32", "values": [7]}}}
)";

std::vector<std::string> ways_to_save(const std::string& text) {
  return {replace_all_copy(text, "\n", "\r\n"),
          replace_all_copy(text, "\n", "\r"),
          replace_all_copy(text, "\n", "\r\r\n"),
          "\xef\xbb\xbf" + text,
          text + '\0',
          text + "\0\n"s,
          text.substr(0, text.size() - 1),
          replace_all_copy(text, " ", "\t"),
          replace_all_copy(text, "comment", "caf\xc3\xa9"),
          replace_all_copy(text, "comment", "caf\xe9")};
}

std::string in_utf16(const std::string& text) {
  std::string wide = "\xff\xfe";
  for (const char c : text) wide += {c, '\0'};
  return wide;
}

// A pipe that holds a short text, as <(...) makes one.
class Pipe {
 public:
  explicit Pipe(const std::string& text) {
    EXPECT_EQ(pipe(ends_), 0);
    EXPECT_EQ(write(ends_[1], text.data(), text.size()), std::ssize(text));
    close(ends_[1]);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() { close(ends_[0]); }

  int descriptor() const { return ends_[0]; }
  std::string path() const { return "/dev/fd/" + std::to_string(ends_[0]); }

 private:
  int ends_[2] = {};
};

Json report_with_input(const std::string& text, const Words& words, int code = 0) {
  const int own = dup(STDIN_FILENO);
  dup2(Pipe(text).descriptor(), STDIN_FILENO);
  Json report = report_of(words, code);
  dup2(own, STDIN_FILENO);
  close(own);
  return report;
}

class UserFiles : public testing::Test {
 protected:
  static std::string message_of(const Words& words) { return report_of(words, 2)["error"]["message"]; }

  test::Scratch scratch;
  const std::string module = scratch.write("k.ptx", seven);
  const std::string launch_file = scratch.write("launch.json", launch);
};

TEST_F(UserFiles, AModuleGivesTheSameResultAndLinesHoweverItIsSaved) {
  report_of({"profile", launch_file, "-o", scratch.path("clean.csv")});
  for (const std::string& text : ways_to_save(seven)) {
    scratch.write("k.ptx", text);
    report_of({"profile", launch_file, "-o", scratch.path("lines.csv")});
    EXPECT_EQ(scratch.read("lines.csv"), scratch.read("clean.csv"));
    EXPECT_EQ(report_of({"run", module, "--arg", "0"}, 3)["error"]["line"], 8);
  }
}

TEST_F(UserFiles, ALaunchFileGivesTheSameResultAndLinesHoweverItIsSaved) {
  const std::string other = scratch.write("other.ptx", eight);
  for (const std::string& text : ways_to_save(launch)) {
    scratch.write("launch.json", text);
    report_of({"run", launch_file});
    EXPECT_EQ(report_of({"run", launch_file, "--module", other}, 1)["error"]["line"], 4);
  }
}

TEST_F(UserFiles, AGpuFileHoldsHoweverItIsSaved) {
  for (const std::string& text : ways_to_save("// A comment.\n{\"warps_per_sm\": 1,\n\"blocks_per_sm\": 1}\n")) {
    EXPECT_THAT(message_of({"run", module, "--arg", "0", "--block", "64", "--gpu", scratch.write("gpu.json", text)}),
                HasSubstr("does not fit on an SM"));
  }
}

TEST_F(UserFiles, NoOutputReplacesASourceFileButEachReplacesItsOwnKind) {
  const std::string source = scratch.write("mine.cu", "__global__ void k() {}");
  for (Words words : {Words{"alloc", saxpy_ptx, "-o"},
                      {"info", saxpy_ptx, "--save-ptx"},
                      {"verify", saxpy, "--maxreg", "16", "--junit"}}) {
    words.push_back(source);
    EXPECT_THAT(report_of(words, 2)["error"]["message"], testing::HasSubstr("another kind of file"));
    EXPECT_EQ(scratch.read("mine.cu"), "__global__ void k() {}");
  }
  for (const auto& [command, name] : {std::pair{"profile", "p.json"},
                                      {"profile", "p.csv"},
                                      {"profile", "p.html"},
                                      {"trace", "t.npy"},
                                      {"trace", "t.csv"},
                                      {"trace", "t.csv.zst"}}) {
    for (int run = 0; run < 2; ++run) report_of({command, saxpy, "-o", scratch.path(name)});
  }
}

TEST_F(UserFiles, Utf16IsNamed) {
  const std::string cause = "this file is in UTF-16, not UTF-8";
  EXPECT_EQ(message_of({"info", scratch.write("wide.ptx", in_utf16(seven))}), cause);
  EXPECT_EQ(message_of({"run", scratch.write("wide.json", in_utf16(launch))}), cause);
  EXPECT_EQ(message_of({"run", launch_file, "--gpu", scratch.write("wide.json", in_utf16("{}"))}), cause);
}

TEST_F(UserFiles, QuotedSourceReachesEveryFormatAsUtf8) {
  scratch.write("k.ptx", replace_all_copy(seven, "k.cu", "k\xe9.cu"));
  scratch.write("k\xe9.cu", "\xef\xbb\xbf// one\r*out = 7;  // caf\xe9 \xc3\xa9\r");
  for (const char* name : {"p.csv", "p.json", "p.html"}) {
    report_of({"profile", launch_file, "-o", scratch.path(name)});
    EXPECT_THAT(scratch.read(name), HasSubstr("k\uFFFD.cu")) << name;
    EXPECT_THAT(scratch.read(name), Not(HasSubstr("\xe9"))) << name;
  }
  EXPECT_EQ(Json::parse(scratch.read("p.json"))["kernels"][0]["source_lines"][0]["text"],
            "*out = 7;  // caf\uFFFD \u00e9");
}

TEST_F(UserFiles, EveryCommandTakesAModuleOnStandardInput) {
  EXPECT_EQ(report_with_input(seven, {"info", "-"})["kernels"][0]["kernel"], "k");
  report_with_input(seven, {"alloc", "-", "-o", scratch.path("out.ptx")});
  report_of({"run", launch_file, "--module", scratch.path("out.ptx")});
  report_with_input(seven, {"run", "-", "--arg", "y=u32[1]", "--save", scratch.path(".")});
  EXPECT_EQ(scratch.read("y.bin"), "\7\0\0\0"s);
  report_with_input(seven, {"verify", "-", "--auto", "--maxreg", "8"});
  report_with_input(seven, {"trace", "-", "--arg", "y=u32[1]", "-o", scratch.path("t.csv")});
  EXPECT_EQ(report_with_input(seven, {"sweep", "-", "--arg", "y=u32[1]", "--maxreg", "8,16"})["rows"].size(), 2U);
}

TEST_F(UserFiles, StandardInputMayBeTheOtherModule) {
  EXPECT_EQ(report_with_input(eight, {"run", launch_file, "--module", "-"}, 1)["error"]["element"]["got"], "8");
  EXPECT_EQ(report_with_input(eight, {"verify", launch_file, "--against=-"}, 1)["error"]["element"]["got"], "8");
}

TEST_F(UserFiles, APipeServesAJobThatReadsItsModuleTwice) {
  const Words words{"profile", "-", "--arg", "y=u32[1]", "-o", scratch.path("p.html")};
  EXPECT_EQ(report_with_input(seven, words)["warnings"], Json::array());
  report_of({"profile", launch_file, "--module", Pipe(seven).path(), "-o", scratch.path("p.html")});
}

TEST_F(UserFiles, EveryTrialGetsAnArrayThatCameFromAPipe) {
  const Json report = report_of(
      {"verify", module, "--auto", "--maxreg", "8", "--trials", "40", "--arg", "y=u32:" + Pipe("1234").path()});
  EXPECT_EQ(report["kernels"][0]["coverage"], 1);
}

TEST_F(UserFiles, TwoPipesAreTwoFiles) {
  const Json report =
      report_of({"verify", Pipe(seven).path(), "--against", Pipe(eight).path(), "--arg", "y=u32[1]"}, 1);
  EXPECT_EQ(report["error"]["element"]["want"], "7");
  EXPECT_EQ(report["error"]["element"]["got"], "8");
}

TEST_F(UserFiles, ALaunchFileThatIsMadeFromStandardInputReadsItToo) {
  const std::string made = scratch.path("made.json");
  EXPECT_EQ(report_with_input(seven, {"init", "-", "-o", made})["warnings"].size(), 1U);
  report_with_input(seven, {"run", made});
  EXPECT_EQ(message_of({"verify", made, "--against", "-"}), "the module and --against cannot both be standard input");
}

TEST_F(UserFiles, ADashIsOneInputAndNeverAnOutput) {
  EXPECT_EQ(message_of({"verify", "-", "--auto", "--against", "-"}),
            "'-' is given twice, but standard input holds one file");
  EXPECT_EQ(message_of({"alloc", module, "-o", "-"}), "--output cannot take '-'");
}

TEST_F(UserFiles, AnOddPathIsOneWordInAReplayCommand) {
  const std::string odd = scratch.write("it's $(a) \"b\" \u00e9*.ptx", eight);
  EXPECT_THAT(ptxemu({"verify", module, "--auto", "--against", odd}).out,
              HasSubstr(" --against '" + scratch.path("it'\\''s $(a) \"b\" \u00e9*.ptx'")));
}

TEST_F(UserFiles, ADimensionWithAThousandsSeparatorIsNotTakenForTwo) {
  EXPECT_EQ(message_of({"run", module, "--block", "1,024"}), "--block takes '1,024' for several dimensions");
}

TEST_F(UserFiles, ASlipSuggestsWhatWasMeant) {
  scratch.write("k.ptx", seven + ".const .u32 _ZN2ns5scaleE;");
  const std::string with_symbol = scratch.write(
      "symbol.json", replace_all_copy(launch, "\"expect\"", R"("symbols": {"scale": {"hex": "00"}}, "expect")"));
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"run", launch_file, "-maxreg", "8"}, "--maxreg"},
      {{"run", launch_file, "-maxrregcount=8"}, "--maxreg"},
      {{"alloc", module, "--out", "a.ptx"}, "--output"},
      {{"alloc", module, "--allocator", "linear"}, "linear-scan"},
      {{"alloc", module, "--spill-to", "shred"}, "shared"},
      {{"run", module, "--arg", "y=float[4]"}, "f32"},
      {{"run", module, "--arg", "y=f32[4]:ranom:3"}, "random"},
      {{"run", with_symbol}, "_ZN2ns5scaleE"},
      {{"trace", blur, "--only-kernel", "blru", "-o", scratch.path("t.csv")}, "blur"},
      {{"exec", "--trace", scratch.path("t"), "--format", "cvs", "--", "true"}, "csv"},
  };
  for (const auto& [words, meant] : cases) EXPECT_THAT(ptxemu(words).err, EndsWith("did you mean '" + meant + "'?\n"));
  for (const char* name : {"86", "8.6", "SM86", "compute_86"}) {
    EXPECT_THAT(ptxemu({"alloc", module, "--arch", name}).err, HasSubstr("did you mean 'sm_86'?"));
  }
  EXPECT_THAT(ptxemu({"alloc", module, "--arch", "A100"}).err, HasSubstr("hint: the models are sm_13, "));
}

}  // namespace
}  // namespace ptxemu::cli
