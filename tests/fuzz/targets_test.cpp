// The fuzz targets without the fuzzer. A seed that is refused would leave it little to explore.
#include <gtest/gtest.h>

#include "tests/fuzz/target.h"

namespace ptxemu::fuzz {
namespace {

class FuzzTarget : public testing::TestWithParam<std::size_t> {
 protected:
  const Target& target = *targets[GetParam()];
};

TEST_P(FuzzTarget, AcceptsItsSeeds) {
  const std::vector<std::string> seeds = target.seeds();
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) EXPECT_NO_THROW(target.read(seed)) << seed;
}

TEST_P(FuzzTarget, RefusesJunk) { EXPECT_FALSE(target.accepts("junk")); }

INSTANTIATE_TEST_SUITE_P(Each, FuzzTarget, testing::Range<std::size_t>(0, targets.size()),
                         [](const auto& each) { return std::string(targets[each.param]->name); });

TEST(LaunchFileTarget, ReadsNoFileOutsideItsFolder) {
  const auto naming = [](const std::string& file) {
    return R"({"module": "k.ptx", "launches": [{"kernel": "k"}], "buffers": {"x": {"file": ")" + file + R"("}}})";
  };
  EXPECT_TRUE(launch_file.accepts(naming("a.bin")));
  EXPECT_FALSE(launch_file.accepts(naming(PTXEMU_SOURCE_DIR "/examples/blur/blurred.bin")));
}

}  // namespace
}  // namespace ptxemu::fuzz
