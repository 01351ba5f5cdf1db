// exec, --on-gpu and ptx_run. `ptxemu run --on-gpu` is itself a CUDA program, so exec and --on-gpu test each other.
#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "tests/cli/exec.h"

namespace ptxemu::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string program = PTXEMU_BINARY_DIR "/ptxemu";
const Words saxpy_on_gpu{program, "run", saxpy, "--on-gpu"};

class Exec : public UnderExec {
 protected:
  // The report of `ptxemu WORDS --on-gpu`, on our own driver.
  static Json on_gpu(const Words& words, int code = 0, const Words& flags = {}) {
    return Json::parse(
        exec(flags, Words{program} + words + Words{"--on-gpu", "--json"}, code)["output"].get<std::string>());
  }

  // The words that run a kernel with this body, in which %p is the address of a buffer of eight floats.
  Words run_of(const std::string& body, const std::string& declarations = "") const {
    const std::string module = scratch.write("k.ptx", ".version 8.0\n.target sm_75\n.address_size 64\n" + declarations +
                                                          ".visible .entry k(.param .u64 p) { .reg .b64 %p; .reg .b32 "
                                                          "%a; ld.param.u64 %p, [p];" +
                                                          body + "}");
    return {"run", module, "--arg", "out=f32[8]"};
  }

  std::string build_mistakes() const {
    const std::string command = "nvcc -arch=compute_90 -cudart shared -o '" + scratch.path("app") +
                                "' '" PTXEMU_SOURCE_DIR "/tests/cli/cuda/mistakes.cu'";
    EXPECT_EQ(std::system(command.c_str()), 0);
    return scratch.path("app");
  }
};

TEST_F(Exec, ExitsAsTheProgramDoes) {
  EXPECT_EQ(exec({}, {"true"})["status"], "ok");
  EXPECT_EQ(exec({}, {"sh", "-c", "exit 7"}, 7)["exit_code"], 7);
  EXPECT_EQ(exec({}, {"sh", "-c", "kill -TERM $$"}, 128 + 15)["signal"], 15);
}

TEST_F(Exec, StartsAProgramWhoseLibrariesHaveMuchThreadLocalStorage) {
  const std::string library = std::filesystem::relative(PTXEMU_BINARY_DIR "/tests/libthread_local_array.so");
  const Json report = exec({}, {"env", "LD_PRELOAD=./" + library, "cat", "/proc/self/maps"});
  EXPECT_THAT(report["output"].get<std::string>(), HasSubstr("libthread_local_array.so"));
}

TEST_F(Exec, LeavesTheProgramsOwnWordsAlone) {
  EXPECT_EQ(exec({}, {"printf", "%s|", "--json", "--help", "a b", "", "--"})["output"], "--json|--help|a b||--|");
}

TEST_F(Exec, RefusesWhatItCannotStartAndFlagsThatWouldDoNothing) {
  EXPECT_THAT(exec({}, {scratch.path("absent")}, 2)["error"]["message"], HasSubstr("cannot run"));
  EXPECT_THAT(exec({"--launches", "1"}, {"true"}, 2)["error"]["message"], HasSubstr("goes with"));
  EXPECT_EQ(exec({"--profile", scratch.path("absent/p.html")}, {"true"}, 2)["error"]["kind"], "io");
}

TEST_F(Exec, NoOutputReplacesAFileThatTheProgramIsGiven) {
  const std::string input = scratch.write("launch-0.json", "{}");
  const auto refusal = HasSubstr("would overwrite the input");
  EXPECT_THAT(exec({"--profile", input}, {"true", input}, 2)["error"]["message"], refusal);
  EXPECT_THAT(exec({"--capture", scratch.path("")}, {"true", "--in=" + input}, 2)["error"]["message"], refusal);
  exec({"--trace", scratch.path("")}, {"true", input}, 4);
}

TEST_F(Exec, IsInconclusiveIfAJobMetNoLaunch) {
  EXPECT_THAT(exec({"--verify"}, {"true"}, 4)["error"]["message"], HasSubstr("launched no kernel"));
  EXPECT_THAT(exec({"--sanitize", "--launches", "5-9"}, saxpy_on_gpu, 4)["error"]["message"], HasSubstr("no launch"));
}

TEST_F(Exec, WarnsOfACapThatMetNoLaunch) {
  EXPECT_THAT(exec({"--maxreg", "other=8"}, saxpy_on_gpu)["warnings"].dump(), HasSubstr("'other', which never ran"));
}

TEST_F(Exec, VerifiesWithEitherAllocatorAndSpillSpace) {
  for (const Words& flags : {Words{"--allocator", "linear-scan"}, Words{"--spill-to", "shared", "--threads", "1"}}) {
    const Json process = exec(Words{"--verify", "--maxreg", "6"} + flags, saxpy_on_gpu)["processes"].at(0);
    EXPECT_EQ(process["launches"], 1);
    EXPECT_EQ(process["agreed"], 1);
  }
}

TEST_F(Exec, AFindingTurnsAnExitCodeOfZeroIntoOneOrThree) {
  const Words race =
      Words{program} + run_of("mov.u32 %a, %tid.x; st.global.u32 [%p], %a;") + Words{"--block", "64", "--on-gpu"};
  EXPECT_EQ(exec({"--sanitize"}, race, 3)["error"]["kind"], "race");
  const Words overlap = run_of("");
  scratch.write("k.ptx", R"(.version 8.0
      .target sm_75
      .address_size 64
      .visible .entry k(.param .u64 p) {
        .reg .b64 %RD0, %RD2; .reg .b32 %R3;
      $ptxemu_allocated_4:
        ld.param.u64 %RD0, [p]; mov.b64 %RD2, 1; mov.b32 %R3, 7; st.u64 [%RD0], %RD2;
      })");
  EXPECT_EQ(exec({"--verify"}, Words{program} + overlap + Words{"--on-gpu"}, 1)["exit_code"], 0);
}

TEST_F(Exec, DoesNotEndWithZeroAfterAMistakeThatTheProgramIgnores) {
  if (!has_nvcc()) GTEST_SKIP() << "needs nvcc 13";
  const std::string app = build_mistakes();
  const auto kind_of = [&](const char* mistake, const Words& flags) {
    SCOPED_TRACE(mistake);
    return exec(Words{"--arch", "sm_90"} + flags, {app, mistake}, 3)["error"]["kind"];
  };
  EXPECT_EQ(kind_of("overrun", {}), "out-of-bounds");
  EXPECT_EQ(kind_of("plain-grid-sync", {}), "trap");
  for (const char* refused : {"refused", "too-many-registers"}) EXPECT_EQ(kind_of(refused, {}), "invalid-launch");
  for (const char* race : {"streams", "early-copy", "branches", "dependent"})
    EXPECT_EQ(kind_of(race, {"--sanitize"}), "race");

  for (const char* fine : {"refused-and-asked", "enough-registers", "cooperative-grid-sync"}) {
    SCOPED_TRACE(fine);
    exec({"--arch", "sm_90"}, {app, fine});
  }
  for (const char* ordered : {"streams-with-event", "streams-with-wait", "streams-with-legacy-work", "disjoint-halves",
                              "branches-with-edge", "dependent-with-wait"}) {
    SCOPED_TRACE(ordered);
    exec({"--arch", "sm_90", "--sanitize"}, {app, ordered});
  }
  const Words allowed{"--arch", "sm_90", "--allow-faults"};
  EXPECT_EQ(exec(allowed, {app, "overrun-and-asked"})["output"], "0");
  EXPECT_EQ(exec(allowed, {"env", "CUDA_LAUNCH_BLOCKING=1", app, "overrun-and-asked"})["output"], "700");
}

TEST_F(Exec, ReachesChildProcessesAndKeepsTheirOutputsApart) {
  const Words twice = Words{"sh", "-c", R"(cd / && "$@" && "$@")", "sh"} + saxpy_on_gpu;
  const Json report = exec({"--trace", scratch.path("t"), "--format", "npy", "--values", "--predicates", "--memory",
                            "--capture", scratch.path("c"), "--profile", scratch.path("p.json")},
                           twice);
  EXPECT_EQ(report["processes"].size(), 2U);
  for (const char* file :
       {"t/registers-0.npy", "t/memory-0.npy", "t/process-1/registers-0.npy", "p.json", "p.process-1.json"}) {
    EXPECT_NE(scratch.read(file), "") << file;
  }
  for (const char* file : {"c/launch-0.json", "c/process-1/launch-0.json"}) report_of({"run", scratch.path(file)});
}

TEST_F(Exec, TracesOnlyWhatTheFiltersLetThrough) {
  exec({"--trace", scratch.path(""), "--only-kernel", "saxpy", "--only-blocks", "2", "--only-warps", "0"},
       saxpy_on_gpu);
  std::istringstream rows(scratch.read("registers-0.csv"));
  std::set<std::string> starts;
  for (std::string row; std::getline(rows, row);) starts.insert(row.substr(0, 8));
  EXPECT_THAT(starts, ElementsAre("0,2,0,2,", "launch,s"));
}

TEST_F(Exec, WarnsThatAnEarlierRunsTracesStayBesideItsOwn) {
  const Words flags{"--trace", scratch.path("traces")};
  EXPECT_THAT(exec(flags, saxpy_on_gpu)["warnings"].dump(), testing::Not(HasSubstr("is not empty")));
  EXPECT_THAT(exec(flags, saxpy_on_gpu)["warnings"].dump(), HasSubstr("is not empty"));
}

TEST_F(Exec, GivesTheProgramTheGpuThatWasChosen) {
  // The emulator's side runs on an sm_75, so the mismatch shows how many SMs the other has.
  const Words count_sms = run_of("mov.u32 %a, %nsmid; cvt.rn.f32.u32 %a, %a; st.global.u32 [%p], %a;");
  const auto sms = [&](const Words& flags) { return on_gpu(count_sms, 1, flags)["error"]["element"]["got"].dump(); };
  EXPECT_THAT(sms({}), HasSubstr("108"));
  EXPECT_THAT(sms({"--arch", "sm_90"}), HasSubstr("132"));
  EXPECT_THAT(sms({"--gpu", scratch.write("gpu.json", R"({"sms": 777})")}), HasSubstr("777"));
}

using OnGpu = Exec;

TEST_F(OnGpu, AgreesWithTheEmulatorBeforeAndAfterAllocation) {
  EXPECT_TRUE(on_gpu({"run", saxpy}).contains("gpu"));
  EXPECT_EQ(exec({}, {program, "verify", saxpy, "--maxreg", "6", "--on-gpu"})["processes"].at(0)["launches"], 2);
}

TEST_F(OnGpu, AFaultThereAloneIsAMismatch) {
  EXPECT_THAT(on_gpu({"run", saxpy}, 1, {"--max-instructions", "5"})["error"]["message"],
              HasSubstr("faults only on the GPU"));
}

TEST_F(OnGpu, AllowsTheToleranceThatIsGiven) {
  on_gpu(run_of("mov.u32 %a, %nsmid; cvt.rn.f32.u32 %a, %a; st.global.u32 [%p], %a;") + Words{"--atol", "100"});
}

TEST_F(OnGpu, KeepsWhatKernelsPrintOutOfTheReport) {
  const Words print = run_of(R"(.param .b64 format, values; mov.u64 %p, text; cvta.global.u64 %p, %p;
      st.param.b64 [format], %p; st.param.b64 [values], 0; .param .b32 r; call (r), vprintf, (format, values);)",
                             ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 v);"
                             ".global .b8 text[4] = {104, 105, 10, 0};");
  EXPECT_EQ(on_gpu(print)["output"], "hi\n");
}

TEST_F(OnGpu, MovesPointersToFixedBuffersThereAndBack) {
  run_of(".reg .b64 %q; ld.global.u64 %q, [%p]; st.global.u64 [%q], %p;");
  on_gpu({"run", scratch.write("launch.json", R"({"module": "k.ptx",
      "buffers": {"table": {"type": "u64", "values": ["0x500000000008"]},
                  "data": {"type": "u64", "count": 2, "address": "0x500000000000"}},
      "launches": [{"kernel": "k", "args": ["table"]}]})")});
}

TEST_F(OnGpu, DoesNotCompareATableOfFunctions) {
  // The two GPUs have different counts of SMs.
  const std::string body = "mov.u32 %a, %nsmid; st.global.u32 [table+8], %a;";
  on_gpu(run_of(body, ".func f() { ret; } .visible .global .u64 table[2] = {f, 0};"));
  on_gpu(run_of(body, ".visible .global .u64 table[2] = {1, 0};"), 1);
}

TEST_F(OnGpu, HasTheDriverEncodeTensorMaps) {
  const std::string copy = R"(.shared .align 128 .b8 box[32]; .reg .b64 %map;
      mov.u64 %map, map; cvta.param.u64 %map, %map; st.shared.v4.u32 [box], {1, 2, 3, 4};
      cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%map, {0, 1}], [box];
      ld.param.u64 %map, [pointer];
      cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%map, {4, 0}], [box];
      cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)";
  const std::string module = scratch.write("k.ptx",
                                           ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 t, "
                                           ".param .align 64 .b8 map[128], .param .u64 pointer) {" +
                                               copy + "}");
  const Words run{
      "run", module, "--arg", "t=f64[12]", "--arg", "map:t,dims=6x2,box=2x1", "--arg", "m=map:t,dims=6x2,box=2x1"};
  EXPECT_TRUE(on_gpu(run, 0, {"--arch", "sm_90"}).contains("gpu"));
}

TEST(NoGpu, IsAnErrorThatNamesTheDriver) {
  if (dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) GTEST_SKIP() << "this machine has a driver";
  EXPECT_THAT(report_of({"run", saxpy, "--on-gpu"}, 2)["error"]["message"], HasSubstr("needs NVIDIA's driver"));
}

class PtxRun : public testing::Test {
 protected:
  using Entry = void(const char*, int, void* const*, int, int, int, int, int, int, int);

  // out[block * 4 + thread] += addend
  void add(void* out, std::uintptr_t addend) const {
    std::array<void*, 2> arguments{out, reinterpret_cast<void*>(addend)};  // NOLINT(performance-no-int-to-ptr)
    ptx_run(R"(.version 7.5
        .target sm_35
        .address_size 64
        .visible .entry add(.param .u64 out, .param .u32 addend) {
          .reg .b64 %p; .reg .b32 %i, %a, %b;
          mov.u32 %a, %ctaid.x; mov.u32 %b, %tid.x; mad.lo.u32 %i, %a, 4, %b;
          ld.param.u64 %p, [out]; mad.wide.u32 %p, %i, 4, %p;
          ld.param.u32 %b, [addend]; ld.global.u32 %a, [%p]; add.u32 %a, %a, %b; st.global.u32 [%p], %a;
        })",
            2, arguments.data(), 3, 1, 1, 2, 1, 1, 0);
  }

  Entry* ptx_run =
      reinterpret_cast<Entry*>(dlsym(dlopen(PTXEMU_BINARY_DIR "/lib/ptxemu/libgpuocelot.so", RTLD_NOW), "ptx_run"));
};

TEST_F(PtxRun, TakesTheBlockBeforeTheGridAndArgumentsByValue) {
  std::array<std::uint32_t, 8> out{};
  add(out.data(), 5);
  add(out.data(), 1);
  EXPECT_THAT(out, ElementsAre(6, 6, 6, 0, 6, 6, 6, 0));
}

TEST_F(PtxRun, EndsTheProcessWithAMessageForAWildPointer) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(add(nullptr, 1), "null pointer");
}

}  // namespace
}  // namespace ptxemu::cli
