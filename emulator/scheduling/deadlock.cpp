#include "emulator/scheduling/deadlock.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "emulator/semantics/mbarrier.h"

namespace ptxemu::emulator {
namespace {

constexpr std::size_t most_listed = 6;

// Formats threads by linear index, as in "threads 0-15, 32".
std::string name_threads(const LaneSet& lanes) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> runs;
  lanes.for_each_thread([&](ThreadId thread) {
    if (runs.empty() || runs.back().second + 1 != thread.linear()) runs.emplace_back(thread.linear(), 0);
    runs.back().second = thread.linear();
  });
  std::string text = lanes.thread_count() == 1 ? "thread" : "threads";
  for (std::size_t i = 0; i < std::min(runs.size(), most_listed); ++i) {
    const auto [first, last] = runs[i];
    text += fmt::format("{} {}{}", i == 0 ? "" : ",", first, first == last ? "" : fmt::format("-{}", last));
  }
  return runs.size() > most_listed ? fmt::format("{}, ... ({} in all)", text, lanes.thread_count()) : text;
}

std::string describe(Mbarrier barrier) {
  const std::int32_t bytes = barrier.transactions();
  return fmt::format("the mbarrier that was tested last is in an {} phase, which lacks {} arrival{} and {}",
                     barrier.phase() ? "odd" : "even", barrier.pending(), barrier.pending() == 1 ? "" : "s",
                     bytes < 0 ? fmt::format("has {} bytes too many", -bytes) : fmt::format("{} bytes", bytes));
}

}  // namespace

Fault describe_deadlock(const BlockState& state, const Paths& paths,
                        const std::function<std::string(const Path& parked)>& awaited_by) {
  const Program& program = state.context.program;
  Fault fault(support::ErrorKind::deadlock, std::nullopt, "");
  std::size_t groups = 0;
  const auto add = [&](const Path& path, const std::string& awaited) {
    if (++groups > most_listed) return;
    const isa::Instruction* instruction = program.segments[path.position.segment].instruction;
    if (fault.instruction == nullptr) fault.instruction = instruction;
    fault.message += fmt::format("{}{} {} at line {} for {}", groups == 1 ? "" : "; ", name_threads(path.lanes),
                                 path.lanes.thread_count() == 1 ? "waits" : "wait",
                                 instruction == nullptr ? 0 : instruction->input_line(), awaited);
  };
  for (const Path& path : paths.deferred()) add(path, "a write to memory that no thread is left to make");
  for (const Path& path : paths.parked()) add(path, awaited_by(path));
  if (state.awaited_mbarrier) fault.hint = describe(Mbarrier::from_bits(*state.awaited_mbarrier));
  if (groups > most_listed) fault.message += fmt::format("; and {} more groups of threads", groups - most_listed);
  return fault;
}

}  // namespace ptxemu::emulator
