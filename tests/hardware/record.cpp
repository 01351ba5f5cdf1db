// Runs a family of probes on a GPU and prints its recording. Says on standard error where the emulator differs.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "tests/hardware/on_gpu.h"
#include "tests/hardware/recording.h"

namespace ptxemu::test {
namespace {

void report_differences(const Probe& probe, const Words& on_gpu, const Words& emulated) {
  constexpr std::size_t shown = 4;
  std::size_t count = 0;
  std::string text;
  for (std::size_t i = 0; i < on_gpu.size(); ++i) {
    if (on_gpu[i] == emulated[i] || count++ >= shown) continue;
    const std::size_t thread = i / probe.outputs_per_thread;
    const auto sources = std::span(probe.input).subspan(thread * probe.inputs_per_thread, probe.inputs_per_thread);
    text += fmt::format("  thread {} result {}: GPU {:x}, emulator {:x}, from {:x}\n", thread,
                        i % probe.outputs_per_thread, on_gpu[i], emulated[i], fmt::join(sources, " "));
  }
  if (count != 0) fmt::print(stderr, "{}: {} of {} results differ\n{}", probe.name, count, on_gpu.size(), text);
}

void record(const ProbeFamily& family) {
  const verify::RealGpu gpu = open_gpu();
  family.for_each([](const Probe& probe) {
    const Words on_gpu = results_on_gpu(probe);
    fmt::print("{}\n", recorded_line(probe.name, on_gpu));
    report_differences(probe, on_gpu, output_of<std::uint64_t>(probe.kernel, probe.output_size(), probe.input));
  });
}

}  // namespace
}  // namespace ptxemu::test

int main(int count, char** words) try {
  const auto families = ptxemu::test::probe_families();
  const auto family = std::ranges::find(families, count == 2 ? words[1] : "", &ptxemu::test::ProbeFamily::name);
  if (family == families.end()) throw std::runtime_error("usage: record_probes FAMILY");
  ptxemu::test::record(*family);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
