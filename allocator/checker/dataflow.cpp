// A forward dataflow that tracks which locations hold which values, on all paths.
//
// A block's facts start as those of the first path that reaches it and only shrink, so a read that fails once fails at
// the fixed point too. Facts are kept only about values that may still be read, which keeps the work near linear.
#include "allocator/checker/dataflow.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "allocator/checker/checker_error.h"
#include "allocator/checker/checker_state.h"

namespace ptxemu::allocator::checker {
namespace {

using Values = std::vector<Value>;  // sorted

// The values that may be read later, while a block is walked backward.
class LiveValues {
 public:
  explicit LiveValues(std::size_t values) : is_live_(values) {}

  void add(Value value) {
    if (!is_live_[value]) candidates_.push_back(value);
    is_live_[value] = true;
  }

  void step_back(const CheckerOp& op) {
    if (const auto* read = std::get_if<Read>(&op)) {
      add(read->value);
    } else if (const auto* write = std::get_if<Write>(&op)) {
      is_live_[write->value] = false;
    } else if (const auto* rename = std::get_if<Rename>(&op)) {
      Values sources;
      for (const Alias& alias : rename->aliases) {
        if (alias.from && is_live_[alias.to]) sources.push_back(*alias.from);
      }
      for (const Alias& alias : rename->aliases) is_live_[alias.to] = false;
      for (const Value source : sources) add(source);
    }
  }

  // Leaves the set empty.
  Values take() {
    Values values;
    for (const Value value : candidates_) {
      if (is_live_[value]) values.push_back(value);
      is_live_[value] = false;
    }
    candidates_.clear();
    std::ranges::stable_sort(values);
    return values;
  }

 private:
  std::vector<bool> is_live_;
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

// For each value, the earliest block that contains a write of it or that a write can reach. In earlier blocks the value
// is unwritten, so it need not be tracked.
class FirstWrites {
 public:
  FirstWrites(const CheckerProgram& program, const Predecessors& predecessors)
      : program_(program), first_(program.shared_base + 1, UINT32_MAX) {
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
    first_[program.shared_base] = 0;
  }

  bool is_unwritten_in(std::uint32_t block, Value value) const { return block < first_[value]; }

 private:
  void note_writes(std::uint32_t block, std::uint32_t reached) {
    const auto note = [&](Value value) { first_[value] = std::min(first_[value], reached); };
    for (const CheckerOp& op : program_.blocks[block]) {
      if (const auto* write = std::get_if<Write>(&op)) note(write->value);
      if (const auto* rename = std::get_if<Rename>(&op)) std::ranges::for_each(rename->aliases, note, &Alias::to);
    }
  }

  const CheckerProgram& program_;
  std::vector<std::uint32_t> first_;
};

std::vector<Values> live_at_entries(const AssignmentRecord& record, const CheckerProgram& program,
                                    const Predecessors& predecessors, const FirstWrites& first_writes) {
  std::set<std::uint32_t, std::greater<>> waiting;
  for (std::uint32_t id = 0; id < record.blocks.size(); ++id) waiting.insert(id);
  std::vector<Values> entries(record.blocks.size());
  LiveValues live(program.shared_base + 1);
  while (!waiting.empty()) {
    const std::uint32_t id = waiting.extract(waiting.begin()).value();
    for (const std::uint32_t next : record.blocks[id].successors) {
      for (const Value value : entries[next]) {
        if (!first_writes.is_unwritten_in(id, value)) live.add(value);
      }
    }
    std::for_each(program.blocks[id].rbegin(), program.blocks[id].rend(),
                  [&](const CheckerOp& op) { live.step_back(op); });
    Values entry = live.take();
    if (entry.size() == entries[id].size()) continue;
    entries[id] = std::move(entry);
    waiting.insert(predecessors[id].begin(), predecessors[id].end());
  }
  return entries;
}

class ReadCheck {
 public:
  ReadCheck(const AssignmentRecord& record, const CheckerProgram& program)
      : record_(record),
        program_(program),
        predecessors_(predecessors_in(record)),
        first_writes_(program, predecessors_),
        live_in_(live_at_entries(record, program, predecessors_, first_writes_)),
        entries_(record.blocks.size()),
        state_(program.locations, program.shared_base + 1) {}

  void run() {
    LocationFacts unwritten;
    for (const Value value : live_in_.front()) {
      if (value != program_.shared_base) unwritten.push_back({value, anywhere});
    }
    arrive(0, std::move(unwritten));
    while (!waiting_.empty()) {
      const std::uint32_t id = waiting_.extract(waiting_.begin()).value();
      state_.reset(*entries_[id]);
      for (const CheckerOp& op : program_.blocks[id]) std::visit([this](const auto& kind) { take(kind); }, op);
      for (const std::uint32_t next : record_.blocks[id].successors) arrive(next, facts_on_edge(id, next));
    }
  }

 private:
  LocationFacts facts_on_edge(std::uint32_t from, std::uint32_t to) {
    for (const Value value : live_in_[to]) {
      if (first_writes_.is_unwritten_in(from, value)) state_.note_unwritten(value);
    }
    return state_.about(live_in_[to]);
  }

  void arrive(std::uint32_t id, LocationFacts facts) {
    if (entries_[id]) facts = meet(*entries_[id], facts);
    if (entries_[id] == facts) return;
    entries_[id] = std::move(facts);
    waiting_.insert(id);
  }

  template <class Kind>
  void take(const Kind& op) {
    if constexpr (std::is_same_v<Kind, Read>) {
      require(op);
    } else {
      state_.apply(op);
    }
  }

  void require(const Read& read) const {
    if (state_.holds(read.location, read.value)) return;
    const std::string value = read.value == program_.shared_base ? "the address of its shared slots"
                                                                 : record_.before.registers[read.value].name;
    if (!read.reg)
      throw CheckerError(read.instruction, fmt::format("computes {} again after an operand has changed", value));
    throw CheckerError(read.instruction, fmt::format("expects {} in {}, which does not hold it on every path", value,
                                                     record_.allocated.registers[*read.reg].name));
  }

  const AssignmentRecord& record_;
  const CheckerProgram& program_;
  Predecessors predecessors_;
  FirstWrites first_writes_;
  // By block, at its entry.
  std::vector<Values> live_in_;
  std::vector<std::optional<LocationFacts>> entries_;
  std::set<std::uint32_t> waiting_;
  CheckerState state_;
};

}  // namespace

void check_reads(const AssignmentRecord& record, const CheckerProgram& program) { ReadCheck(record, program).run(); }

}  // namespace ptxemu::allocator::checker
