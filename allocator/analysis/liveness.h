// Which values are live where, and how many registers they need.
#pragma once

#include <array>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// The live values of each block, sorted. A phi reads its operands at the end of the predecessors, and its result is not
// in `in`.
struct Liveness {
  std::vector<std::vector<Value>> in;
  std::vector<std::vector<Value>> out;
};

// Computes liveness for the values of one file, or of all. The time taken is proportional to the size of the answer.
Liveness liveness_of(const ir::Function& function, std::optional<File> only = {});

// Defines each register at the last point where it has certainly not been written, so that none is live from the
// entry and each read has a definition on every path.
void define_unwritten(ir::Function& function);

// A set of values, with the registers that they take in each file.
class ValueSet {
 public:
  explicit ValueSet(const ir::Function& function) : function_(function) {}

  bool contains(Value value) const { return value < positions_.size() && positions_[value] != absent; }
  void insert(Value value);
  void erase(Value value);
  void assign(const std::vector<Value>& values);
  // Turns the set that is live after `op` into the set that is live before it.
  void step_back(const Op& op);

  const std::vector<Value>& values() const { return values_; }
  std::uint32_t width(File file) const { return widths_[static_cast<std::size_t>(file)]; }

 private:
  static constexpr std::uint32_t absent = no_value;

  const ir::Function& function_;
  std::vector<Value> values_;
  std::vector<std::uint32_t> positions_;
  std::array<std::uint32_t, 3> widths_{};
};

// Calls `visit(op, live)` on a block's operations from last to first, `live` being what is live after each.
// It starts from `out`, and ends as what is live before the first.
template <class Ops, class Visitor>
void walk_backward(Ops& ops, const std::vector<Value>& out, ValueSet& live, Visitor visit) {
  live.assign(out);
  for (auto& op : std::views::reverse(ops)) {
    visit(op, std::as_const(live));
    live.step_back(op);
  }
}

// The registers of one file that are in use at an operation.
struct OpPressure {
  std::uint32_t through = 0;  // by values that it does not write, and that outlive it
  std::uint32_t reading = 0;  // by those, and by its sources
  std::uint32_t writing = 0;  // by those, and by its results
  std::uint32_t calling = 0;  // by those, if there are any, and by the callee that they must stay clear of

  std::uint32_t peak() const { return std::max({reading, writing, calling}); }
};

OpPressure pressure_at(const ir::Function& function, const Op& op, const ValueSet& live_after, File file);

// The most registers of a file that are in use or reserved at once, in each block and in all.
std::vector<std::uint32_t> block_pressures(const ir::Function& function, const Liveness& liveness, File file);
std::uint32_t pressure_of(const ir::Function& function, File file);

// From a value's first mention to its last, with the blocks laid end to end. An operation reads at one position and
// writes at the next, and each block has a position of its own at either end.
struct Interval {
  std::uint32_t first = no_value;
  std::uint32_t last = 0;

  bool empty() const { return first > last; }
};

struct ProgramPoints {
  explicit ProgramPoints(const ir::Function& function);

  std::uint32_t entry(BlockId block) const { return entries[block]; }
  std::uint32_t exit(BlockId block) const { return entries[block + 1] - 1; }
  std::uint32_t read(BlockId block, std::size_t op) const { return entry(block) + 1 + 2 * op; }
  std::uint32_t write(BlockId block, std::size_t op) const { return read(block, op) + 1; }

  std::vector<std::uint32_t> entries;
};

// The result is indexed by value, and is valid only for values of `file`. The function must have no phis.
std::vector<Interval> intervals_of(const ir::Function& function, File file);
// The values of a file that the code mentions, in the order in which they start.
std::vector<Value> by_start(const ir::Function& function, const std::vector<Interval>& intervals, File file);

}  // namespace ptxemu::allocator
