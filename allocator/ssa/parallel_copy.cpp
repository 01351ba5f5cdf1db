// Sequentialising a parallel copy: turning simultaneous register moves into a sequence of operations.
//
// A cycle is broken through a free register; failing that by a swap; and failing that, as between values of different
// widths in a full file, through memory.
#include "allocator/ssa/parallel_copy.h"

#include <utility>

#include "allocator/analysis/used_registers.h"

namespace ptxemu::allocator {
namespace {

class Sequencer {
 public:
  Sequencer(ir::Function& function, std::vector<Move> moves, FileSize size, std::vector<Op>& ops)
      : function_(function),
        pending_(std::move(moves)),
        size_(size),
        ops_(ops),
        destinations_(size.cap, size.reserved) {
    for (const Move& move : pending_) destinations_.take(move.to, function.width(move.value));
    drop_finished();
    std::ranges::stable_sort(pending_, {}, [&](const Move& move) { return function.width(move.value); });
  }

  void run() && {
    while (!pending_.empty()) {
      if (!move_unblocked() && !copy_aside(size_.limit) && !swap() && !copy_aside(size_.cap)) store_aside();
      drop_finished();
    }
    ops_.insert(ops_.end(), reloads_.begin(), reloads_.end());
  }

 private:
  static ValueRef at(Value value, RegisterNumber reg) { return {.value = value, .reg = reg}; }

  void drop_finished() {
    std::erase_if(pending_, [](const Move& move) { return move.from == move.to; });
  }

  UsedRegisters with_sources(UsedRegisters taken) const {
    for (const Move& move : pending_) taken.take(move.from, function_.width(move.value));
    return taken;
  }

  void copy(Move& move, RegisterNumber to) {
    ops_.push_back(Op::transfer(Op::Kind::copy, at(move.value, to), at(move.value, move.from)));
    const RegisterNumber from = move.from;
    for (Move& other : pending_) {
      if (other.from == from && other.to != from) other.from = to;
    }
  }

  bool move_unblocked() {
    const UsedRegisters sources = with_sources(UsedRegisters(size_.cap));
    bool moved = false;
    for (Move& move : pending_) {
      if (!sources.is_free(move.to, function_.width(move.value))) continue;
      copy(move, move.to);
      moved = true;
    }
    return moved;
  }

  // Whether the move's source overlaps the destination of a pending move.
  bool is_in_the_way(const Move& move) const {
    return std::ranges::any_of(pending_, [&](const Move& other) {
      return other.to < move.from + function_.width(move.value) && move.from < other.to + function_.width(other.value);
    });
  }

  bool copy_aside(std::uint32_t below) {
    const UsedRegisters taken = with_sources(destinations_);
    for (Move& move : pending_) {
      const std::optional<RegisterNumber> aside = taken.lowest_free(function_.width(move.value));
      if (!aside || *aside + function_.width(move.value) > below || !is_in_the_way(move)) continue;
      copy(move, *aside);
      return true;
    }
    return false;
  }

  bool swap() {
    for (const Move& move : pending_) {
      const isa::Type type = function_.type(move.value);
      const auto blocker = std::ranges::find(pending_, move.to, &Move::from);
      if (type == isa::Type::b8 || type == isa::Type::b128) continue;  // which have no xor
      if (blocker == pending_.end() || function_.type(blocker->value) != type || !is_in_the_way(move)) continue;
      const RegisterNumber a = move.from;
      const RegisterNumber b = move.to;
      ops_.push_back({.kind = Op::Kind::swap, .uses = {at(move.value, a), at(blocker->value, b)}});
      for (Move& other : pending_) {
        if (other.from == a || other.from == b) other.from = a + b - other.from;
      }
      return true;
    }
    return false;
  }

  void store_aside() {
    const Move stored = *std::ranges::find_if(pending_, [&](const Move& move) { return is_in_the_way(move); });
    const Value slot = function_.add_slot(stored.value);
    ops_.push_back(Op::transfer(Op::Kind::spill, {slot}, at(stored.value, stored.from)));
    for (Move& move : pending_) {
      if (move.from != stored.from) continue;
      reloads_.push_back(Op::transfer(Op::Kind::reload, at(move.value, move.to), {slot}));
      move.from = move.to;
    }
  }

  ir::Function& function_;
  std::vector<Move> pending_;  // narrowest first
  FileSize size_;
  std::vector<Op>& ops_;
  UsedRegisters destinations_;
  std::vector<Op> reloads_;
};

}  // namespace

void append_parallel_copy(ir::Function& function, std::vector<Move> moves, FileSize size, std::vector<Op>& ops) {
  Sequencer(function, std::move(moves), size, ops).run();
}

}  // namespace ptxemu::allocator
