#include "sanitizer/streams/stream_races.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include <utility>

namespace ptxemu::sanitizer {
namespace {

// Both limits are for each chain.
constexpr std::size_t most_work = 1024;
constexpr std::size_t most_runs = 1 << 20;

bool writes(Use use) { return use == Use::write || use == Use::strong_write || use == Use::early_write; }
bool is_early(Use use) { return use == Use::early_read || use == Use::early_write; }

std::size_t runs_of(const StreamWork& work) {
  std::size_t runs = 0;
  for (const ByteSet& set : work.use.sets) runs += set.runs();
  return runs;
}

std::string spell(const StreamWork& work, Use use, std::uint32_t line) {
  const std::string_view action = writes(use) ? "write" : "read";
  if (!work.launch) return fmt::format("the {} by {}", action, work.name);
  return fmt::format("the {} on line {} of launch {} ({})", action, line, *work.launch, work.name);
}

}  // namespace

void StreamRaces::Remembered::drop_oldest() {
  runs -= runs_of(work.front());
  work.pop_front();
}

std::vector<support::Diagnostic> StreamRaces::add(StreamWork work) {
  using enum Use;
  static constexpr auto unordered = std::to_array<Pairing>({{read, write},
                                                            {read, strong_write},
                                                            {strong_read, write},
                                                            {write, write},
                                                            {write, strong_write},
                                                            {write, read},
                                                            {write, strong_read},
                                                            {strong_write, write},
                                                            {strong_write, read}});
  // Until the wait, none of the previous launch's writes need be visible.
  static constexpr auto overlapping = std::to_array<Pairing>(
      {{early_read, write}, {early_read, strong_write}, {early_write, write}, {early_write, late_read}});

  std::vector<support::Diagnostic> races;
  // Returns false if the work has waited for a write of `earlier`, which then orders all before it too.
  const auto check = [&](const StreamWork& earlier, std::span<const Pairing> pairings) {
    if (work.polls && work.use[strong_read].first_common(earlier.use[strong_write])) return false;
    for (const Pairing pairing : pairings) {
      if (auto race = compare(work, earlier, pairing)) races.push_back(*std::move(race));
    }
    return true;
  };
  for (const auto& [chain, remembered] : chains_) {
    if (chain == work.stamp.chain) {
      if (remembered.work.back().use.triggers) check(remembered.work.back(), overlapping);
      continue;
    }
    for (const StreamWork& earlier : std::views::reverse(remembered.work)) {
      if (earlier.stamp.number <= work.stamp.after.of(chain) || !check(earlier, unordered)) break;
    }
  }

  Remembered& own = chains_[work.stamp.chain];
  work.stamp.after = {};
  own.runs += runs_of(work);
  own.work.push_back(std::move(work));
  while (own.work.size() > (own.runs > most_runs ? 1 : most_work)) own.drop_oldest();
  return races;
}

std::optional<support::Diagnostic> StreamRaces::compare(const StreamWork& later, const StreamWork& earlier,
                                                        Pairing pairing) {
  const auto common = later.use[pairing.later].first_common(earlier.use[pairing.earlier]);
  if (!common) return std::nullopt;
  const auto ours = std::tie(later.name, common->own_source);
  const auto theirs = std::tie(earlier.name, common->other_source);
  if (!reported_.insert(std::tuple_cat(std::min(ours, theirs), std::max(ours, theirs))).second) return std::nullopt;

  const memory::Allocation* buffer = memory_.global().find(common->address, 1);
  const std::string place = buffer != nullptr
                                ? fmt::format("offset {} of '{}'", common->address - buffer->address, buffer->name)
                                : fmt::format("{:#x}", common->address);
  return support::Diagnostic{
      .kind = support::ErrorKind::race,
      .message =
          fmt::format("race at {}: nothing orders {} and {}", place, spell(later, pairing.later, common->own_source),
                      spell(earlier, pairing.earlier, common->other_source)),
      .hint = is_early(pairing.later)
                  ? "a dependent launch must first execute griddepcontrol.wait (cudaGridDependencySynchronize)"
                  : "they are in different streams or branches of a graph: order them with an event or an edge"};
}

void StreamRaces::retire(const WorkClock& awaited) {
  for (auto& [chain, remembered] : chains_) {
    while (!remembered.work.empty() && remembered.work.front().stamp.number <= awaited.of(chain))
      remembered.drop_oldest();
  }
  std::erase_if(chains_, [](const auto& entry) { return entry.second.work.empty(); });
}

}  // namespace ptxemu::sanitizer
