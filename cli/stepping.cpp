#include "cli/stepping.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "cli/common_flags.h"
#include "cli/terminal/text.h"
#include "isa/mangled_names.h"
#include "isa/types.h"
#include "traces/step.h"

namespace ptxemu::cli {
namespace {

using traces::Step;

constexpr std::uint64_t any_count = std::numeric_limits<std::int64_t>::max();
// A longer instruction pushes its values to the right.
constexpr std::size_t widest_instruction = 44;
constexpr std::uint32_t deepest_indent = 8;

// "5", or "1,2"
jobs::StepOptions::Position position_from(const std::string& text) {
  if (text.find(',') == std::string::npos) return whole_number("step", text, 0, any_count);
  std::array<std::uint32_t, 3> coordinates{};
  std::size_t start = 0;
  for (std::uint32_t& coordinate : coordinates) {
    const std::size_t end = text.find(',', start);
    coordinate = whole_number("step", text.substr(start, end - start), 0, std::numeric_limits<std::uint32_t>::max());
    if (end == std::string::npos) return isa::Dim3{coordinates[0], coordinates[1], coordinates[2]};
    start = end + 1;
  }
  bad_usage(fmt::format("--step takes at most three coordinates, not '{}'", text));
}

std::string describe(const std::vector<traces::StepValue>& values) {
  std::string text;
  for (const traces::StepValue& value : values) {
    const std::string alias = value.virtual_name.empty() ? "" : fmt::format("({})", value.virtual_name);
    text += fmt::format(" {}{}={}", value.reg, alias, value.text);
  }
  return text;
}

std::string effects_of(const Step& step) {
  std::string text = describe(step.reads);
  if (!step.executed) text += " (skipped)";
  for (const traces::StepAccess& access : step.accesses) {
    text += fmt::format(" [{} {} {:#x}]", access.kind, isa::name_of(access.space), access.address);
  }
  return step.writes.empty() ? text : text + " ->" + describe(step.writes);
}

std::string indented(const Step& step) {
  return std::string(std::size_t{2} * std::min(step.call_depth, deepest_indent), ' ') + step.instruction;
}

}  // namespace

FlagGroup step_flags() {
  return {.heading = "Following one thread",
          .flags = {{"step", "BLOCK:THREAD", "print its instructions and their values; each is an index or X,Y[,Z]"},
                    {"step-limit", "N",
                     fmt::format("print only its last N steps (default: {})", jobs::StepOptions{}.limit)}}};
}

std::optional<jobs::StepOptions> step_options_from(const Arguments& arguments) {
  const auto thread = arguments.value("step");
  const auto limit = arguments.value("step-limit");
  if (!thread && limit) bad_usage("--step-limit goes with --step");
  if (!thread) return std::nullopt;
  const std::size_t colon = thread->find(':');
  if (colon == std::string::npos) {
    bad_usage(fmt::format("--step takes BLOCK:THREAD, not '{}'", *thread), "0:5 is thread 5 of the first block");
  }
  jobs::StepOptions options{position_from(thread->substr(0, colon)), position_from(thread->substr(colon + 1))};
  if (limit) options.limit = whole_number("step-limit", *limit, 1, any_count);
  return options;
}

std::string describe_steps(const jobs::StepResult& result) {
  if (result.steps.empty()) return "the thread ran no instruction\n\n";
  std::size_t width = 0;
  for (const Step& step : result.steps) width = std::max(width, std::min(indented(step).size(), widest_instruction));

  std::string text;
  if (result.omitted > 0)
    text = fmt::format("{} left out; see --step-limit\n", counted(result.omitted, "earlier step"));
  std::optional<std::uint32_t> launch;
  for (const Step& step : result.steps) {
    if (std::exchange(launch, step.launch) != step.launch) {
      text += fmt::format("launch {}: {}\n{:>6} {:>5}  {:{}}  read -> written\n", step.launch,
                          isa::plain_name(result.run.execution.launches[step.launch].kernel), "step", "line",
                          "instruction", width);
    }
    const std::string effects = effects_of(step);
    text += fmt::format("{:6} {:5}  ", step.step, step.line);
    text += effects.empty() ? indented(step) + '\n' : fmt::format("{:{}} {}\n", indented(step), width, effects);
  }
  return text + '\n';
}

}  // namespace ptxemu::cli
