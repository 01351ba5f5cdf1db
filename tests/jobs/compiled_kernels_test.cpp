// What nvcc makes of the files in cuda/ is supported, and computes what the host does, before and after allocation.
#include <fmt/core.h>

#include <cstdlib>
#include <numeric>
#include <random>
#include <span>
#include <tuple>
#include <vector>

#include "jobs/info.h"
#include "jobs/verify.h"
#include "tests/jobs/jobs.h"

namespace ptxemu::jobs {
namespace {

constexpr std::uint32_t threads = 128;
constexpr std::uint32_t blocks = 3;

memory::TypedArray array_of(const std::vector<std::uint32_t>& words) {
  const auto bytes = std::as_bytes(std::span(words));
  return memory::TypedArray::of_bytes(isa::Type::u32, memory::Bytes(bytes.begin(), bytes.end()));
}

// Every thread must get the sum of its block's inputs.
workload::Workload block_sums(const support::Path& module, const std::string& kernel) {
  std::minstd_rand random(1);
  std::vector<std::uint32_t> in(std::size_t{threads} * blocks);
  for (std::uint32_t& value : in) value = random() % 1024;
  std::vector<std::uint32_t> sums;
  for (auto first = in.begin(); first != in.end(); first += threads) {
    sums.insert(sums.end(), threads, std::reduce(first, first + threads));
  }

  workload::Workload workload{.launches = {{.kernel = kernel,
                                            .grid = {blocks},
                                            .block = {threads},
                                            .arguments = {workload::Pointer{"in"}, workload::Pointer{"out"}}}},
                              .expectations = {{"out", array_of(sums)}}};
  workload.use_module(module);
  workload.add_buffer({"in", array_of(in)});
  workload.add_buffer({"out", array_of(std::vector<std::uint32_t>(in.size()))});
  return workload;
}

// A file's name, and whether to compile it with -G.
using Build = std::tuple<std::string, bool>;

class CompiledKernels : public JobTest, public testing::WithParamInterface<Build> {
 protected:
  void SetUp() override {
    if (std::system("nvcc --version 2>/dev/null | grep -q 'release 13'") != 0) GTEST_SKIP() << "needs nvcc 13";
  }
};

TEST_P(CompiledKernels, AreSupportedAndRightBeforeAndAfterAllocation) {
  const auto& [file, debug] = GetParam();
  const std::string module = scratch.path(file + ".ptx");
  const std::string command =
      fmt::format("nvcc -ptx -std=c++17 -arch={} {} -o '{}' '{}/tests/jobs/cuda/{}.cu'",
                  file == "hopper" ? "sm_90a" : "sm_89", debug ? "-G" : "-lineinfo", module, PTXEMU_SOURCE_DIR, file);
  ASSERT_EQ(std::system(command.c_str()), 0) << command;

  const InfoResult contents = info(module, warnings);
  for (const UnsupportedInfo& unsupported : contents.unsupported) ADD_FAILURE() << unsupported.reason;
  ASSERT_FALSE(contents.kernels.empty());
  for (const KernelInfo& kernel : contents.kernels) {
    // CUB brings an empty kernel of its own.
    if (kernel.parameters.empty()) continue;
    const auto failure =
        verify(block_sums(module, kernel.kernel), {.run = {.allocation = {.cap = 32}}}, warnings).failure;
    EXPECT_FALSE(failure) << kernel.kernel << ": " << failure->diagnostic.message;
  }
}

INSTANTIATE_TEST_SUITE_P(Nvcc, CompiledKernels,
                         testing::Combine(testing::Values("language", "groups", "algorithms", "math", "hopper"),
                                          testing::Bool()),
                         [](const testing::TestParamInfo<Build>& build) {
                           return std::get<0>(build.param) + (std::get<1>(build.param) ? "_debug" : "_optimised");
                         });

}  // namespace
}  // namespace ptxemu::jobs
