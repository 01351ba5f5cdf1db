// Random kernels give the same results before and after ptxas.
//
// docs/checker.md lists the environment variables that say which are tried.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <regex>

#include "tests/helpers/nvidia_tools.h"
#include "tests/helpers/random/run.h"

namespace ptxemu::test {
namespace {

constexpr std::array targets{75U, 80U, 89U, 90U, 100U, 120U};
constexpr std::array caps{24U, 28U, 32U, 48U, 255U};
// nvdisasm takes longer to start than to list a kernel, so several share a module, with a target and a cap.
constexpr std::uint64_t kernels_per_module = 10;

void check_module(std::uint64_t first_seed, std::uint64_t length) {
  static const std::regex module_name(R"([^%.\w](random_kernel|constants|data|f[0-9])\b)");
  const std::uint32_t sm = targets[first_seed / kernels_per_module % targets.size()];
  const std::uint32_t cap = caps[first_seed / kernels_per_module % caps.size()];
  std::map<std::uint64_t, RandomKernel> kernels;
  std::string text = fmt::format(".version 9.0\n.target sm_{}\n.address_size 64\n", sm);
  for (std::uint64_t seed = first_seed; seed < first_seed + kernels_per_module; ++seed) {
    const std::string& own = (kernels[seed] = random_kernel(seed, length)).text;
    const std::size_t start = own.find('\n', own.find(".address_size"));
    text += std::regex_replace(own.substr(start), module_name, fmt::format("$&_{}", seed));
  }
  const isa::Module ptx = isa::load({.file = "random.ptx", .text = text});
  const isa::Module code = compiled(text, sm, cap).module;
  for (const auto& [seed, kernel] : kernels) {
    const std::string name = fmt::format("random_kernel_{}", seed);
    const std::string trial = fmt::format("`random_kernel {} {}` with --arch sm_{} --maxreg {}", seed, length, sm, cap);
    try {
      EXPECT_TRUE(run_random(code, kernel.block, seed + 1, {}, name).words ==
                  run_random(ptx, kernel.block, seed, {}, name).words)
          << trial;
    } catch (const support::Error& error) {
      ADD_FAILURE() << trial << ": " << support::render(error.diagnostic());
    }
  }
}

TEST(RandomKernels, GiveTheSameResultsAfterPtxas) {
  SKIP_WITHOUT_NVIDIA_TOOLS();
  const std::uint64_t first = setting("PTXEMU_RANDOM_SEED", 0);
  for (std::uint64_t seed = first; seed < first + setting("PTXEMU_COMPILED_KERNELS", 120); seed += kernels_per_module)
    EXPECT_NO_THROW(check_module(seed, setting("PTXEMU_RANDOM_LENGTH", RandomKernel::usual_length)))
        << "from seed " << seed;
}

}  // namespace
}  // namespace ptxemu::test
