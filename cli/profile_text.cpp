// The terminal shows a profile's totals and its busiest lines; the files have the rest.
#include "cli/profile_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <sstream>
#include <tuple>

#include "cli/spill_text.h"
#include "cli/terminal/text.h"

namespace ptxemu::cli {
namespace {

using traces::KernelProfile;
using traces::ListingRow;

constexpr std::size_t lines_shown = 8;

std::string share(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? "-" : fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string decimal(std::optional<double> number) { return number ? fmt::format("{:.1f}", *number) : "-"; }

Table overview(const KernelProfile& kernel) {
  const traces::Counts& totals = kernel.totals;
  Table table{
      {"warp instructions", grouped(totals.warp_instructions)},
      {"active lanes, on average", decimal(totals.active_lanes())},
      {"registers allocated", grouped(kernel.registers)},
      {"registers live, on average", decimal(kernel.mean_live()), fmt::format("{:.1f}%", 100 * kernel.utilisation())},
      {"register reads", grouped(totals.accesses.reads)},
      {"register writes", grouped(totals.accesses.writes)}};
  if (totals.uniform.writes == 0) return table;
  table.push_back({"uniform register reads", grouped(totals.uniform.reads)});
  table.push_back({"uniform register writes", grouped(totals.uniform.writes)});
  return table;
}

Table values(const KernelProfile& kernel) {
  const auto [reads, writes] = kernel.totals.accesses;
  const traces::ValueUse& use = kernel.values;
  const std::uint64_t twice = use.reads[2].values;
  const auto row = [](std::string name, std::uint64_t part, std::uint64_t whole) {
    return std::vector{std::move(name), grouped(part), share(part, whole)};
  };
  const std::string cache = fmt::format("a cache of {} removes", kernel.cache_entries);
  return {row("values never read", use.dead(), writes),
          row("values read once", use.read_once(), writes),
          row("  and within 3 instructions", use.read_once_within_3, writes),
          row("values read twice", twice, writes),
          row("values read more often", writes - use.dead() - use.read_once() - twice, writes),
          row("reads that " + cache, kernel.cache().reads, reads),
          row("writes that " + cache, kernel.cache().writes, writes),
          row("  if it drops dead values", kernel.cache().live_writes, writes)};
}

Table banks(const KernelProfile& kernel) {
  Table table{{"bank design", "banks", "conflicts", "without reuse", "reuse hits"}};
  for (const traces::BankUse& use : kernel.designs) {
    table.push_back({use.design + (table.size() == 1 ? " (this GPU)" : ""), grouped(use.layout.banks),
                     grouped(use.conflicts), grouped(use.conflicts_without_reuse), grouped(use.reuse_hits)});
  }
  return table;
}

Table compression(const KernelProfile& kernel) {
  Table table{{"compression", "writes", "uniform", "1-byte deltas", "2-byte deltas", "ratio"}};
  const auto add = [&](const std::string& name, const traces::Compression& kind) {
    const std::uint64_t total = kind.total();
    if (total == 0) return;
    table.push_back({name, grouped(total), share(kind.writes[0], total), share(kind.writes[1], total),
                     share(kind.writes[2], total), decimal(kind.ratio())});
  };
  add("whole warps", kernel.whole_writes);
  add("divergent", kernel.divergent_writes);
  return table;
}

Table traffic(const traces::LocalTraffic& local) {
  Table table{{"local traffic", "instructions", "bytes", "sectors"}};
  const auto add = [&](const std::string& name, const traces::Transfers& moved) {
    if (moved.instructions == 0) return;
    table.push_back(
        {name, grouped(moved.instructions), grouped(moved.bytes), moved.sectors != 0 ? grouped(moved.sectors) : "-"});
  };
  add("spill loads", local.spills.loads);
  add("spill stores", local.spills.stores);
  add("own arrays: loads", local.own.loads);
  add("own arrays: stores", local.own.stores);
  add("spill loads from shared", local.shared_spills.loads);
  add("spill stores to shared", local.shared_spills.stores);
  return table;
}

Table spilled_values(const KernelProfile& kernel) {
  Table table{{"probably spilled", "defined at", "bytes loaded", "bytes stored"}};
  for (const traces::SpilledValue& value :
       std::span(kernel.spilled).first(std::min(kernel.spilled.size(), lines_shown)))
    table.push_back(
        {value.name, describe_line(value.line, value.source), grouped(value.load_bytes), grouped(value.store_bytes)});
  return table;
}

// A table that is only a heading says nothing.
std::string section(const Table& table) { return table.size() > 1 ? render(table) + '\n' : ""; }

std::uint64_t spill_bytes(const ListingRow& row) { return row.counts.spill_load_bytes + row.counts.spill_store_bytes; }

// Lists the lines that spill the most, and then those that run the most.
std::string busiest_lines(const KernelProfile& kernel) {
  const bool by_source = !kernel.source_lines.empty();
  std::vector<const ListingRow*> rows;
  for (const ListingRow& row : by_source ? kernel.source_lines : kernel.lines) {
    if (row.counts.executions != 0) rows.push_back(&row);
  }
  std::ranges::stable_sort(rows, std::greater(), [](const ListingRow* row) {
    return std::tuple(spill_bytes(*row), row->counts.warp_instructions, row->counts.live);
  });
  rows.resize(std::min(rows.size(), lines_shown));
  if (rows.empty()) return {};

  Table table{{"busiest lines", "executions", "lanes", "live", "spill bytes"}};
  for (const ListingRow* row : rows) {
    const std::filesystem::path file = by_source ? row->source->file : kernel.module;
    table.push_back({fmt::format("{}:{}", file.filename().string(), by_source ? row->source->line : row->line),
                     grouped(row->counts.executions), decimal(row->counts.active_lanes()), grouped(row->counts.live),
                     grouped(spill_bytes(*row))});
  }
  // A table aligns to the right, so the text is added to its lines afterwards.
  std::istringstream rendered(render(table));
  std::string text;
  std::getline(rendered, text);
  for (const ListingRow* row : rows) {
    std::string line;
    std::getline(rendered, line);
    const std::size_t start = row->text.find_first_not_of(" \t");
    text += '\n' + line + (start != std::string::npos ? "   " + row->text.substr(start) : "");
  }
  return text + "\n\n";
}

}  // namespace

std::string describe_profile(const traces::Profile& profile) {
  std::string text;
  for (const KernelProfile& kernel : profile.kernels) {
    text += fmt::format("{}: {} on {}, at {:.0f}% occupancy, as {} allocates it\n", kernel.name,
                        counted(kernel.launches, "launch", "launches"), kernel.architecture, 100 * kernel.occupancy,
                        kernel.allocator);
    for (const Table& table : {overview(kernel), values(kernel), banks(kernel), compression(kernel),
                               traffic(kernel.local), spilled_values(kernel)}) {
      text += section(table);
    }
    text += busiest_lines(kernel);
  }
  return text;
}

}  // namespace ptxemu::cli
