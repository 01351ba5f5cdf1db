// Sums instructions into lines of PTX, and those into lines of the source.
#include "traces/profile/listing.h"

#include <map>
#include <string>
#include <utility>

namespace ptxemu::traces {

void add_function(KernelProfile& profile, const FunctionListing& function, std::span<const Counts> counts) {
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
