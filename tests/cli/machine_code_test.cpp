// The commands on machine code. ptxas's own report is the oracle for its allocation.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/algorithm/string.hpp>

#include "tests/cli/program.h"
#include "tests/helpers/nvidia_tools.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string program = PTXEMU_BINARY_DIR "/ptxemu";
const std::string tests = PTXEMU_SOURCE_DIR "/tests/";

class MachineCode : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_NVIDIA_TOOLS(); }

  // Its kernel finds its buffer's address in %out, and that of its thread's word in %at.
  std::string module(const std::string& name, const std::string& body) const {
    return scratch.write(name, R"(.version 8.0
.target sm_80
.address_size 64
.entry k(.param .u64 out) { .reg .pred %p; .reg .b32 %t, %r<8>; .reg .f32 %f<4>; .reg .b64 %out, %at;
  ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mad.wide.u32 %at, %t, 4, %out;
)" + body + "\nret; }\n");
  }

  std::string cubin(const std::string& ptx, Words flags = {}) const {
    const std::string path = scratch.path(std::filesystem::path(ptx).stem().string() + ".cubin");
    flags.insert(flags.begin(), {"ptxas", "-arch=sm_80", ptx, "-o", path});
    EXPECT_EQ(support::run_process(flags, {}).exit_code, 0);
    return path;
  }

  static Words launch(Words words, const std::string& data = "f32[64]:random") {
    words.insert(words.end(), {"--block", "64", "--arg", "out=" + data});
    return words;
  }

  // Its differences are all rounding errors, so any fusion shows.
  std::string fusable(const std::string& name, const std::string& constant = "1.1") const {
    return module(name, "ld.global.f32 %f0, [%at]; mul.f32 %f1, %f0, " + constant +
                            "; sub.f32 %f1, %f1, %f0; st.global.f32 [%at], %f1;");
  }

  test::Scratch scratch;
};

TEST_F(MachineCode, HasTheRegistersAndSpillsThatPtxasReports) {
  const Json kernel = report_of({"alloc", blur_ptx, "--allocator", "ptxas", "--maxreg", "48", "--ptxas"})["kernels"][0];
  EXPECT_EQ(kernel["allocator"], "ptxas");
  for (const char* key : {"registers", "frame_bytes", "static_spill_store_bytes", "static_spill_load_bytes"})
    EXPECT_EQ(kernel[key], kernel["ptxas"][key]) << key;
  EXPECT_FALSE(kernel["spilled"].empty());
  EXPECT_THAT(ptxemu({"alloc", blur_ptx, "--allocator", "ptxas", "--maxreg", "48"}).out,
              AllOf(HasSubstr("as ptxas allocates it"), HasSubstr("probably")));
}

TEST_F(MachineCode, IsWrittenAsACubinThatRunsAndIsVerified) {
  const std::string path = scratch.path("blur.cubin");
  for (const char* cap : {"64", "32"})
    report_of({"alloc", blur_ptx, "--allocator", "ptxas", "--maxreg", cap, "-o", path});
  const Json run = report_of({"run", blur, "--module", path, "--machine-code"})["launches"][0];
  EXPECT_EQ(run["registers"], 32);
  EXPECT_GT(run["local"]["spill_load_bytes"], 0);
  // Its PTX is in it too, but that is not what is to be judged.
  EXPECT_EQ(report_of({"verify", blur, "--against", path})["after"]["launches"][0]["allocator"], "ptxas");
}

TEST(WithoutNvdisasm, MachineCodeSaysHowToGetIt) {
  if (std::filesystem::exists("/usr/local/cuda/bin/nvdisasm")) GTEST_SKIP() << "the toolkit has one";
  const test::Scratch scratch;
  const auto end = support::run_process(
      {program, "info", tests + "isa/stored/sums.cubin", "--machine-code", "--json"},
      {.environment = {"PATH=/nowhere", "CUDA_HOME=", "CUDA_PATH=", "XDG_CACHE_HOME=" + scratch.path("")},
       .output = scratch.path("report")});
  EXPECT_EQ(end.exit_code, 2);
  EXPECT_THAT(scratch.read("report"), HasSubstr("pip install nvidia-cuda-nvdisasm"));
}

TEST_F(MachineCode, BlamesAFailedAssertionOnItsCall) {
  const std::string ptx = scratch.write("a.ptx", R"(.version 8.0
.target sm_80
.address_size 64
.extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line, .param .b64 function, .param .b64 size);
.global .b8 text[2] = {120, 0};
.entry k() { .reg .b64 %text; cvta.global.u64 %text, text;
  call __assertfail, (%text, %text, 1, %text, 1);
  ret; })");
  const Json error = report_of({"run", ptx, "--allocator", "ptxas"}, 3)["error"];
  EXPECT_EQ(error["kind"], "assert");
  EXPECT_EQ(error["line"], 7);
}

TEST_F(MachineCode, IsAskedForInVainOfPtx) {
  EXPECT_THAT(report_of({"run", saxpy, "--machine-code"}, 2)["error"]["hint"], HasSubstr("--allocator ptxas"));
}

TEST_F(MachineCode, CannotBeAllocatedAgain) {
  const std::string code = cubin(fusable("a.ptx"));
  EXPECT_THAT(report_of(launch({"run", code, "--maxreg", "32"}), 2)["error"]["message"], HasSubstr("is machine code"));
  EXPECT_EQ(report_of({"alloc", code})["kernels"][0]["allocator"], "ptxas");
  EXPECT_EQ(report_of({"info", code})["machine_code"], true);
}

TEST_F(MachineCode, MayFuseWhatThePtxLeavesOpen) {
  const std::string ptx = fusable("a.ptx");
  for (const Words& flags : {Words{"--allocator", "ptxas"}, Words{"--against", cubin(ptx)}}) {
    const Json report = report_of(launch({"verify", ptx, flags[0], flags[1]}));
    EXPECT_THAT(report["warnings"][0]["hint"], HasSubstr("--fmad=false"));
    EXPECT_THAT(ptxemu({"verify", ptx, "--auto", "--trials", "20", flags[0], flags[1]}).out,
                testing::EndsWith("compared, fusion aside\n"));
  }
  EXPECT_TRUE(report_of(launch({"verify", ptx, "--against", cubin(ptx, {"--fmad=false"})}))["warnings"].empty());
}

TEST_F(MachineCode, IsNotExcusedByFusionIfItComputesSomethingElse) {
  const std::string ptx = fusable("a.ptx");
  const std::string other = cubin(fusable("b.ptx", "1.2"), {"-lineinfo"});
  report_of(launch({"verify", ptx, "--against", other}), 1);
  report_of({"verify", ptx, "--auto", "--against", other}, 1);
}

TEST_F(MachineCode, IsInconclusiveWithAPathOfItsOwnThatNeverRan) {
  const std::string store = "st.global.u32 [%at], %t;";
  const std::string plain = module("a.ptx", store);
  const std::string hidden =
      module("b.ptx", store + "mov.u32 %r0, %nctaid.z; setp.eq.u32 %p, %r0, 977; @%p red.global.add.u32 [%at], 1;");
  for (const std::string& original : {plain, cubin(plain)}) {
    for (const std::string& rewrite : {hidden, cubin(hidden)}) {
      EXPECT_THAT(report_of(launch({"verify", original, "--against", rewrite}), 4)["error"]["message"],
                  HasSubstr("never ran"));
    }
  }
  report_of({"verify", plain, "--auto", "--grid", "1", "--trials", "20", "--against", cubin(hidden)}, 4);
  report_of(launch({"verify", plain, "--against", cubin(hidden), "--skip", "evidence"}));
  report_of(launch({"verify", hidden, "--against", cubin(hidden)}));
  report_of(launch({"verify", cubin(hidden), "--against", cubin(hidden)}));
}

TEST_F(MachineCode, MayGiveAnotherNanButNoOtherInteger) {
  const auto storing = [&](const std::string& name, const std::string& type, const std::string& value) {
    return module(name, "st.global." + type + " [%at], " + value + ";");
  };
  report_of(launch(
      {"verify", storing("a.ptx", "f32", "0f7fc00000"), "--against", cubin(storing("b.ptx", "f32", "0f7fffffff"))}));
  report_of(launch({"verify", storing("a.ptx", "s32", "-1"), "--against", cubin(storing("b.ptx", "s32", "-2"))}), 1);
}

TEST_F(MachineCode, ReachesGeneratedMemoryThroughGenericAddresses) {
  report_of({"verify", tests + "corpus/core/generic_pointers/kernel.ptx", "--auto", "--trials", "20", "--allocator",
             "ptxas"});
}

TEST_F(MachineCode, IsAMismatchIfItLosesABarrier) {
  const auto reverse = [&](const std::string& name, const std::string& barrier) {
    return module(
        name,
        ".shared .b32 s[64]; mov.u32 %r0, s; mad.lo.u32 %r1, %t, 4, %r0; st.shared.u32 [%r1], %t;" + barrier +
            "xor.b32 %r2, %t, 63; mad.lo.u32 %r1, %r2, 4, %r0; ld.shared.u32 %r3, [%r1]; st.global.u32 [%at], %r3;");
  };
  const std::string ptx = reverse("a.ptx", "bar.sync 0;");
  const std::string racy = cubin(reverse("b.ptx", ""));
  report_of(launch({"verify", ptx, "--against", cubin(ptx)}, "u32[64]"));
  report_of(launch({"verify", ptx, "--against", racy}, "u32[64]"), 1);
  EXPECT_EQ(report_of(launch({"run", racy, "--sanitize"}, "u32[64]"), 3)["error"]["kind"], "race");
}

TEST_F(MachineCode, PassesTheSanitizerWithAVolatileFlagInSharedMemory) {
  const std::string ptx = module("a.ptx", R"(.shared .b32 flag, data;
    setp.eq.u32 %p, %t, 0; @%p st.shared.u32 [flag], 0; bar.sync 0;
    setp.eq.u32 %p, %t, 40; @!%p bra WAIT;
    st.shared.u32 [data], 7; membar.cta; st.volatile.shared.u32 [flag], 1; ret;
    WAIT: setp.ge.u32 %p, %t, 32; @%p ret;
    POLL: ld.volatile.shared.u32 %r0, [flag]; setp.eq.u32 %p, %r0, 0; @%p bra POLL;
    membar.cta; ld.shared.u32 %r1, [data]; st.global.u32 [%at], %r1;)");
  report_of(launch({"run", cubin(ptx), "--sanitize"}, "u32[64]"));
}

TEST_F(MachineCode, MulticastsATensorCopyToTheBlocksOfItsMask) {
  const std::string ptx = scratch.write("a.ptx", R"(.version 8.0
.target sm_90
.address_size 64
.entry k(.param .u64 in, .param .u64 map, .param .u64 out) .reqnctapercluster 4 {
  .reg .pred %p; .reg .b32 %rank, %r; .reg .b64 %map, %out;
  .shared .align 128 .b32 tile[4]; .shared .b64 landed;
  mov.u32 %rank, %cluster_ctarank; st.shared.u32 [tile+4], 0; mbarrier.init.shared.b64 [landed], 1;
  and.b32 %r, %rank, 1; mul.lo.u32 %r, %r, 16; mbarrier.arrive.expect_tx.shared.b64 _, [landed], %r;
  fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;
  ld.param.u64 %map, [map]; setp.eq.u32 %p, %rank, 0;
  @%p cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [tile], [%map, {4}], [landed], 10;
  WAIT: mbarrier.test_wait.parity.shared.b64 %p, [landed], 0; @!%p bra WAIT;
  ld.shared.u32 %r, [tile+4]; ld.param.u64 %out, [out]; mad.wide.u32 %out, %rank, 4, %out; st.global.u32 [%out], %r;
  barrier.cluster.arrive; barrier.cluster.wait; })");
  const std::string file = scratch.write("a.json", R"({"module": "a.ptx",
    "buffers": {"in": {"type": "u32", "values": [0, 1, 2, 3, 4, 5, 6, 7]}, "out": {"type": "u32", "count": 4},
                "map": {"tensor_map": {"buffer": "in", "dims": [8], "box": [4]}}},
    "launches": [{"kernel": "k", "grid": [4], "block": [1], "args": ["in", "map", "out"]}],
    "expect": {"out": {"type": "u32", "values": [0, 5, 0, 5]}}})");
  report_of({"verify", file, "--allocator", "ptxas"});
}

TEST_F(MachineCode, IsTracedWithItsOffsetsReuseFlagsAndUniformRegisters) {
  report_of({"trace", blur, "--allocator", "ptxas", "--only-warps", "0", "--uniform", "-o", scratch.path("t.csv")});
  const Json description = Json::parse(scratch.read("t.csv.json"));
  EXPECT_EQ(description["allocator"], "ptxas");
  std::map<std::string, std::string> texts;
  for (const Json& entry : description["listing"]) texts[entry["offset"].dump()] = entry["text"];

  Words lines;
  boost::split(lines, boost::trim_copy(scratch.read("t.csv")), boost::is_any_of("\n"));
  EXPECT_THAT(lines.front(), testing::EndsWith("register,bank,mask,spill,virtual,uniform,offset,reuse"));
  std::set<std::string> kinds;
  for (const std::string& line : std::span(lines).subspan(1)) {
    Words row;
    boost::split(row, line, boost::is_any_of(","));
    const std::string& text = texts.at(row[14]);
    EXPECT_THAT(text, HasSubstr(row[6]));
    EXPECT_THAT(text, HasSubstr(row[15] == "1" ? ".reuse" : ""));
    kinds.insert(row[13] + row[15]);
  }
  EXPECT_THAT(kinds, testing::ElementsAre("00", "01", "10"));
}

TEST_F(MachineCode, IsProfiledWithTheBytesOfEachSpilledValue) {
  const Json report = report_of({"profile", blur, "--allocator", "ptxas", "--maxreg", "32"});
  const Json& kernel = report["kernels"][0];
  std::uint64_t loaded = 0;
  for (const Json& value : kernel["probably_spilled"]) loaded += value["load_bytes"].get<std::uint64_t>();
  EXPECT_EQ(loaded, report["launches"][0]["local"]["spill_load_bytes"]);
  EXPECT_GT(loaded, 0);
  EXPECT_THAT(kernel["live"].get<int>(), AllOf(testing::Ge(28), testing::Le(30)));
  EXPECT_EQ(report_of({"sweep", blur, "--allocator", "ptxas", "--maxreg", "32"})["rows"][0]["spill_load_bytes"],
            loaded);
}

TEST_F(MachineCode, IsFollowedThroughOneThread) {
  const std::string steps = ptxemu({"run", saxpy, "--allocator", "ptxas", "--step", "0:1"}).out;
  EXPECT_THAT(steps, AllOf(HasSubstr("FFMA"), Not(HasSubstr("fma.rn"))));
}

TEST_F(MachineCode, IsLoadedByAProgramUnderExec) {
  if (!std::filesystem::exists(PTXEMU_BINARY_DIR "/lib/ptxemu/libcuda.so.1")) GTEST_SKIP() << "no CUDA libraries";
  const auto exec = [](Words flags, const Words& more) {
    flags.insert(flags.begin(), {"exec", "--json"});
    flags.insert(flags.end(), {"--", program, "run", blur, "--on-gpu"});
    flags.insert(flags.end(), more.begin(), more.end());
    const Outcome outcome = ptxemu(flags);
    EXPECT_EQ(outcome.code, 0) << outcome.out;
    return Json::parse(outcome.out)["processes"][0];
  };
  EXPECT_EQ(exec({"--verify", "--allocator", "ptxas", "--maxreg", "32"}, {})["agreed"], 1);
  exec({"--capture", scratch.path("capture"), "--sanitize"}, {"--module", cubin(blur_ptx)});
  EXPECT_EQ(report_of({"run", scratch.path("capture/launch-0.json")})["launches"][0]["allocator"], "ptxas");
}

}  // namespace
}  // namespace ptxemu::cli
