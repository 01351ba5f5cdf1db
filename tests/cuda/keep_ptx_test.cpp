// Cubins that a program compiles as it runs, with NVIDIA's own NVRTC and nvJitLink.
#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "tests/cuda/device_test.h"

namespace ptxemu::cuda {
namespace {

// Reached as Python's packages reach it.
class Compiler {
 public:
  explicit Compiler(const char* library) : handle_(dlopen(library, RTLD_NOW)) {}
  bool is_installed() const { return handle_ != nullptr; }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    EXPECT_OK(reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_, name))(arguments...));
  }
  std::string result(const std::string& getter, void* subject) const {
    std::size_t size = 0;
    call((getter + "Size").c_str(), subject, &size);
    std::string bytes(size, '\0');
    call(getter.c_str(), subject, bytes.data());
    return bytes;
  }

 private:
  void* handle_;
};

class KeepPtx : public DeviceTest {
 protected:
  void SetUp() override {
    if (!nvrtc_.is_installed() || !linker_.is_installed()) GTEST_SKIP() << "NVRTC or nvJitLink is not installed";
    DeviceTest::SetUp();
    // Such a death test starts this program anew, and so with the auditor.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    Dl_info driver{};
    dladdr(dlsym(RTLD_DEFAULT, "cuInit"), &driver);
    setenv("LD_AUDIT", std::filesystem::path(driver.dli_fname).replace_filename("libptxemu_auditor.so").c_str(), 1);
  }
  void TearDown() override {
    unsetenv("LD_AUDIT");
    DeviceTest::TearDown();
  }

  std::string compile(std::vector<const char*> options, const std::string& getter) const {
    const char* source = R"(__device__ unsigned table[] = {3, 42};
                            extern "C" __global__ void look_up(unsigned* word) { *word = table[*word + 1]; })";
    void* unit = nullptr;
    nvrtc_.call("nvrtcCreateProgram", &unit, source, "look_up.cu", 0, nullptr, nullptr);
    nvrtc_.call("nvrtcCompileProgram", unit, static_cast<int>(options.size()), options.data());
    return nvrtc_.result(getter, unit);
  }

  std::string link(std::vector<const char*> options, const std::string& input) const {
    constexpr int any_kind = 10;
    void* state = nullptr;
    linker_.call("nvJitLinkCreate", &state, static_cast<int>(options.size()), options.data());
    linker_.call("nvJitLinkAddData", state, any_kind, input.data(), input.size(), "input");
    linker_.call("nvJitLinkComplete", state);
    return linker_.result("nvJitLinkGetLinkedCubin", state);
  }

  [[noreturn]] static void exit_with_result_of(const std::string& cubin) {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    unsigned* word = device_words();
    void* argument = static_cast<void*>(&word);
    cuModuleLoadData(&module, cubin.data());
    cuModuleGetFunction(&function, module, "look_up");
    cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, &argument, nullptr);
    std::_Exit(static_cast<int>(read(word)));
  }

 private:
  Compiler nvrtc_{"libnvrtc.so.13"};
  Compiler linker_{"libnvJitLink.so.13"};
};

TEST_F(KeepPtx, ACubinFromNvrtcRunsWhetherOrNotLinesWereAskedFor) {
  EXPECT_EXIT(exit_with_result_of(compile({"-arch=sm_80"}, "nvrtcGetCUBIN")), testing::ExitedWithCode(42), "");
  EXPECT_EXIT(exit_with_result_of(compile({"-arch=sm_80", "-G"}, "nvrtcGetCUBIN")), testing::ExitedWithCode(42), "");
}

TEST_F(KeepPtx, ACubinFromNvJitLinkRunsWhetherItsInputWasPtxOrIr) {
  EXPECT_EXIT(exit_with_result_of(link({"-arch=sm_80"}, compile({"-arch=compute_80"}, "nvrtcGetPTX"))),
              testing::ExitedWithCode(42), "");
  EXPECT_EXIT(exit_with_result_of(link({"-arch=sm_80", "-lto"}, compile({"-arch=sm_80", "-dlto"}, "nvrtcGetLTOIR"))),
              testing::ExitedWithCode(42), "");
}

}  // namespace
}  // namespace ptxemu::cuda
