// The profile's JSON, and the table and the page that are made from it.
#include "traces/profile/formats.h"

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>
#include <string_view>

namespace ptxemu::traces {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

// CMake makes these from the files in page/.
constexpr std::string_view page_html =
#include "traces/profile/page/page.html.inc"
    ;
constexpr std::string_view page_style =
#include "traces/profile/page/page.css.inc"
    ;
constexpr std::string_view page_script =
#include "traces/profile/page/cards.js.inc"
#include "traces/profile/page/charts.js.inc"
#include "traces/profile/page/dom.js.inc"
#include "traces/profile/page/listing.js.inc"
#include "traces/profile/page/side_by_side.js.inc"
// This one runs the others.
#include "traces/profile/page/page.js.inc"
    ;

std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json json_of(const Bin& bin) { return {{"from", bin.least}, {"values", bin.values}}; }

Json json_of(const CacheGain& gain) {
  return {{"entries", gain.entries},
          {"reads_removed", gain.reads},
          {"writes_removed", gain.writes},
          {"writes_removed_with_liveness", gain.live_writes}};
}

Json json_of(const Compression& compression) {
  return {{"writes", compression.total()},
          {"by_delta_bytes", compression.writes},
          {"compressed_bytes", compression.bytes()},
          {"ratio", or_null(compression.ratio())}};
}

Json json_of(const Transfers& transfers) {
  return {{"instructions", transfers.instructions}, {"bytes", transfers.bytes}, {"sectors", transfers.sectors}};
}

Json json_of(const LoadsAndStores& traffic) {
  return {{"loads", json_of(traffic.loads)}, {"stores", json_of(traffic.stores)}};
}

Json json_of(const std::vector<Accesses>& places) {
  Json json{{"reads", Json::array()}, {"writes", Json::array()}};
  for (const Accesses& place : places) {
    json["reads"].push_back(place.reads);
    json["writes"].push_back(place.writes);
  }
  return json;
}

Json json_of(const BankUse& use) {
  return {{"design", use.design},
          {"mapping", name_of(use.layout.mapping)},
          {"banks", use.layout.banks},
          {"reads_per_bank", use.layout.reads_per_bank},
          {"reuse_cache", name_of(use.reuse)},
          {"by_bank", json_of(use.banks)},
          {"conflicts", use.conflicts},
          {"conflicts_without_reuse", use.conflicts_without_reuse},
          {"reuse_hits", use.reuse_hits}};
}

void add_counts(Json& json, const Counts& counts) {
  json["warp_instructions"] = counts.warp_instructions;
  json["active_lanes"] = or_null(counts.active_lanes());
  json["live"] = counts.live;
  json["pressure"] = or_null(counts.pressure);
  json["spill_load_bytes"] = counts.spill_load_bytes;
  json["spill_store_bytes"] = counts.spill_store_bytes;
  json["own_local_bytes"] = counts.own_local_bytes;
  json["reads"] = counts.accesses.reads;
  json["writes"] = counts.accesses.writes;
  json["dead_writes"] = counts.dead_writes;
  json["conflicts"] = counts.conflicts;
  json["uniform_reads"] = counts.uniform.reads;
  json["uniform_writes"] = counts.uniform.writes;
}

Json json_of(const ListingRow& row) {
  Json json = Json::object();
  json["function"] = row.function;
  json["line"] = row.line;
  json["source_file"] = row.source ? Json(row.source->file) : Json();
  json["source_line"] = row.source ? Json(row.source->line) : Json();
  json["label"] = row.label.empty() ? Json() : Json(row.label);
  json["text"] = row.text;
  json["executions"] = row.counts.executions;
  add_counts(json, row.counts);
  return json;
}

Json json_of(const SpilledValue& value) {
  return {{"register", value.name},
          {"line", value.line},
          {"source_file", value.source ? Json(value.source->file) : Json()},
          {"source_line", value.source ? Json(value.source->line) : Json()},
          {"load_bytes", value.load_bytes},
          {"store_bytes", value.store_bytes}};
}

Json json_of(const CapCost& cost) {
  return {{"maxreg", cost.cap},
          {"registers", cost.registers},
          {"blocks_per_sm", cost.blocks_per_sm},
          {"occupancy", cost.occupancy},
          {"spill_load_bytes", cost.spill_load_bytes},
          {"spill_store_bytes", cost.spill_store_bytes}};
}

template <class T>
Json array_of(const std::vector<T>& items) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(json_of(item));
  return array;
}

Json json_of(const KernelProfile& kernel) {
  Json json{{"kernel", kernel.kernel},
            {"name", kernel.name},
            {"module", kernel.module},
            {"allocator", kernel.allocator},
            {"architecture", kernel.architecture},
            {"launches", kernel.launches},
            {"grid", {kernel.grid.x, kernel.grid.y, kernel.grid.z}},
            {"block", {kernel.block.x, kernel.block.y, kernel.block.z}},
            {"registers", kernel.registers},
            {"blocks_per_sm", kernel.blocks_per_sm},
            {"occupancy", kernel.occupancy}};
  add_counts(json, kernel.totals);
  json["mean_live"] = kernel.mean_live();
  json["utilisation"] = kernel.utilisation();
  json["by_live"] = kernel.live;
  json["by_register"] = json_of(kernel.by_register);
  json["by_warp"] = array_of(kernel.by_warp);
  json["bank_designs"] = array_of(kernel.designs);
  json["reads_per_value"] = array_of(kernel.values.reads);
  json["lifetimes"] = array_of(kernel.values.lifetimes);
  json["read_once_within_3"] = kernel.values.read_once_within_3;
  json["cache"] = json_of(kernel.cache());
  json["caches"] = array_of(kernel.values.caches);
  json["compression"] = {{"whole", json_of(kernel.whole_writes)}, {"divergent", json_of(kernel.divergent_writes)}};
  json["local"] = {{"own", json_of(kernel.local.own)},
                   {"spills", json_of(kernel.local.spills)},
                   {"shared_spills", json_of(kernel.local.shared_spills)}};
  json["probably_spilled"] = array_of(kernel.spilled);
  json["caps"] = array_of(kernel.caps);
  json["source_lines"] = array_of(kernel.source_lines);
  json["lines"] = array_of(kernel.lines);
  Json& instructions = json["instructions"] = array_of(kernel.instructions);
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    const ListingRow& row = kernel.instructions[index];
    instructions[index]["spill"] = row.spill;
    if (row.offset) instructions[index].update({{"offset", *row.offset}, {"probably_spilled", row.spilled}});
  }
  return json;
}

// A spreadsheet would evaluate text that begins like a formula, as the '@' of a guard does.
std::string csv_field(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  const std::string text = Json::parse(dump(value));  // without the bytes that are not UTF-8
  const bool looks_like_formula = text.find_first_of("=+-@\t\r") == 0;
  return (looks_like_formula ? "\"'" : "\"") + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

// Names the keys once, which makes a long listing a quarter of the size.
Json in_columns(const Json& rows) {
  Json columns = Json::object();
  for (const Json& row : rows) {
    for (const auto& [key, value] : row.items()) columns[key].push_back(value);
  }
  return columns;
}

}  // namespace

Json json_of(const Profile& profile) {
  Json json{{"version", format_version}, {"fault", or_null(profile.fault)}, {"kernels", Json::array()}};
  for (const KernelProfile& kernel : profile.kernels) json["kernels"].push_back(json_of(kernel));
  return json;
}

std::string to_json(const Profile& profile) { return dump(json_of(profile), 2) + '\n'; }

std::string to_csv(const Profile& profile) {
  std::string text = "kernel";
  const Json names = json_of(ListingRow{});
  for (const auto& column : names.items()) text += ',' + column.key();
  text += ",allocator";
  for (const KernelProfile& kernel : profile.kernels) {
    for (const ListingRow& line : kernel.lines) {
      text += '\n' + csv_field(kernel.kernel);
      for (const Json& value : json_of(line)) text += ',' + csv_field(value);
      text += ',' + csv_field(kernel.allocator);
    }
  }
  return text + '\n';
}

std::string to_page(const Profile& profile) {
  Json data = json_of(profile);
  for (Json& kernel : data["kernels"]) {
    for (const char* table : {"source_lines", "lines", "instructions"}) kernel[table] = in_columns(kernel[table]);
  }
  std::string page(page_html);
  boost::replace_first(page, "/* style */", page_style);
  boost::replace_first(page, "/* script */", page_script);
  // The data goes in last, since only it holds the user's text. With '<' escaped, it cannot close its script element.
  boost::replace_first(page, "/* profile */", boost::replace_all_copy(dump(data), "<", "\\u003c"));
  return page;
}

}  // namespace ptxemu::traces
