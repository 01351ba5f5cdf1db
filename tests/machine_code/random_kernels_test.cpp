// Random kernels give the same results before and after ptxas.
//
// docs/checker.md lists the environment variables that say which are tried.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/helpers/nvidia_tools.h"
#include "tests/helpers/random/run.h"

namespace ptxemu::test {
namespace {

constexpr std::array targets{75U, 80U, 89U, 90U, 100U, 120U};
constexpr std::array<std::optional<std::uint32_t>, 5> caps{24, 28, 32, 48, std::nullopt};

TEST(RandomKernels, GiveTheSameResultsAfterPtxas) {
  SKIP_WITHOUT_NVIDIA_TOOLS();
  const std::uint64_t first = setting("PTXEMU_RANDOM_SEED", 0);
  const std::uint64_t length = setting("PTXEMU_RANDOM_LENGTH", RandomKernel::usual_length);
  for (std::uint64_t seed = first; seed < first + setting("PTXEMU_COMPILED_KERNELS", 30); ++seed) {
    const RandomKernel kernel = random_kernel(seed, length);
    const std::uint32_t sm = targets[seed % targets.size()];
    const std::optional<std::uint32_t> cap = caps[seed % caps.size()];
    const std::string trial =
        fmt::format("`random_kernel {} {}` with --arch sm_{} --maxreg {}", seed, length, sm, cap.value_or(255));
    try {
      const RandomRun before = run_random(isa::load({.file = "random.ptx", .text = kernel.text}), kernel.block, seed);
      const RandomRun after = run_random(compiled(kernel.text, sm, cap).module, kernel.block, seed + 1);
      EXPECT_TRUE(after.words == before.words) << trial;
    } catch (const support::Error& error) {
      ADD_FAILURE() << trial << ": " << support::render(error.diagnostic());
    }
  }
}

}  // namespace
}  // namespace ptxemu::test
