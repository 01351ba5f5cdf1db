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

// Another target than the recordings' own may lack some of the instructions.
std::optional<isa::Module> compile_together(std::span<Probe> probes) {
  const char* const other = std::getenv("PTXEMU_PROBE_TARGET");
  std::string text = fmt::format(".version 9.0\n.target {}\n.address_size 64\n", other != nullptr ? other : "sm_90a");
  for (Probe& probe : probes) {
    probe.kernel.header.clear();
    probe.kernel.name = fmt::format("probe_{}", &probe - probes.data());
    text += probe.kernel.text();
  }
  try {
    return compiled(text, 75).module;
  } catch (const support::Error&) {
    if (other == nullptr) throw;
    return std::nullopt;
  }
}

void check_together(std::span<Probe> probes, const std::map<std::string, std::string>& recorded) {
  const std::optional<isa::Module> module = compile_together(probes);
  if (!module && probes.size() > 1) {
    check_together(probes.first(probes.size() / 2), recorded);
    check_together(probes.subspan(probes.size() / 2), recorded);
  }
  if (!module) return;
  for (const Probe& probe : probes) {
    try {
      const auto run = launch<std::uint64_t>(*module, probe.kernel, probe.output_size(), probe.input);
      if (run.result.fault) throw support::Error(*run.result.fault);
      EXPECT_EQ(recorded_line(probe.name, run.out), recorded.at(probe.name));
    } catch (const support::Error& error) {
      ADD_FAILURE() << probe.name << ": " << error.what();
    }
  }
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
    if (probes.size() < probes_per_module) return;
    check_together(probes, recorded);
    probes.clear();
  });
  if (!probes.empty()) check_together(probes, recorded);
}

INSTANTIATE_TEST_SUITE_P(MachineCode, CompiledProbes, testing::Range<std::size_t>(0, probe_families().size()),
                         [](const auto& test) { return std::string(probe_families()[test.param].name); });

}  // namespace
}  // namespace ptxemu::test
