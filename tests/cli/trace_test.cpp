// `trace`, `--gpu` and `run --step`, on kernels small enough to follow on paper.
#include <fmt/core.h>
#include <zstd.h>

#include <boost/algorithm/string.hpp>
#include <cstring>
#include <filesystem>

#include "tests/cli/program.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::cli {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

const std::string header = "launch,sm,warp,block,step,line,opcode,access,register,bank,mask,spill,virtual";

Words split(const std::string& text, const char* separators) {
  Words parts;
  return boost::split(parts, text, boost::is_any_of(separators));
}

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

class Kernel : public testing::Test {
 protected:
  // The body begins on line 7.
  std::string allocated(const std::string& body, const std::string& functions = "") const {
    return module(functions, "$ptxemu_allocated_8:", body);
  }
  std::string unallocated(const std::string& body, const std::string& functions = "") const {
    return module(functions, ".reg .s32 i, j; .reg .f32 f; .reg .f64 d; .reg .b32 b; .reg .pred p;", body);
  }

  // Writes t.csv.
  Json trace(const std::string& input, const Words& flags = {}, int code = 0) const {
    return report_of(Words{"trace", input, "-o", scratch.path("t.csv")} + flags, code);
  }
  Json description(const std::string& name = "t.csv") const { return Json::parse(scratch.read(name + ".json")); }

  // Of each row, the named columns with spaces between them.
  Words columns(const std::string& names, const std::string& file = "t.csv") const {
    const Words lines = split(scratch.read(file), "\n");
    const Words all_names = split(lines.front(), ",");
    Words rows;
    for (std::size_t line = 1; line + 1 < lines.size(); ++line) {
      const Words fields = split(lines[line], ",");
      EXPECT_EQ(fields.size(), all_names.size());
      Words chosen;
      for (const std::string& name : split(names, " ")) {
        chosen.push_back(fields.at(std::ranges::find(all_names, name) - all_names.begin()));
      }
      rows.push_back(boost::join(chosen, " "));
    }
    return rows;
  }

  test::Scratch scratch;

 private:
  std::string module(const std::string& functions, const std::string& preamble, const std::string& body) const {
    return scratch.write("k.ptx", ".version 8.3\n.target sm_80\n.address_size 64\n" + functions + R"( .entry k() {
      .reg .b32 %R<8>; .reg .b16 %RH<8>; .reg .b64 %RD<8>; .reg .pred %P<7>; .local .b32 __ptxemu_spill; .shared .b32 s[8];
      )" + preamble + '\n' + body + "\n}\n");
  }
};

using Trace = Kernel;

const std::string one_write = "mov.u32 %R3, 1;";
const std::string two_steps =
    "mov.u32 %R7, %tid.x;\n"
    "st.local.b32 [__ptxemu_spill], %R7; // 41: spill %r47";

TEST_F(Trace, ARowSaysWhoAccessedWhichRegisterAndWhen) {
  EXPECT_EQ(trace(allocated(two_steps), {"--grid", "2", "--block", "3"})["rows"], 4);
  EXPECT_EQ(scratch.read("t.csv"), header +
                                       "\n0,0,0,0,0,7,mov.u32,W,7,1,00000007,0,"
                                       "\n0,0,0,0,1,41,st.local.b32,R,7,1,00000007,1,%r47"
                                       "\n0,1,0,1,0,7,mov.u32,W,7,1,00000007,0,"
                                       "\n0,1,0,1,1,41,st.local.b32,R,7,1,00000007,1,%r47\n");
}

TEST_F(Trace, NamesTheInputsRegistersAfterAllocatingThem) {
  trace(unallocated("mov.u32 i, %clock;\nadd.s32 j, i, 1;\nst.shared.s32 [s], j;"));
  EXPECT_THAT(columns("line access virtual"), ElementsAre("7 W i", "8 R i", "8 W j", "9 R j"));
}

TEST_F(Trace, NpyHoldsTheSameRowsAsPackedRecords) {
  report_of({"trace", allocated(two_steps), "--grid", "2", "--block", "3", "-o", scratch.path("t.npy")});
  const std::string file = scratch.read("t.npy");
  const std::size_t data = file.find('\n') + 1;
  EXPECT_EQ(file.substr(0, 10),
            std::string("\x93NUMPY\x01\x00", 8) + char((data - 10) % 256) + char((data - 10) / 256));
  EXPECT_EQ(data % 64, 0U);
  EXPECT_EQ(boost::erase_all_copy(file.substr(10, data - 10), " "),
            "{'descr':[('launch','<u4'),('sm','<u2'),('warp','<u2'),('block','<u8'),('step','<u8'),('line','<u4'),"
            "('opcode','<u4'),('access','<U1'),('register','<u2'),('bank','<u1'),('mask','<u4'),('spill','<u1'),"
            "('virtual','<u4'),],'fortran_order':False,'shape':(4,)}\n");
  ASSERT_EQ(file.size(), data + std::size_t{4} * 48);

  std::vector<std::uint64_t> last_row;
  const char* field = &file[file.size() - 48];
  for (const std::size_t size : {4, 2, 2, 8, 8, 4, 4, 4, 2, 1, 4, 1, 4}) {
    std::memcpy(&last_row.emplace_back(), field, size);
    field += size;
  }
  EXPECT_THAT(last_row, ElementsAre(0, 1, 0, 1, 1, 41, 1, 'R', 7, 1, 7, 1, 1));
  EXPECT_EQ(description("t.npy")["listing"][1]["opcode"], "st.local.b32");
  EXPECT_EQ(description("t.npy")["virtual"][1], "%r47");
}

TEST_F(Trace, NoRowIsLostOrTornBetweenPiecesCompressedOrNot) {
  const Words launch{allocated(one_write), "--grid", "20000"};
  std::string want = header + '\n';
  // An sm_80 has 108 SMs, each with room for 32 such blocks.
  for (int b = 0; b < 20'000; ++b) {
    want += fmt::format("0,{},{},{},0,7,mov.u32,W,3,1,00000001,0,\n", b % 108, b / 108 % 32, b);
  }
  for (const char* name : {"t.csv", "t.csv.zst"}) report_of(Words{"trace", "-o", scratch.path(name)} + launch);
  EXPECT_TRUE(scratch.read("t.csv") == want);
  const std::string packed = scratch.read("t.csv.zst");
  std::string unpacked(want.size(), 0);
  EXPECT_EQ(ZSTD_decompress(unpacked.data(), unpacked.size(), packed.data(), packed.size()), want.size());
  EXPECT_TRUE(unpacked == want);
}

TEST_F(Trace, TheDescriptionHasTheLaunchTheGpuAndTheListing) {
  trace(allocated(two_steps), {"--grid", "2,3", "--block", "64", "--arch", "sm_61", "--only-blocks", "0,2-3"});
  const Json json = description();
  EXPECT_EQ(json["version"], 1);
  EXPECT_EQ(json["complete"], true);
  EXPECT_EQ(json["rows"], 12);
  EXPECT_EQ(json["filter"]["blocks"], Json::parse("[[0, 0], [2, 3]]"));
  EXPECT_EQ(json["architecture"]["arch"], "sm_61");
  EXPECT_EQ(json["architecture"]["banks"], 4);
  EXPECT_EQ(json["launches"][0]["grid"], Json({2, 3, 1}));
  EXPECT_EQ(json["launches"][0]["registers"], 8);
  EXPECT_EQ(json["listing"][1], Json::parse(R"({"function": "k", "line": 41, "opcode": "st.local.b32", "spill": true,
                                               "text": "st.local.b32 [__ptxemu_spill], %R7", "origin": "spill %r47"})"));
}

TEST_F(Trace, FiltersKeepTheRowsWhoseColumnsMatchThemAll) {
  trace(allocated(two_steps),
        {"--grid", "5", "--block", "96", "--only-blocks", "0,3-9", "--only-warps", "1", "--only-lines", "40-41"});
  EXPECT_THAT(columns("block warp step line"), ElementsAre("0 1 1 41", "3 1 1 41", "4 1 1 41"));
  EXPECT_THAT(trace(allocated(two_steps), {"--only-lines", "99"})["warnings"][0]["message"], HasSubstr("no row"));
  for (const char* list : {"", "3-1", "1,", "a", "1-"}) trace(allocated(two_steps), {"--only-warps", list}, 2);
}

TEST_F(Trace, AKernelFilterTakesAPlainNameAndKeepsTheLaunchesNumbers) {
  allocated(one_write, ".entry _Z4fillv() { .reg .b32 %R0; $ptxemu_allocated_1: mov.u32 %R0, 0; }");
  const std::string input =
      scratch.write("launch.json", R"({"module": "k.ptx", "launches": [{"kernel": "k"}, {"kernel": "fill"}]})");
  trace(input, {"--only-kernel", "fill"});
  EXPECT_THAT(columns("launch register"), ElementsAre("1 0"));
  EXPECT_THAT(trace(input, {"--only-kernel", "fil"}, 2)["error"]["hint"], HasSubstr("fill"));
}

const std::string guarded =
    "mov.u32 %R0, %tid.x;\n"
    "setp.eq.u32 %P1, %R0, 1;\n"
    "@%P1 add.u32 %R0, %R0, 10;\n"
    "setp.gt.u32 %P2, %R0, 99;\n"
    "@%P2 mov.u32 %R0, 0;";

TEST_F(Trace, AMaskHasTheLanesThatExecuteAndWithNoneThereIsNoRow) {
  trace(allocated(guarded), {"--block", "3", "--only-lines", "9,11"});
  EXPECT_THAT(columns("line access mask"), ElementsAre("9 R 00000002", "9 W 00000002"));
}

TEST_F(Trace, EveryLaneThatReachesAGuardReadsIt) {
  trace(allocated(guarded), {"--block", "3", "--predicates", "--values", "--only-lines", "8-9,11"});
  EXPECT_THAT(columns("line access predicate register mask value0 value1 value2"),
              ElementsAre("8 R 0 0 00000007 0 1 2", "8 W 1 1 00000007 0 1 0", "9 R 1 1 00000007 0 1 0",
                          "9 R 0 0 00000002 0 1 0", "9 W 0 0 00000002 0 11 0", "11 R 1 2 00000007 0 0 0"));
}

TEST_F(Trace, AValueIsOneWordAndANarrowOneHasZerosAboveIt) {
  trace(allocated("mov.b64 %RD2, 0x500000009;\nmov.s16 %RH3, -1;"), {"--values"});
  EXPECT_THAT(columns("register value0 value31"), ElementsAre("2 9 0", "3 5 0", "3 65535 0"));
}

TEST_F(Trace, AShufflesValuesAreThoseThatItDelivers) {
  trace(allocated("mov.u32 %R0, %tid.x;\nshfl.sync.bfly.b32 %R0, %R0, 1, 31, -1;"),
        {"--block", "32", "--values", "--only-lines", "8"});
  EXPECT_THAT(columns("access value0 value31"), ElementsAre("R 0 31", "W 1 30"));
}

TEST_F(Trace, TheMemoryTraceHasEachAccessInTheSpaceThatItReaches) {
  const std::string input = allocated(
      "mov.u32 %R0, %tid.x; mov.u64 %RD2, s; mad.wide.u32 %RD2, %R0, 8, %RD2; cvta.shared.u64 %RD2, %RD2;\n"
      "st.v2.b32 [%RD2], {%R0, %R0};\n"
      "atom.shared.add.u32 %R1, [s+4], 1;\n"
      "st.local.b32 [__ptxemu_spill], %R0;\n"
      "ld.local.b32 %R0, [__ptxemu_spill];");
  EXPECT_EQ(trace(input, {"--block", "2", "--memory", scratch.path("m.csv")})["memory_rows"], 4);
  EXPECT_THAT(columns("line access space bytes mask spill address2", "m.csv"),
              ElementsAre("8 W shared 8 00000003 0 0", "9 A shared 4 00000003 0 0", "10 W local 4 00000003 1 0",
                          "11 R local 4 00000003 1 0"));
  const int s = std::stoi(columns("address0", "m.csv").at(0));
  EXPECT_EQ(columns("address1", "m.csv").at(0), std::to_string(s + 8));
  EXPECT_EQ(columns("address0 address1", "m.csv").at(1), fmt::format("{0} {0}", s + 4));
  EXPECT_EQ(description()["memory"]["file"], "m.csv");
  EXPECT_THAT(trace(input, {"--memory", scratch.path("./t.csv")}, 2)["error"]["message"], HasSubstr("cannot both"));
}

TEST_F(Trace, AfterAFaultItIsKeptAndMarked) {
  EXPECT_EQ(trace(allocated(one_write + "\ntrap;\n" + one_write), {}, 3)["complete"], false);
  EXPECT_THAT(columns("line"), ElementsAre("7"));
  EXPECT_EQ(description()["complete"], false);
  EXPECT_EQ(description()["fault"]["kind"], "trap");
  EXPECT_EQ(description()["fault"]["line"], 8);
}

TEST_F(Trace, AFullDiskIsAnErrorThatLeavesAnOlderTraceAsItWas) {
  scratch.write("t.csv", "older");
  for (const char* name : {"full.csv", "full.csv.zst", "full.npy"}) {
    std::filesystem::create_symlink("/dev/full", scratch.path(name));
    const Json error = trace(allocated(two_steps), {"--memory", scratch.path(name)}, 2)["error"];
    EXPECT_EQ(error["kind"], "io");
    EXPECT_THAT(error["message"], EndsWith(name + std::string("': No space left on device")));
    std::filesystem::remove(scratch.path(name));
  }
  EXPECT_EQ(scratch.read("t.csv"), "older");
  EXPECT_THAT(scratch.names(), ElementsAre("k.ptx", "t.csv"));
}

class GpuFile : public Kernel {
 protected:
  Words gpu(const std::string& json) const { return {"--gpu", scratch.write("gpu.json", json)}; }
};

TEST_F(GpuFile, ChangesWhereBlocksRunAndWhichBankHoldsARegister) {
  trace(allocated(one_write),
        gpu(R"({"sms": 2, "blocks_per_sm": 2, "banks": 3, "mapping": "warp-shifted"})") + Words{"--grid", "5"});
  EXPECT_THAT(columns("sm warp bank"), ElementsAre("0 0 0", "1 0 0", "0 1 1", "1 1 1", "0 0 0"));
}

TEST_F(GpuFile, TheFilesSizeLimitsOccupancyAndTheCapInEveryCommand) {
  const Words small = gpu(R"({"registers_per_sm": 16384})") + Words{"--block", "1024"};
  // 32 warps of 8 registers take 8,192 of them.
  EXPECT_EQ(report_of(Words{"run", allocated(one_write)} + small)["launches"][0]["blocks_per_sm"], 2);
  EXPECT_EQ(report_of(Words{"alloc", unallocated(one_write)} + small)["kernels"][0]["maxreg"], 16);
}

TEST_F(GpuFile, ChangesTheArchitectureOfTheFlagOrElseItsOwn) {
  const Words kepler = gpu("\xef\xbb\xbf{\"arch\": \"sm_35\",\r\n\"cache_entries\": 8}");
  trace(allocated(one_write), kepler);
  const Json architecture = description()["architecture"];
  EXPECT_EQ(architecture["mapping"], "kepler");
  EXPECT_EQ(architecture["cache_entries"], 8);
  trace(allocated(one_write), kepler + Words{"--arch", "sm_70"});
  EXPECT_EQ(description()["architecture"]["reads_per_bank"], 2);

  // What a trace says of its GPU is itself a GPU file.
  trace(allocated(one_write), gpu(architecture.dump()));
  EXPECT_EQ(description()["architecture"], architecture);
}

TEST_F(GpuFile, ABlockThatFitsOnNoSmIsRefused) {
  for (const char* json : {R"({"warps_per_sm": 1})", R"({"shared_per_sm": 512})"}) {
    EXPECT_THAT(trace(unallocated(one_write), gpu(json) + Words{"--block", "64"}, 2)["error"]["message"],
                HasSubstr("does not fit on an SM"));
  }
}

TEST_F(GpuFile, IsRefusedWithTheCause) {
  for (const auto& [json, cause] : {std::pair{R"({"bank": 2})", "unknown key 'bank'"},
                                    {R"({"banks": 0})", "banks: expected a whole number from 1 to 256"},
                                    {R"({"sms": 1.5})", "sms: expected a whole number"},
                                    {R"({"mapping": "xor"})", "unknown choice 'xor'"},
                                    {R"({"mapping": "sub-core"})", "needs a multiple of 4 banks"},
                                    {R"({"arch": "sm_35", "banks": 8})", "'kepler' needs 4 banks"},
                                    {R"({"arch": "sm_1"})", "no model of a GPU named 'sm_1'"},
                                    {R"({"version": 2})", "version 1"},
                                    {"[]", "expected an object"}}) {
    EXPECT_THAT(trace(allocated(one_write), gpu(json), 2)["error"]["message"], HasSubstr(cause));
  }
}

class Step : public Kernel {
 protected:
  // The lines of the steps, each with its spaces squeezed.
  static Words steps(const Words& flags, int code = 0) {
    const Outcome outcome = ptxemu(Words{"run"} + flags);
    EXPECT_EQ(outcome.code, code) << outcome.err;
    std::string text = outcome.out.substr(0, outcome.out.find("\n\n"));
    while (boost::contains(text, "  ")) boost::replace_all(text, "  ", " ");
    Words lines = split(text, "\n");
    std::erase_if(lines, [](const std::string& line) { return !line.starts_with(' ') || line.starts_with(" step"); });
    for (std::string& line : lines) boost::trim(line);
    return lines;
  }
};

TEST_F(Step, ShowsEachValueAsItsTypeSuggests) {
  const std::string input = unallocated(
      "mov.u32 i, %tid.x;\nsub.s32 i, 30, i;\ncvt.rn.f32.s32 f, i;\ncvt.f64.f32 d, f;\nmov.b32 b, f;\n"
      "cvt.rn.f16x2.f32 b, f, 0f3FC00000;\nmov.u64 %RD0, 0x20000000000;");
  EXPECT_THAT(steps({input, "--block", "64", "--step", "0:33"}),
              ElementsAre("0 7 mov.u32 i, %tid.x -> i=33", "1 8 sub.s32 i, 30, i i=33 -> i=-3",
                          "2 9 cvt.rn.f32.s32 f, i i=-3 -> f=-3", "3 10 cvt.f64.f32 d, f f=-3 -> d=-3",
                          "4 11 mov.b32 b, f f=-3 -> b=0xc0400000", EndsWith("-> b={1.5, -3}"),
                          EndsWith("-> %RD0=0x20000000000")));
}

TEST_F(Step, FollowsOnlyItsThreadWhichCoordinatesMayName) {
  const std::string input = unallocated(
      "mov.u32 i, %tid.y; mov.u32 j, %ctaid.y; setp.eq.s32 p, i, j;\n@p bra end;\nmov.u32 i, 9;\nend: ret;");
  const Words launch{input, "--grid", "2,2", "--block", "2,2", "--step"};
  EXPECT_THAT(steps(launch + Words{"0,1:1,1"}), ElementsAre(EndsWith("i=1"), EndsWith("j=1"), EndsWith("-> p=true"),
                                                            "3 8 @p bra end p=true", EndsWith("10 ret")));
  EXPECT_THAT(steps(launch + Words{"1:2"}),
              ElementsAre(EndsWith("i=1"), EndsWith("j=0"), EndsWith("-> p=false"), EndsWith("p=false (skipped)"),
                          EndsWith("i=9"), EndsWith("ret")));
  for (const char* thread : {"4:0", "0:4", "2,0:0", "0", "0:", "0:0,0,0,0"}) {
    report_of(Words{"run"} + launch + Words{thread}, 2);
  }
}

TEST_F(Step, ACallsResultStandsWithTheCall) {
  const std::string input = unallocated("mov.s32 i, 4;\ncall (j), twice, (i);",
                                        ".func (.reg .s32 y) twice(.reg .s32 x) { add.s32 y, x, x; ret; }");
  EXPECT_THAT(steps({input, "--step", "0:0"}),
              ElementsAre(EndsWith("i=4"), EndsWith("i=4 -> j=8"), EndsWith("x=4 -> y=8"), EndsWith("ret")));
}

TEST_F(Step, AllocatedCodeShowsBothNamesOfARegister) {
  const std::string input = allocated("mov.u32 %R7, 5; // 41: mov.u32 %r47, 5");
  EXPECT_THAT(steps({input, "--step", "0:0"}), ElementsAre("0 41 mov.u32 %R7, 5 -> %R7(%r47)=5"));
  EXPECT_EQ(report_of({"run", input, "--step", "0:0"})["steps"], Json::parse(R"([{
      "launch": 0, "step": 0, "function": "k", "call_depth": 0, "line": 41, "instruction": "mov.u32 %R7, 5",
      "executed": true, "reads": [], "memory": [],
      "writes": [{"register": "%R7", "virtual": "%r47", "type": "u32", "value": "5", "bits": "0x00000005"}]}])"));
}

TEST_F(Step, TheLastStepsLeadUpToAFault) {
  const Words flags{unallocated("mov.s32 i, 1;\nmov.u64 %RD0, 8;\nld.global.s32 i, [%RD0];\nret;"), "--step", "0:0",
                    "--step-limit", "2"};
  EXPECT_THAT(steps(flags, 3), ElementsAre(StartsWith("1 8 "), EndsWith("%RD0=0x8 [load global 0x8]")));
  EXPECT_EQ(report_of(Words{"run"} + flags, 3)["omitted_steps"], 1);
}

}  // namespace
}  // namespace ptxemu::cli
