// NVML describes the device as the driver does.
#include <cuda.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <array>
#include <filesystem>

namespace {

class Nvml : public testing::Test {
 protected:
  void SetUp() override {
    Dl_info driver;
    ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "ptxemu_summarize_device"), &driver), 0);
    library = dlopen(std::filesystem::path(driver.dli_fname).replace_filename("libnvidia-ml.so.1").c_str(), RTLD_NOW);
    ASSERT_EQ(call("nvmlInit_v2"), 0);
    ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  }

  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))(arguments...);
  }

  void* library = nullptr;
  char* device = nullptr;
};

TEST_F(Nvml, FindsTheDriversDeviceByItsBusId) {
  std::array<char, 64> text{};
  cuDeviceGetPCIBusId(text.data(), text.size(), 0);
  ASSERT_EQ(call("nvmlDeviceGetHandleByPciBusId_v2", text.data(), &device), 0);
  std::array<char, 64> name{};
  EXPECT_EQ(call("nvmlDeviceGetName", device, name.data(), 64U), 0);
  cuDeviceGetName(text.data(), text.size(), 0);
  EXPECT_STREQ(name.data(), text.data());

  std::size_t total = 0;
  cuDeviceTotalMem(&total, 0);
  std::array<unsigned long long, 3> memory{};
  EXPECT_EQ(call("nvmlDeviceGetMemoryInfo", device, static_cast<void*>(&memory)), 0);
  EXPECT_EQ(memory[0], total);
}

TEST_F(Nvml, SpellsAUuidInGroupsAndRefusesWhatIsNotThere) {
  constexpr int invalid_argument = 2;
  constexpr int insufficient_size = 7;
  EXPECT_EQ(call("nvmlDeviceGetHandleByIndex_v2", 1U, &device), invalid_argument);
  // The driver's UUID is the text "ptxemu device 0".
  ASSERT_EQ(call("nvmlDeviceGetHandleByUUID", "GPU-70747865-6d75-2064-6576-696365203000", &device), 0);
  std::array<char, 4> name{};
  EXPECT_EQ(call("nvmlDeviceGetName", device, name.data(), 4U), insufficient_size);
}

}  // namespace
