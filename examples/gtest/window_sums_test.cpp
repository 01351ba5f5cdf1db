#include <gtest/gtest.h>
#include <ptxemu/ptxemu.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace {

class WindowSums : public testing::Test {
 protected:
  WindowSums() { std::iota(values.begin(), values.end(), 1); }

  static constexpr int n = 100;
  const ptxemu::Module module = ptxemu::Module::from_file(WINDOW_SUMS_PTX);
  std::vector<int> values = std::vector<int>(n);
  std::vector<int> sums = std::vector<int>(n);
  const ptxemu::Launch launch{.kernel = "window_sums", .grid = 2, .block = 64, .arguments = {n, values, sums}};
};

TEST_F(WindowSums, AddsEachValueToTheSevenAfterIt) {
  module.run("window_sums", 2, 64, n, values, sums);
  for (int i = 0; i < n; ++i) {
    EXPECT_EQ(sums[i], std::accumulate(values.begin() + i, values.begin() + std::min(i + 8, n), 0)) << "at " << i;
  }
}

TEST_F(WindowSums, FaultsIfItsOutputIsOneElementShort) {
  try {
    module.run("window_sums", 2, 64, n, values, std::vector<int>(n - 1));
    FAIL() << "it did not fault";
  } catch (const ptxemu::Error& error) {
    EXPECT_EQ(error.kind(), "out-of-bounds") << error.what();
  }
}

TEST_F(WindowSums, HasNoRace) { EXPECT_NO_THROW(module.run({launch}, {.sanitize = true})); }

TEST_F(WindowSums, ComputesTheSameInSixRegisters) {
  const ptxemu::Verdict verdict = module.verify({.max_registers = 6}, {launch});
  EXPECT_TRUE(verdict.ok()) << verdict.reason;
  EXPECT_EQ(verdict.coverage, 1);
}

TEST_F(WindowSums, NeedsItsBarrier) {
  std::string text = module.text();
  text.insert(text.find("bar.sync"), "// ");
  const ptxemu::Verdict verdict = module.verify(ptxemu::Module::from_text(text), {launch});
  EXPECT_EQ(verdict.status, ptxemu::Status::mismatch);
}

TEST_F(WindowSums, WritesARegisterForEachValueThatAWarpLoadsFromItsTile) {
  std::map<std::string, int> writes;
  const auto count = [&](const ptxemu::RegisterAccess& access) {
    if (access.is_write) ++writes[std::string(access.opcode)];
  };
  module.allocate().module.run({launch}, {.on_register_access = count});
  EXPECT_EQ(writes["ld.shared.u32"], 4 * 8);
}

}  // namespace
