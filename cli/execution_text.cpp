#include "cli/execution_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/terminal/text.h"
#include "emulator/machine/launch.h"
#include "isa/mangled_names.h"
#include "isa/types.h"
#include "verify/verification.h"
#include "workload/device.h"
#include "workload/register_use.h"

namespace ptxemu::cli {
namespace {

using emulator::Counters;

struct KernelTotals {
  const workload::LaunchReport* first = nullptr;
  std::size_t launches = 0;
  bool one_shape = true;
  Counters counters;
  double seconds = 0;
};

// Returns each kernel's totals, in the order of first launches.
std::vector<KernelTotals> totals_of(const workload::Execution& execution) {
  std::vector<KernelTotals> kernels;
  for (const workload::LaunchReport& launch : execution.launches) {
    const auto found = std::ranges::find(kernels, launch.kernel, [](const auto& each) { return each.first->kernel; });
    KernelTotals& totals = found != kernels.end() ? *found : kernels.emplace_back(KernelTotals{.first = &launch});
    ++totals.launches;
    totals.one_shape &= launch.grid == totals.first->grid && launch.block == totals.first->block;
    totals.counters += launch.counters;
    totals.seconds += launch.seconds;
  }
  return kernels;
}

std::string shape_of(isa::Dim3 extent, std::string_view noun) {
  if (extent.z > 1) return fmt::format("{}x{}x{} {}s", extent.x, extent.y, extent.z, noun);
  if (extent.y > 1) return fmt::format("{}x{} {}s", extent.x, extent.y, noun);
  return counted(extent.x, noun);
}

// `allocated` is the launch whose registers the report shows.
std::string heading_of(const KernelTotals& totals, const workload::LaunchReport& allocated) {
  const workload::LaunchReport& launch = *totals.first;
  std::string text =
      fmt::format("{}: {}", isa::plain_name(launch.kernel), counted(totals.launches, "launch", "launches"));
  if (totals.one_shape)
    text += fmt::format(", {} of {}", shape_of(launch.grid, "block"), shape_of(launch.block, "thread"));
  if (!allocated.allocator.empty()) text += fmt::format(", as {} allocates it", allocated.allocator);
  return text + '\n';
}

struct Measure {
  std::string_view name;
  std::uint64_t value = 0;
  bool shown_if_zero = true;
};

std::vector<Measure> measures_of(const Counters& counters) {
  const emulator::Traffic& local = counters.local;
  const emulator::Traffic& shared = counters.shared;
  return {
      {"warp instructions", counters.warp_instructions},
      {"thread instructions", counters.thread_instructions},
      {"local bytes loaded: spills", local.spill_load_bytes},
      {"local bytes stored: spills", local.spill_store_bytes},
      {"local bytes loaded: own arrays", local.load_bytes - local.spill_load_bytes + counters.generic_local.load_bytes},
      {"local bytes stored: own arrays",
       local.store_bytes - local.spill_store_bytes + counters.generic_local.store_bytes},
      {"shared bytes loaded: spills", shared.spill_load_bytes, false},
      {"shared bytes stored: spills", shared.spill_store_bytes, false},
      {"shared bytes loaded", shared.load_bytes - shared.spill_load_bytes, false},
      {"shared bytes stored", shared.store_bytes - shared.spill_store_bytes, false}};
}

std::string change_between(std::uint64_t before, std::uint64_t after) {
  if (before == after || before == 0) return {};
  return fmt::format("{:+.1f}%", 100 * (static_cast<double>(after) / static_cast<double>(before) - 1));
}

std::string describe(const workload::RegisterUse& use) {
  if (use.allocated) return grouped(*use.allocated);
  return use.max_live ? grouped(*use.max_live) + " live" : "";
}

std::string describe_launches(const workload::Execution& execution) {
  std::string text;
  for (const KernelTotals& kernel : totals_of(execution)) {
    Table table;
    if (kernel.first->registers) table.push_back({"registers", grouped(*kernel.first->registers)});
    for (const Measure& measure : measures_of(kernel.counters)) {
      if (measure.shown_if_zero || measure.value != 0)
        table.push_back({std::string(measure.name), grouped(measure.value)});
    }
    table.push_back({"seconds", fmt::format("{:.4f}", kernel.seconds)});
    text += heading_of(kernel, *kernel.first) + render(table) + '\n';
  }
  return text;
}

}  // namespace

std::string output_of(const workload::Execution& execution) {
  const std::string output = execution.output();
  return output.empty() ? output : output + (output.ends_with('\n') ? "\n" : "\n\n");
}

std::string describe_run(const jobs::RunResult& result) {
  std::string text = output_of(result.execution);
  // The counts of a run that was cut short would mislead.
  if (result.execution.fault) return text;
  text += describe_launches(result.execution);
  if (result.failure) return text;
  return fmt::format("{}ok: {} ran{}\n", text, counted(result.execution.launches.size(), "launch", "launches"),
                     describe_expectations(result.expectations));
}

std::string describe_sides(const verify::VerifiedSide& before, const verify::VerifiedSide& after) {
  std::string text = output_of(before.execution);
  if (before.execution.fault || after.execution.fault) return text;
  const std::vector<KernelTotals> old_kernels = totals_of(before.execution);
  const std::vector<KernelTotals> new_kernels = totals_of(after.execution);
  // Kernels that do not correspond are shown one side after the other.
  if (old_kernels.size() != new_kernels.size())
    return text + "Before:\n" + describe_launches(before.execution) + "After:\n" + describe_launches(after.execution);
  for (std::size_t k = 0; k < old_kernels.size(); ++k) {
    Table table{{"", "before", "after"},
                {"registers", describe(before.registers.at(old_kernels[k].first->kernel)),
                 describe(after.registers.at(new_kernels[k].first->kernel))}};
    const std::vector<Measure> old_measures = measures_of(old_kernels[k].counters);
    const std::vector<Measure> new_measures = measures_of(new_kernels[k].counters);
    for (std::size_t m = 0; m < old_measures.size(); ++m) {
      const auto& [name, was, shown_if_zero] = old_measures[m];
      const std::uint64_t is = new_measures[m].value;
      if (!shown_if_zero && was == 0 && is == 0) continue;
      table.push_back({std::string(name), grouped(was), grouped(is), change_between(was, is)});
    }
    text += heading_of(old_kernels[k], *new_kernels[k].first) + render(table) + '\n';
  }
  return text;
}

std::string describe_expectations(std::size_t count) {
  return count == 0 ? "" : "; " + counted(count, "expectation holds", "expectations hold");
}

}  // namespace ptxemu::cli
