// Programs and kernels as people build them: with the static runtime, with cuBLAS, or not yet at all.
#include "support/process.h"
#include "tests/cli/exec.h"

namespace ptxemu::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string sources = PTXEMU_SOURCE_DIR "/tests/cli/cuda/";
const std::string examples = PTXEMU_SOURCE_DIR "/examples/";

class Builds : public UnderExec {
 protected:
  void SetUp() override {
    UnderExec::SetUp();
    if (!has_nvcc()) GTEST_SKIP() << "needs nvcc 13";
  }

  static void succeed(const Words& command) { EXPECT_EQ(support::run_process(command, {}).exit_code, 0); }

  std::string build(const std::string& name, const Words& words) const {
    succeed(Words{"nvcc", "-o", scratch.path(name)} + words);
    return scratch.path(name);
  }

  std::string stripped(const std::string& file) const {
    succeed({"strip", "-o", file + ".stripped", file});
    return file + ".stripped";
  }
};

TEST_F(Builds, AStaticRuntimeIsRedirectedUnlessItsProgramIsStripped) {
  const std::string app = build("app", {examples + "saxpy/app.cu"});
  const Json report = exec({"--verify", "--maxreg", "8"}, {app});
  EXPECT_EQ(report["output"], "y[10] = 51\n");
  EXPECT_EQ(report["processes"].at(0)["agreed"], 2);
  const Json error = exec({}, {"sh", "-c", "\"$0\" || true", stripped(app)}, 2)["error"];
  EXPECT_THAT(error["message"], AllOf(HasSubstr("app.stripped"), HasSubstr("is stripped")));
  EXPECT_THAT(error["hint"], HasSubstr("-cudart shared"));
}

TEST_F(Builds, SoIsThatOfALibraryEvenStrippedIfItHasNoDeviceCode) {
  const std::string caller = build("caller", {"-x", "c++", "--cudart=none", sources + "caller.cu", "-ldl"});
  const Words shared{"--shared", "-Xcompiler=-fPIC", sources + "library.cu"};
  const std::string kernels = build("libkernels.so", shared);
  const std::string host_only = build("libhost.so", Words{"-x", "c++", "--no-device-link", "-DHOST_ONLY"} + shared);
  for (const std::string& library : {kernels, host_only, stripped(host_only)})
    EXPECT_EQ(exec({}, {caller, library})["output"], "42") << library;
  EXPECT_THAT(exec({}, {caller, stripped(kernels)}, 2)["error"]["message"], HasSubstr("libkernels.so.stripped"));
}

TEST_F(Builds, ADefaultCMakeProjectPassesUnderCtest) {
  succeed({"cmake", "-G", "Ninja", "--log-level=ERROR", "-S", examples + "cmake", "-B", scratch.path("build")});
  succeed({"cmake", "--build", scratch.path("build")});
  EXPECT_THAT(exec({"--sanitize"}, {"ctest", "--test-dir", scratch.path("build")})["output"],
              HasSubstr("100% tests passed"));
}

TEST_F(Builds, CublasComputesAsPlainLoopsDoAndIsWatchedLikeAKernel) {
  if (support::run_process({"nvcc", "-M", "-o", scratch.path("headers"), sources + "cublas.cu"}, {}).exit_code != 0)
    GTEST_SKIP() << "needs cuBLAS's headers";
  const std::string app = build("app", {"--cudart=shared", sources + "cublas.cu", "-lcublas", "-lcublasLt"});
  const Words flags{"--arch", "sm_90", "--sanitize"};
  EXPECT_EQ(exec(flags, {app})["output"], "done");
  EXPECT_THAT(exec(flags, {app, "race"}, 3)["error"]["message"], HasSubstr("cublasSgemm"));
  EXPECT_THAT(exec({}, {app, "overrun"}, 3)["error"]["message"], HasSubstr("cublasSgemm_v2: B needs 8 bytes"));
}

TEST_F(Builds, ASourceFileIsCompiledWithItsLines) {
  const std::string source = examples + "saxpy/saxpy.cu";
  report_of({"run", saxpy, "--module", source});
  report_of({"verify", saxpy, "--against", source});
  const Words too_far{"run", source, "--block", "2", "--arg", "2", "--arg", "1", "--arg", "x=f32[1]", "--arg", "x"};
  EXPECT_THAT(report_of(too_far, 3)["error"]["message"], HasSubstr("saxpy.cu:7"));
  EXPECT_EQ(exec({}, {examples + "saxpy/app.cu"})["output"], "y[10] = 51\n");
}

TEST_F(Builds, ASourceFileIsCompiledForTheChosenGpu) {
  const std::string source =
      scratch.write("a, b é.CU", "\xef\xbb\xbfstatic_assert(__CUDA_ARCH__ == 900, \"too old\");\r\n");
  report_of({"info", source, "--arch", "sm_90"});
  EXPECT_THAT(report_of({"info", source}, 2)["error"]["message"], HasSubstr("too old"));
}

TEST_F(Builds, ASourceFilesNameNeverReachesAShell) {
  EXPECT_THAT(report_of({"info", scratch.write("$HOME.cu", "")}, 2)["error"]["message"], HasSubstr("to a shell"));
  EXPECT_EQ(report_of({"info", scratch.path("absent.cu")}, 2)["error"]["kind"], "io");
}

}  // namespace
}  // namespace ptxemu::cli
