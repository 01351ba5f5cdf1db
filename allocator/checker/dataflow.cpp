// Following values from place to place, on all paths.
//
// A block's facts start as those of the first path that reaches it and only shrink, so a read that fails once fails at
// the fixed point too. Facts are kept only about values that may still be read, which keeps the work near linear.
#include "allocator/checker/dataflow.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "allocator/checker/flaw.h"
#include "allocator/checker/holdings.h"

namespace ptxemu::allocator::checker {
namespace {

using Values = std::vector<Value>;  // sorted

// The values that may be read later, while a block is walked backward.
class Wanted {
 public:
  explicit Wanted(std::size_t values) : is_wanted_(values) {}

  void add(Value value) {
    if (!is_wanted_[value]) candidates_.push_back(value);
    is_wanted_[value] = true;
  }

  void step_back(const Step& step) {
    if (const auto* read = std::get_if<Read>(&step)) {
      add(read->value);
    } else if (const auto* write = std::get_if<Write>(&step)) {
      is_wanted_[write->value] = false;
    } else if (const auto* rename = std::get_if<Rename>(&step)) {
      Values sources;
      for (const Alias& alias : rename->aliases) {
        if (alias.from && is_wanted_[alias.to]) sources.push_back(*alias.from);
      }
      for (const Alias& alias : rename->aliases) is_wanted_[alias.to] = false;
      for (const Value source : sources) add(source);
    }
  }

  // Leaves the set empty.
  Values take() {
    Values values;
    for (const Value value : candidates_) {
      if (is_wanted_[value]) values.push_back(value);
      is_wanted_[value] = false;
    }
    candidates_.clear();
    std::ranges::stable_sort(values);
    return values;
  }

 private:
  std::vector<bool> is_wanted_;
  std::vector<Value> candidates_;
};

using Predecessors = std::vector<std::vector<std::uint32_t>>;  // by block

Predecessors predecessors_in(const AssignmentRecord& record) {
  Predecessors predecessors(record.blocks.size());
  for (std::uint32_t id = 0; id < record.blocks.size(); ++id) {
    for (const std::uint32_t next : record.blocks[id].successors) predecessors[next].push_back(id);
  }
  return predecessors;
}

// For each value, the first block that a write of it can come before or lie in. In earlier ones it is anywhere, and
// needs no following.
class Horizons {
 public:
  Horizons(const Steps& steps, const Predecessors& predecessors)
      : steps_(steps), first_(steps.shared_base + 1, UINT32_MAX) {
    std::vector<bool> seen(predecessors.size());
    for (std::uint32_t target = 0; target < predecessors.size(); ++target) {
      for (std::vector<std::uint32_t> reaching = {target}; !reaching.empty();) {
        const std::uint32_t id = reaching.back();
        reaching.pop_back();
        if (seen[id]) continue;
        seen[id] = true;
        note_writes(id, target);
        reaching.insert(reaching.end(), predecessors[id].begin(), predecessors[id].end());
      }
    }
    first_[steps.shared_base] = 0;
  }

  bool is_unwritten_in(std::uint32_t block, Value value) const { return block < first_[value]; }

 private:
  void note_writes(std::uint32_t block, std::uint32_t reached) {
    const auto note = [&](Value value) { first_[value] = std::min(first_[value], reached); };
    for (const Step& step : steps_.blocks[block]) {
      if (const auto* write = std::get_if<Write>(&step)) note(write->value);
      if (const auto* rename = std::get_if<Rename>(&step)) std::ranges::for_each(rename->aliases, note, &Alias::to);
    }
  }

  const Steps& steps_;
  std::vector<std::uint32_t> first_;
};

std::vector<Values> wanted_at_entries(const AssignmentRecord& record, const Steps& steps,
                                      const Predecessors& predecessors, const Horizons& horizons) {
  std::set<std::uint32_t, std::greater<>> waiting;
  for (std::uint32_t id = 0; id < record.blocks.size(); ++id) waiting.insert(id);
  std::vector<Values> entries(record.blocks.size());
  Wanted wanted(steps.shared_base + 1);
  while (!waiting.empty()) {
    const std::uint32_t id = waiting.extract(waiting.begin()).value();
    for (const std::uint32_t next : record.blocks[id].successors) {
      for (const Value value : entries[next]) {
        if (!horizons.is_unwritten_in(id, value)) wanted.add(value);
      }
    }
    std::for_each(steps.blocks[id].rbegin(), steps.blocks[id].rend(),
                  [&](const Step& step) { wanted.step_back(step); });
    Values entry = wanted.take();
    if (entry.size() == entries[id].size()) continue;
    entries[id] = std::move(entry);
    waiting.insert(predecessors[id].begin(), predecessors[id].end());
  }
  return entries;
}

class Proof {
 public:
  Proof(const AssignmentRecord& record, const Steps& steps)
      : record_(record),
        steps_(steps),
        predecessors_(predecessors_in(record)),
        horizons_(steps, predecessors_),
        wanted_(wanted_at_entries(record, steps, predecessors_, horizons_)),
        entries_(record.blocks.size()),
        holdings_(steps.places, steps.shared_base + 1) {}

  void run() {
    Facts unwritten;
    for (const Value value : wanted_.front()) {
      if (value != steps_.shared_base) unwritten.push_back({value, anywhere});
    }
    arrive(0, std::move(unwritten));
    while (!waiting_.empty()) {
      const std::uint32_t id = waiting_.extract(waiting_.begin()).value();
      holdings_.reset(*entries_[id]);
      for (const Step& step : steps_.blocks[id]) std::visit([this](const auto& kind) { take(kind); }, step);
      for (const std::uint32_t next : record_.blocks[id].successors) arrive(next, facts_on_edge(id, next));
    }
  }

 private:
  Facts facts_on_edge(std::uint32_t from, std::uint32_t to) {
    for (const Value value : wanted_[to]) {
      if (horizons_.is_unwritten_in(from, value)) holdings_.note_unwritten(value);
    }
    return holdings_.about(wanted_[to]);
  }

  void arrive(std::uint32_t id, Facts facts) {
    if (entries_[id]) facts = meet(*entries_[id], facts);
    if (entries_[id] == facts) return;
    entries_[id] = std::move(facts);
    waiting_.insert(id);
  }

  template <class Kind>
  void take(const Kind& step) {
    if constexpr (std::is_same_v<Kind, Read>) {
      require(step);
    } else {
      holdings_.apply(step);
    }
  }

  void require(const Read& read) const {
    if (holdings_.holds(read.place, read.value)) return;
    const std::string value = read.value == steps_.shared_base ? "the address of its shared slots"
                                                               : record_.before.registers[read.value].name;
    if (!read.reg) throw Flaw(read.instruction, fmt::format("computes {} again after an operand has changed", value));
    throw Flaw(read.instruction, fmt::format("expects {} in {}, which does not hold it on every path", value,
                                             record_.allocated.registers[*read.reg].name));
  }

  const AssignmentRecord& record_;
  const Steps& steps_;
  Predecessors predecessors_;
  Horizons horizons_;
  // By block, at its entry.
  std::vector<Values> wanted_;
  std::vector<std::optional<Facts>> entries_;
  std::set<std::uint32_t> waiting_;
  Holdings holdings_;
};

}  // namespace

void check_reads(const AssignmentRecord& record, const Steps& steps) { Proof(record, steps).run(); }

}  // namespace ptxemu::allocator::checker
