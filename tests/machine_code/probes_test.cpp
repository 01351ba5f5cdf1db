// Each probe, once ptxas has compiled it, gives every bit that a GPU gave.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/hardware/probes/probe.h"
#include "tests/hardware/recording.h"
#include "tests/helpers/nvidia_tools.h"

namespace ptxemu::test {
namespace {

// The tools take longer to start than to compile a probe, so many probes share a module.
constexpr std::size_t probes_per_module = 200;

void check_together(std::vector<Probe>& probes, const std::map<std::string, std::string>& recorded) {
  std::string text = probes.front().kernel.header;
  for (Probe& probe : probes) {
    probe.kernel.header.clear();
    probe.kernel.name = fmt::format("probe_{}", &probe - probes.data());
    text += probe.kernel.text();
  }
  const isa::Module module = compiled(text, 90).module;
  for (const Probe& probe : probes) {
    try {
      const auto run = launch<std::uint64_t>(module, probe.kernel, probe.output_size(), probe.input);
      if (run.result.fault) throw support::Error(*run.result.fault);
      EXPECT_EQ(recorded_line(probe.name, run.out), recorded.at(probe.name));
    } catch (const support::Error& error) {
      ADD_FAILURE() << probe.name << ": " << error.what();
    }
  }
  probes.clear();
}

using CompiledProbes = testing::TestWithParam<std::size_t>;

TEST_P(CompiledProbes, GiveTheRecordedBits) {
  SKIP_WITHOUT_NVIDIA_TOOLS();
  const ProbeFamily& family = probe_families()[GetParam()];
  const auto recorded = recording_of(family.name);
  ASSERT_FALSE(recorded.empty());
  std::vector<Probe> probes;
  family.for_each([&](const Probe& probe) {
    if (recorded.contains(probe.name)) probes.push_back(probe);
    if (probes.size() == probes_per_module) check_together(probes, recorded);
  });
  if (!probes.empty()) check_together(probes, recorded);
}

INSTANTIATE_TEST_SUITE_P(MachineCode, CompiledProbes, testing::Range<std::size_t>(0, probe_families().size()),
                         [](const auto& test) { return std::string(probe_families()[test.param].name); });

}  // namespace
}  // namespace ptxemu::test
