// Lists a kernel twice, as it was given and as it was allocated, and finds its source.
#include "traces/profile/lister.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "allocator/live_registers.h"
#include "isa/allocated_form.h"
#include "isa/call_graph.h"
#include "isa/debug/source_map.h"
#include "isa/machine_code.h"
#include "isa/mangled_names.h"
#include "isa/sass/spilled_values.h"
#include "isa/text/printer.h"
#include "isa/validation/validator.h"
#include "support/plain_text.h"
#include "traces/profile/machine_liveness.h"

namespace ptxemu::traces {
namespace {

constexpr std::uint64_t largest_source = 16 << 20;

std::vector<ListingRow> rows_of(const isa::Module& module, const isa::SourceMap& sources, isa::FunctionId id) {
  const isa::Function& function = module.functions[id];
  const std::string name = isa::plain_name(function.name);
  std::vector<ListingRow> rows;
  for (std::uint32_t index = 0; index < function.body.size(); ++index) {
    const isa::Instruction& instruction = function.body[index];
    if (instruction.form == nullptr && !instruction.machine)
      throw support::Error(isa::explain_unknown(module, instruction));
    rows.push_back({.function = name,
                    .line = instruction.input_line(),
                    .source = sources.line_of(id, index),
                    .text = isa::print(module, function, instruction),
                    .spill = isa::is_spill_code(module, function, instruction)});
    if (!instruction.machine) continue;
    rows.back().offset = instruction.machine->offset;
    if (instruction.origin) rows.back().spilled = instruction.origin->terms;
  }
  // Debug information brings many labels that nothing branches to.
  const auto show_label = [&](isa::LabelId label) {
    const auto& [label_name, position] = function.labels[label];
    if (position < rows.size()) rows[position].label = label_name;
  };
  for (const isa::BranchTable& table : function.branch_tables) std::ranges::for_each(table.targets, show_label);
  for (const isa::Instruction& instruction : function.body) {
    if (instruction.control != isa::ControlFlow::jump) continue;
    show_label(instruction.operands.back().terms.front().as<isa::Symbol>()->index);
  }
  return rows;
}

std::vector<ListingRow> with_pressure(const isa::Module& input, const isa::SourceMap& sources, isa::FunctionId id) {
  std::vector<ListingRow> rows = rows_of(input, sources, id);
  const std::vector<allocator::LiveRegisters> live = allocator::live_registers(input, input.functions[id]);
  for (std::size_t index = 0; index < rows.size(); ++index) rows[index].counts.pressure = live[index].most;
  return rows;
}

// A function's namesake in the input. Machine code also has the lines of what ptxas inlined or copied into it.
std::set<isa::FunctionId> functions_behind(const isa::Function& function, const isa::Module& input) {
  std::set<std::uint32_t> lines;
  for (const isa::Instruction& instruction : function.body) {
    if (instruction.machine && instruction.origin) lines.insert(instruction.origin->line);
  }
  std::set<isa::FunctionId> found;
  for (isa::FunctionId id = 0; id < input.functions.size(); ++id) {
    const std::vector<isa::Instruction>& body = input.functions[id].body;
    if (body.empty()) continue;
    const auto first = lines.lower_bound(body.front().span.line);
    if (input.functions[id].name == function.name || (first != lines.end() && *first <= body.back().span.line))
      found.insert(id);
  }
  return found;
}

std::vector<SpilledValue> spilled_by(const isa::Function& function, const isa::Module& ptx,
                                     const isa::SourceMap& sources) {
  std::vector<SpilledValue> values;
  for (const auto& [line, name, definition] : isa::sass::spilled_values_of(function, ptx))
    values.push_back({name, line, definition ? sources.line_of(definition->first, definition->second) : std::nullopt});
  return values;
}

// All that is left of an input that we do not have.
std::vector<ListingRow> from_origins(const isa::Function& function, std::span<const ListingRow> instructions) {
  std::vector<ListingRow> rows;
  std::set<std::pair<std::uint32_t, std::string>> seen;
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    const ListingRow& row = instructions[index];
    const auto& origin = function.body[index].machine ? nullptr : function.body[index].origin;
    if (origin && (row.spill || !seen.emplace(row.line, origin->text).second)) continue;
    const std::string& text = origin ? origin->text : row.text;
    rows.push_back(
        {.function = row.function, .line = row.line, .source = row.source, .label = row.label, .text = text});
  }
  return rows;
}

// Empty if there is no such file. A profile is of use without it.
std::vector<std::string> lines_of_source(const std::string& file, const support::Path& folder) {
  for (const support::Path& path : {folder / file, folder / file.substr(file.find_last_of("/\\") + 1)}) {
    if (std::error_code unreachable; !std::filesystem::is_regular_file(path, unreachable)) continue;
    std::istringstream text;
    try {
      support::Source source{.text = support::read_file(path, largest_source)};
      support::make_plain(source, support::ErrorKind::io);
      text.str(std::move(source.text));
    } catch (const support::Error&) {
      continue;
    }
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
  }
  return {};
}

}  // namespace

const isa::Module* Lister::input_of(const isa::RunnableModule& code) {
  if (!code.input() || code.input()->text.empty()) return nullptr;
  if (!inputs_.contains(code.input())) inputs_.emplace(code.input(), isa::load(*code.input()));
  return &inputs_.at(code.input());
}

KernelListing Lister::list(const isa::RunnableModule& code, isa::FunctionId kernel) {
  if (!isa::allocated_registers(code.module, kernel)) {
    throw support::Error(support::ErrorKind::unsupported,
                         fmt::format("cannot profile '{}', since it is not allocated",
                                     isa::plain_name(code.module.functions[kernel].name)));
  }
  const isa::Module* input = input_of(code);
  const isa::SourceMap sources(code.module);
  const isa::SourceMap input_sources(input != nullptr ? *input : code.module);
  const std::vector<isa::FunctionId> reached = isa::CallGraph(code.module).reachable_from(kernel);
  const MachineLiveness of_machine_code =
      code.module.is_machine_code ? machine_liveness(code.module, reached) : MachineLiveness{};
  KernelListing listing;
  for (const isa::FunctionId id : reached) {
    const isa::Function& function = code.module.functions[id];
    if (function.body.empty() && id != kernel) continue;
    FunctionListing listed{.id = id, .instructions = rows_of(code.module, sources, id)};
    for (const allocator::LiveRegisters live :
         code.module.is_machine_code ? of_machine_code.at(id) : allocator::live_registers(code.module, function)) {
      listed.instructions[listed.live_throughout.size()].counts.live = live.most;
      listed.live_throughout.push_back(live.throughout);
    }
    if (input == nullptr) {
      listed.input = from_origins(function, listed.instructions);
    } else {
      for (const isa::FunctionId original : functions_behind(function, *input))
        std::ranges::move(with_pressure(*input, input_sources, original), std::back_inserter(listed.input));
      for (ListingRow& row : listed.input) row.function = isa::plain_name(function.name);
    }
    if (input != nullptr && code.module.is_machine_code) listed.spilled = spilled_by(function, *input, input_sources);
    listing.push_back(std::move(listed));
  }
  return listing;
}

void quote_source(std::span<ListingRow> source_lines, const support::Path& folder) {
  std::map<std::string, std::vector<std::string>> files;
  for (ListingRow& row : source_lines) {
    const auto& [file, line] = *row.source;
    if (!files.contains(file)) files[file] = lines_of_source(file, folder);
    if (line <= files[file].size()) row.text = files[file][line - 1];
  }
}

}  // namespace ptxemu::traces
