// Sums instructions into lines of PTX, and those into lines of the source.
#include "traces/profile/listing.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

namespace ptxemu::traces {
namespace {

// An instruction's words share its bytes.
void add_spills(std::vector<SpilledValue>& values, const FunctionListing& function, std::span<const Counts> counts) {
  std::map<std::string_view, SpilledValue> by_name;
  for (const SpilledValue& value : function.spilled) by_name.try_emplace(value.name, value);
  for (std::size_t index = 0; index < counts.size(); ++index) {
    const std::vector<std::string>& words = function.instructions[index].spilled;
    for (const std::string& name : words) {
      SpilledValue& value =
          by_name.try_emplace(name, SpilledValue{name, function.instructions[index].line}).first->second;
      value.load_bytes += counts[index].spill_load_bytes / words.size();
      value.store_bytes += counts[index].spill_store_bytes / words.size();
    }
  }
  for (auto& [name, value] : by_name) values.push_back(std::move(value));
  std::ranges::stable_sort(values, std::greater(),
                           [](const SpilledValue& each) { return each.load_bytes + each.store_bytes; });
}

}  // namespace

void add_function(KernelProfile& profile, const FunctionListing& function, std::span<const Counts> counts) {
  add_spills(profile.spilled, function, counts);
  std::map<std::uint32_t, ListingRow> lines;
  for (const ListingRow& input : function.input) {
    const auto [entry, is_new] = lines.try_emplace(input.line, input);
    if (is_new) continue;
    entry->second.text += "; " + input.text;
    entry->second.counts += input.counts;
  }
  for (std::size_t index = 0; index < counts.size(); ++index) {
    ListingRow& instruction = profile.instructions.emplace_back(function.instructions[index]);
    ListingRow& line = lines.try_emplace(instruction.line, instruction).first->second;
    instruction.source = line.source;
    instruction.counts = counts[index];
    instruction.counts.pressure = line.counts.pressure;
    line.counts += instruction.counts;
  }
  for (auto& [number, line] : lines) {
    profile.totals += line.counts;
    profile.lines.push_back(std::move(line));
  }
}

std::vector<ListingRow> source_lines_of(std::span<const ListingRow> lines) {
  std::map<std::string, std::size_t> files;
  std::map<std::pair<std::size_t, std::uint32_t>, ListingRow> found;
  for (const ListingRow& line : lines) {
    if (!line.source) continue;
    const std::size_t file = files.try_emplace(line.source->file, files.size()).first->second;
    const ListingRow first{.function = line.function, .line = line.line, .source = line.source};
    found.try_emplace({file, line.source->line}, first).first->second.counts += line.counts;
  }
  std::vector<ListingRow> rows;
  rows.reserve(found.size());
  for (auto& [place, row] : found) rows.push_back(std::move(row));
  return rows;
}

}  // namespace ptxemu::traces
