// The spill report, for a terminal.
#include "cli/spill_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/terminal/text.h"
#include "isa/debug/source_line.h"
#include "isa/mangled_names.h"

namespace ptxemu::cli {
namespace {

constexpr std::size_t most_listed = 24;
constexpr std::size_t line_width = 100;

std::string describe_figures(const allocator::KernelReport& kernel, const workload::PtxasFigures* ptxas) {
  Table table;
  const auto add = [&](std::string name, std::uint64_t ours, std::optional<std::uint64_t> theirs = std::nullopt) {
    table.push_back({std::move(name), grouped(ours), ptxas != nullptr && theirs ? grouped(*theirs) : ""});
  };
  const workload::PtxasFigures theirs = ptxas != nullptr ? *ptxas : workload::PtxasFigures{};
  if (ptxas != nullptr)
    table.push_back({"", kernel.is_by_ptxas ? "in the code" : "ptxemu", "ptxas, " + theirs.architecture});
  add("register cap", kernel.cap);
  add("registers used", kernel.registers, theirs.registers);
  if (!kernel.is_by_ptxas || kernel.max_live != 0) add("most live at once in the input", kernel.max_live);
  add("bytes of stack frame", kernel.frame_bytes, theirs.frame_bytes);
  if (kernel.shared_spill_bytes > 0) add("bytes of shared slots in a block", kernel.shared_spill_bytes);
  add("bytes of spill stores in the code", kernel.static_spill_store_bytes, theirs.static_spill_store_bytes);
  add("bytes of spill loads in the code", kernel.static_spill_load_bytes, theirs.static_spill_load_bytes);
  return render(table);
}

std::string more_than_listed(std::size_t count) {
  return count <= most_listed ? "" : fmt::format("    and {} more, which --json lists\n", count - most_listed);
}

// "line 41 (blur.cu:12) in callee"
std::string describe_place(const allocator::KernelReport& kernel, const std::string& function, std::uint32_t line,
                           const std::optional<isa::SourceLine>& source) {
  return describe_line(line, source) + (function == kernel.kernel ? "" : " in " + isa::plain_name(function));
}

std::string describe_peak(const allocator::KernelReport& kernel) {
  const allocator::PeakPressure& peak = kernel.peak;
  if (peak.live.empty()) return "";
  std::vector<std::string> names;
  names.reserve(peak.live.size());
  for (const auto& [reg, variable] : peak.variables) names.push_back(fmt::format("{} ({})", variable, reg));
  for (const std::string& reg : peak.live) {
    if (!peak.variables.contains(reg)) names.push_back(reg);
  }
  std::string text =
      fmt::format("  the peak is at {}, with {} live:\n", describe_place(kernel, peak.function, peak.line, peak.source),
                  counted(names.size(), "value"));
  std::string line = "   ";
  for (const std::string& name : std::span(names).first(std::min(names.size(), most_listed))) {
    if (line.size() + name.size() >= line_width) text += std::exchange(line, "   ") + '\n';
    line += ' ' + name;
  }
  return text + line + '\n' + more_than_listed(names.size());
}

// Values with a source variable's name come first, since the list may be cut short.
std::string describe_spills(const allocator::KernelReport& kernel) {
  if (kernel.spilled.empty() && kernel.static_spill_store_bytes != 0)
    return "  the spilled values have no names, since the code was built without -lineinfo\n";
  if (kernel.spilled.empty()) return "  nothing spilled\n";
  std::vector<allocator::SpilledValue> values = kernel.spilled;
  std::ranges::stable_partition(values, [](const auto& value) { return value.variable.has_value(); });
  values.resize(std::min(values.size(), most_listed));
  const auto name_of = [](const allocator::SpilledValue& value) {
    return value.variable ? fmt::format("{} ({})", *value.variable, value.register_name) : value.register_name;
  };
  std::size_t width = 0;
  for (const allocator::SpilledValue& value : values) width = std::max(width, name_of(value).size());

  std::string text = fmt::format("  {} spilled{}:\n", counted(kernel.spilled.size(), "value"),
                                 kernel.is_by_ptxas ? ", probably these" : "");
  for (const allocator::SpilledValue& value : values) {
    text += fmt::format("    {:{}}  from {}\n", name_of(value), width,
                        describe_place(kernel, value.function, value.line, value.source));
  }
  return text + more_than_listed(kernel.spilled.size());
}

}  // namespace

std::string describe_allocation(const allocator::KernelReport& kernel, const workload::PtxasFigures* ptxas) {
  return fmt::format("{}, as {} allocates it\n{}{}{}\n", isa::plain_name(kernel.kernel),
                     kernel.is_by_ptxas ? "ptxas" : "ptxemu", describe_figures(kernel, ptxas), describe_peak(kernel),
                     describe_spills(kernel));
}

std::string describe_line(std::uint32_t line, const std::optional<isa::SourceLine>& source) {
  if (!source) return fmt::format("line {}", line);
  return fmt::format("line {} ({}:{})", line, source->file.substr(source->file.find_last_of("/\\") + 1), source->line);
}

}  // namespace ptxemu::cli
