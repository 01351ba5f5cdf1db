#include "cli/common_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cmath>
#include <iterator>
#include <limits>
#include <set>

#include "allocator/allocate.h"
#include "isa/architecture.h"
#include "isa/types.h"
#include "memory/comparison.h"
#include "memory/element.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/input_files.h"
#include "support/spelling.h"
#include "workload/allocation.h"
#include "workload/argument_text.h"
#include "workload/gpu_choice.h"
#include "workload/launch_file.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::cli {
namespace {

constexpr std::uint64_t most_threads = 1024;
constexpr std::uint64_t any_word = std::numeric_limits<std::uint32_t>::max();

std::vector<std::string> items_in(const std::string& list, const char* separators = ",") {
  std::vector<std::string> items;
  return boost::split(items, list, boost::is_any_of(separators));
}

FlagGroup launch_flags() {
  return {.heading = "The launch, if INPUT is a .ptx file",
          .flags = {{"kernel", "NAME", "by its mangled or plain name (default: the only one)"},
                    {"grid", "X[,Y[,Z]]", "blocks (default: 1)"},
                    {"block", "X[,Y[,Z]]", "threads in a block (default: 1)"},
                    {"cluster", "X[,Y[,Z]]", "blocks in a cluster (default: the kernel's .reqnctapercluster)"},
                    {"shared", "BYTES", "dynamic shared memory (default: 0)"},
                    {"arg", "VALUE", "once for each parameter, in order, in one of these forms:", true}},
          .notes = "\n" + std::string(workload::argument_forms)};
}

std::optional<std::uint64_t> number_from(const Arguments& arguments, const std::string& flag, std::uint64_t least,
                                         std::uint64_t most) {
  const auto text = arguments.value(flag);
  return text ? std::optional(whole_number(flag, *text, least, most)) : std::nullopt;
}

constexpr std::string_view ptxas_name = "ptxas";

allocator::Algorithm algorithm_from(const std::string& name) {
  if (const auto algorithm = allocator::algorithm_named(name)) return *algorithm;
  std::vector<std::string> names(allocator::algorithm_names().begin(), allocator::algorithm_names().end());
  names.emplace_back(ptxas_name);
  bad_usage(fmt::format("unknown allocator '{}'", name), support::suggest(name, names, "allocators"));
}

std::string algorithm_choices() {
  std::string text;
  for (const std::string_view name : allocator::algorithm_names()) {
    text += text.empty() ? fmt::format("{} (the default)", name) : fmt::format(", {}", name);
  }
  return fmt::format("{}, or {}, whose machine code then runs", text, ptxas_name);
}

allocator::SpillSpace spill_space_from(const std::string& name) {
  if (name != "local" && name != "shared") {
    bad_usage(fmt::format("--spill-to takes local or shared, not '{}'", name),
              support::did_you_mean(name, {"local", "shared"}));
  }
  return name == "local" ? allocator::SpillSpace::local : allocator::SpillSpace::shared;
}

std::uint32_t cap_from(std::string_view text) {
  return static_cast<std::uint32_t>(whole_number("maxreg", text, 1, any_word));
}

workload::Workload workload_from_flags(const Arguments& arguments) {
  if (arguments.has("module")) bad_usage("--module replaces a launch file's module, but the input is not a .json file");
  workload::Workload workload;
  workload.use_module(arguments.input());
  workload.launches.push_back({.kernel = arguments.value("kernel").value_or(""),
                               .grid = dimensions_from(arguments, "grid").value_or(isa::Dim3{}),
                               .block = dimensions_from(arguments, "block").value_or(isa::Dim3{}),
                               .dynamic_shared = dynamic_shared_from(arguments),
                               .cluster = dimensions_from(arguments, "cluster")});
  for (const std::string& text : arguments.values("arg")) workload::add_argument(workload, text);
  return workload;
}

}  // namespace

FlagGroup allocation_flags() {
  return {.heading = "Registers",
          .flags = {{"maxreg", "[KERNEL=]N", "allocate to at most N 32-bit registers a thread; repeatable", true},
                    {"allocator", "NAME", algorithm_choices()},
                    {"spill-to", "SPACE", "local (the default), or shared for as much as fits there"},
                    {"machine-code", "", "run a binary's machine code even if it has PTX too"},
                    {"arch", "sm_XX", "the simulated GPU (default: the module's .target)"},
                    {"gpu", "FILE.json", "change that GPU's SMs, register file, banks and caches"}}};
}

FlagGroup filter_flags() {
  return {.heading = "Filters (what they leave out still runs)",
          .flags = {{"only-kernel", "NAME", "launches of this kernel; repeatable", true},
                    {"only-blocks", "LIST", "blocks by linear index, such as 0,8-15"},
                    {"only-warps", "LIST", "warps by their slot on the SM"},
                    {"only-lines", "LIST", "lines of the PTX input"}}};
}

std::vector<Flag> limit_flags() {
  return {{"threads", "N", "host threads (default: all cores)"},
          {"max-instructions", "N", "fault after N warp instructions in one launch"}};
}

Flag ptxas_flag() {
  return {.name = "ptxas", .help = "show the figures of NVIDIA's ptxas too; it must be on the PATH"};
}

std::vector<FlagGroup> with_running_flags(std::vector<FlagGroup> own) {
  own.push_back(allocation_flags());
  own.push_back({.heading = "Running",
                 .flags = {{"module", "FILE.ptx", "use this module in place of the launch file's"},
                           {"save", "DIR", "write each buffer's raw bytes to DIR/NAME.bin"},
                           {"sanitize", "", "also fault on races, and on uses of values that were never written"}}});
  std::ranges::move(limit_flags(), std::back_inserter(own.back().flags));
  own.push_back(launch_flags());
  return own;
}

support::Path module_from(const Arguments& arguments) {
  if (workload::is_launch_file(arguments.input())) {
    bad_usage(fmt::format("this command takes a .ptx file, and '{}' is a launch file", arguments.input()));
  }
  return arguments.input();
}

workload::Workload workload_from(const Arguments& arguments) {
  if (!workload::is_launch_file(arguments.input())) return workload_from_flags(arguments);
  for (const Flag& flag : launch_flags().flags) {
    if (!arguments.has(flag.name)) continue;
    bad_usage(fmt::format("--{} goes with a .ptx input; a launch file has its own launches", flag.name));
  }
  workload::Workload workload = workload::read_launch_file(arguments.input());
  if (const auto module = arguments.value("module")) workload.use_module(*module);
  if (workload.module == support::standard_input && arguments.value("against") == support::standard_input) {
    bad_usage("the module and --against cannot both be standard input");
  }
  return workload;
}

verify::Pins pins_from(const Arguments& arguments) {
  return {.kernel = arguments.value("kernel"),
          .grid = dimensions_from(arguments, "grid"),
          .block = dimensions_from(arguments, "block"),
          .cluster = dimensions_from(arguments, "cluster"),
          .dynamic_shared = number_from(arguments, "shared", 0, any_word),
          .arguments = arguments.values("arg")};
}

workload::RunOptions run_options_from(const Arguments& arguments, Caps caps) {
  return {.architecture = architecture_from(arguments),
          .threads = static_cast<std::uint32_t>(number_from(arguments, "threads", 1, most_threads).value_or(0)),
          .max_instructions = number_from(arguments, "max-instructions", 1, std::numeric_limits<std::int64_t>::max()),
          .allocation = allocation_options_from(arguments, caps),
          .save = arguments.value("save"),
          .sanitize = arguments.has("sanitize")};
}

workload::AllocationOptions allocation_options_from(const Arguments& arguments, Caps caps) {
  workload::AllocationOptions options;
  if (const auto name = arguments.value("allocator")) {
    options.by_ptxas = *name == ptxas_name;
    if (!options.by_ptxas) options.algorithm = algorithm_from(*name);
  }
  if (const auto name = arguments.value("spill-to")) options.spill_to = spill_space_from(*name);
  for (const std::string& text : arguments.values("maxreg")) {
    if (const std::size_t equals = text.rfind('='); equals != std::string::npos) {
      options.kernel_caps.emplace_back(text.substr(0, equals), cap_from(text.substr(equals + 1)));
    } else if (caps == Caps::one) {
      options.cap = cap_from(text);
    }
  }
  return options;
}

std::vector<std::uint32_t> common_caps_from(const Arguments& arguments) {
  std::vector<std::uint32_t> caps;
  for (const std::string& list : arguments.values("maxreg")) {
    if (list.find('=') != std::string::npos) continue;
    for (const std::string& cap : items_in(list)) caps.push_back(cap_from(cap));
  }
  return caps;
}

std::vector<Flag> tolerance_flags() {
  return {{"rtol", "[BUFFER=]R", "let floats, or all of one buffer, differ by A + R * |expected|; repeatable", true},
          {"atol", "[BUFFER=]A", "likewise", true}};
}

verify::Tolerances tolerances_from(const Arguments& arguments) {
  verify::Tolerances tolerances;
  for (const auto& [flag, bound] :
       {std::pair{"rtol", &memory::Tolerance::relative}, {"atol", &memory::Tolerance::absolute}}) {
    std::set<std::string> names;
    for (const std::string& text : arguments.values(flag)) {
      const std::size_t equals = text.find('=');
      const std::string name = equals == std::string::npos ? "" : text.substr(0, equals);
      const auto number = memory::parse_number(name.empty() ? text : text.substr(equals + 1));
      if (!number || number->value < 0 || !std::isfinite(number->value)) {
        bad_usage(fmt::format("--{} takes a finite number that is not negative, not '{}'", flag, text));
      }
      if (!names.insert(name).second)
        bad_usage(fmt::format("--{} is given twice{}", flag, name.empty() ? "" : " for " + name));
      if (name.empty() && !tolerances.floats) tolerances.floats.emplace();
      memory::Tolerance& tolerance = name.empty() ? *tolerances.floats : tolerances.named[name];
      tolerance.*bound = static_cast<double>(number->value);
    }
  }
  return tolerances;
}

verify::Criteria criteria_from(const Arguments& arguments) {
  verify::Criteria criteria{.tolerances = tolerances_from(arguments)};
  for (const std::string& list : arguments.values("assume")) {
    for (const std::string& name : items_in(list)) criteria.promises.insert(verify::promise_named(name));
  }
  for (const std::string& list : arguments.values("skip")) {
    for (const std::string& name : items_in(list)) criteria.skipped.insert(verify::check_named(name));
  }
  return criteria;
}

std::uint64_t dynamic_shared_from(const Arguments& arguments) {
  return number_from(arguments, "shared", 0, any_word).value_or(0);
}

workload::GpuChoice architecture_from(const Arguments& arguments) {
  const auto name = arguments.value("arch");
  const isa::Architecture* built_in = name ? &isa::architecture_named(*name) : nullptr;
  const auto file = arguments.value("gpu");
  workload::GpuChoice choice = file ? workload::GpuChoice(built_in, *file) : workload::GpuChoice(built_in);
  choice.prefers_machine_code = arguments.has("machine-code");
  return choice;
}

traces::Selection selection_from(const Arguments& arguments, const std::string& flag) {
  constexpr std::uint64_t most = std::numeric_limits<std::int64_t>::max();
  traces::Selection selection;
  if (!arguments.has(flag)) return selection;
  for (const std::string& range : items_in(*arguments.value(flag))) {
    const std::size_t dash = range.find('-', 1);
    const std::uint64_t first = whole_number(flag, range.substr(0, dash), 0, most);
    const std::uint64_t last = dash == std::string::npos ? first : whole_number(flag, range.substr(dash + 1), 0, most);
    if (last < first) bad_usage(fmt::format("--{} has the range '{}', which runs backwards", flag, range));
    selection.ranges.push_back({first, last});
  }
  return selection;
}

traces::Filter filter_from(const Arguments& arguments) {
  return {.kernels = arguments.values("only-kernel"),
          .blocks = selection_from(arguments, "only-blocks"),
          .warps = selection_from(arguments, "only-warps"),
          .lines = selection_from(arguments, "only-lines")};
}

std::optional<isa::Dim3> dimensions_from(const Arguments& arguments, const std::string& flag) {
  const auto text = arguments.value(flag);
  if (!text) return std::nullopt;
  const std::vector<std::string> items = items_in(*text, ",x");
  std::array<std::uint32_t, 3> extents{1, 1, 1};
  if (items.size() > extents.size())
    bad_usage(fmt::format("--{} takes at most three dimensions, not '{}'", flag, *text));
  for (std::size_t axis = 0; axis < items.size(); ++axis) {
    if (axis > 0 && items[axis].size() == 3 && items[axis].starts_with('0')) {
      bad_usage(fmt::format("--{} takes '{}' for several dimensions", flag, *text), "write a number without commas");
    }
    extents[axis] = whole_number(flag, items[axis], 1, any_word);
  }
  return isa::Dim3{extents[0], extents[1], extents[2]};
}

std::uint64_t whole_number(std::string_view flag, std::string_view text, std::uint64_t least, std::uint64_t most) {
  const auto number = memory::parse_number(text);
  if (!number || number->form == memory::Number::Form::real || number->value < least || number->value > most) {
    bad_usage(fmt::format("--{} takes a whole number from {} to {}, not '{}'", flag, least, most, text));
  }
  return static_cast<std::uint64_t>(number->value);
}

void bad_usage(std::string message, std::string hint) {
  throw support::Error(support::ErrorKind::usage, std::move(message), std::move(hint));
}

}  // namespace ptxemu::cli
