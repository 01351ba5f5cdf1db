// The emulator gives every bit that a GPU gave for the probes.
#include <gtest/gtest.h>

#include "tests/hardware/probes/probe.h"
#include "tests/hardware/recording.h"

namespace ptxemu::test {
namespace {

using Recordings = testing::TestWithParam<std::size_t>;

TEST_P(Recordings, AreReproducedByEveryKindOfHandler) {
  const ProbeFamily& family = probe_families()[GetParam()];
  auto awaited = recording_of(family.name);
  ASSERT_FALSE(awaited.empty());
  family.for_each([&](const Probe& probe) {
    // A new row of the table brings probes that no GPU has run yet.
    const auto recorded = awaited.extract(probe.name);
    if (recorded.empty()) return;
    TestKernel kernel = probe.kernel;
    for (const emulator::HostTarget host : host_targets()) {
      kernel.load_options.host = host;
      const Words results = output_of<std::uint64_t>(kernel, probe.output_size(), probe.input);
      EXPECT_EQ(recorded_line(probe.name, results), recorded.mapped());
    }
  });
  for (const auto& [name, line] : awaited) ADD_FAILURE() << "there is no probe for " << name;
}

INSTANTIATE_TEST_SUITE_P(Hardware, Recordings, testing::Range<std::size_t>(0, probe_families().size()),
                         [](const auto& test) { return std::string(probe_families()[test.param].name); });

}  // namespace
}  // namespace ptxemu::test
