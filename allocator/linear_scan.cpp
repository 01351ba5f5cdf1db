// Linear scan. A value has one interval and one register; when none is free, the interval that ends last is spilled.
//
// No register is set aside for spill code. An operand that is in memory borrows one for its instruction, and a value
// that is spilled late uses, at its earlier accesses, the register that it held until then.
#include "allocator/linear_scan.h"

#include <map>
#include <utility>

#include "allocator/code/liveness.h"
#include "allocator/code/occupancy.h"
#include "allocator/code/predicates.h"
#include "isa/allocated_form.h"

namespace ptxemu::allocator {
namespace {

class Scan {
 public:
  Scan(Code& code, File file, std::uint32_t limit)
      : code_(code),
        file_(file),
        positions_(code),
        intervals_(intervals_of(code, file)),
        waiting_(by_start(code, intervals_, file)),
        states_(code.values.size()),
        holders_(limit, no_value),
        operands_(limit) {
    for (BlockId id = 0; id < code.blocks.size(); ++id) {
      const std::vector<Op>& ops = code.blocks[id].ops;
      note_room(positions_.entry(id), code.blocks[id].room);
      for (std::size_t i = 0; i < ops.size(); ++i) {
        if (ops[i].kind == Op::Kind::resize) note_room(positions_.read(id, i), ops[i].room);
        if (ops[i].clobbered(file) > 0) calls_[ops[i].clobbered(file)].push_back(positions_.read(id, i));
      }
    }
  }

  std::vector<Value> run() && {
    auto next = waiting_.begin();
    for (BlockId id = 0; id < code_.blocks.size(); ++id) {
      advance_to(positions_.entry(id));
      for (; next != waiting_.end() && intervals_[*next].first <= positions_.entry(id); ++next) {
        if (intervals_[*next].first == positions_.entry(id)) start(*next, intervals_[*next].last);
      }
      std::vector<Op>& ops = code_.blocks[id].ops;
      for (std::size_t i = 0; i < ops.size(); ++i) {
        if (!place_operands(ops[i], positions_.read(id, i))) spill_all_around(ops[i]);
      }
    }
    std::erase_if(waiting_, [&](Value value) { return !states_[value].spilled; });
    return std::move(waiting_);
  }

 private:
  struct State {
    std::optional<Place> place;
    bool spilled = false;
  };

  std::uint32_t limit() const { return operands_.limit(); }

  void note_room(std::uint32_t position, RoomId room) {
    if (file_ == File::general && rooms_.rbegin()->second != code_.rooms[room].reserved) {
      rooms_[position] = code_.rooms[room].reserved;
    }
  }

  // What some room reserves at any position of an interval.
  RegisterMask reserved_during(Interval interval) const {
    RegisterMask reserved;
    const auto end = rooms_.upper_bound(interval.last);
    for (auto room = std::prev(rooms_.upper_bound(interval.first)); room != end; ++room) reserved |= room->second;
    return reserved;
  }

  // The lowest register that no call inside the value's interval clobbers.
  Place floor_of(Value value) const {
    for (const auto& [clobbered, calls] : std::views::reverse(calls_)) {
      const auto call = std::ranges::lower_bound(calls, intervals_[value].first);
      if (call != calls.end() && *call < intervals_[value].last) return clobbered;
    }
    return 0;
  }

  void set_holder(Place place, std::uint32_t width, Value holder) {
    std::fill_n(holders_.begin() + place, width, holder);
  }

  void release(Value value) { set_holder(*std::exchange(states_[value].place, {}), code_.width(value), no_value); }

  void spill(Value value) {
    if (states_[value].place) release(value);
    states_[value].spilled = true;
  }

  void advance_to(std::uint32_t position) {
    reserved_ = reserved_during({position, position});
    operands_ = Occupancy(limit(), reserved_);
    for (const Value holder : holders_) {
      if (holder != no_value && intervals_[holder].last < position) release(holder);
    }
  }

  // The lowest free place, or else the one whose holders last longest, which are spilled. It is not an operand's.
  std::optional<Place> clear_place(std::uint32_t width, Place floor = 0, const RegisterMask& barred = {},
                                   std::uint32_t must_outlast = 0) {
    const Occupancy ahead(limit(), barred);
    std::optional<Place> best;
    std::uint32_t best_end = must_outlast;
    for (auto place = static_cast<Place>(isa::round_up(floor, width)); place < limit(); place += width) {
      if (!operands_.is_free(place, width) || !ahead.is_free(place, width)) continue;
      std::uint32_t end = no_value;
      for (Place word = place; word < place + width; ++word) {
        if (holders_[word] != no_value) end = std::min(end, intervals_[holders_[word]].last);
      }
      if (end > best_end) std::tie(best, best_end) = std::pair(place, end);
      if (end == no_value) break;
    }
    if (!best) return best;
    for (Place word = *best; word < *best + width; ++word) {
      if (holders_[word] != no_value) spill(holders_[word]);
    }
    return best;
  }

  void start(Value value, std::uint32_t must_outlast) {
    State& state = states_[value];
    state.place = clear_place(code_.width(value), floor_of(value), reserved_during(intervals_[value]), must_outlast);
    state.spilled = !state.place;
    if (state.place) set_holder(*state.place, code_.width(value), value);
  }

  bool place_operands(Op& op, std::uint32_t position) {
    advance_to(position);
    if (!place_all(op.uses)) return false;

    advance_to(position + 1);
    for (Access& def : op.defs) {
      if (code_.file(def.value) != file_ || !def.tied) continue;
      def.place = op.use_named(def.name).place;
      operands_.take(def.place, code_.width(def.value));
    }
    return place_all(op.defs, /*skip_tied=*/true);
  }

  bool place_all(Op::Accesses& accesses, bool skip_tied = false) {
    const auto settle = [&](Access& access, Place place) {
      access.place = place;
      operands_.take(place, code_.width(access.value));
    };
    boost::container::small_vector<Access*, 4> homeless;
    for (Access& access : accesses) {
      if (code_.file(access.value) != file_ || (skip_tied && access.tied)) continue;
      if (const auto place = states_[access.value].place) {
        settle(access, *place);
      } else {
        homeless.push_back(&access);
      }
    }
    std::ranges::stable_sort(homeless, std::greater{},
                             [&](const Access* access) { return code_.width(access->value); });
    for (Access* access : homeless) {
      const State& state = states_[access->value];
      // It needs a register for this instruction in any case, so it gives way to those that end sooner only when it
      // competes for the few that survive a call or a smaller room.
      if (!state.spilled) {
        const Interval interval = intervals_[access->value];
        const bool competes = floor_of(access->value) > 0 || reserved_during(interval) != reserved_;
        start(access->value, competes ? interval.last : 0);
      }
      const auto place = state.spilled ? clear_place(code_.width(access->value)) : state.place;
      if (!place) return false;
      settle(*access, *place);
    }
    return true;
  }

  // The last resort, when the operands' own registers leave no aligned gap.
  void spill_all_around(Op& op) {
    for (const Value holder : holders_) {
      if (holder != no_value) spill(holder);
    }
    for (const Op::Accesses* accesses : {&op.uses, &op.defs}) {
      for (const Access& access : *accesses) {
        if (code_.file(access.value) == file_) spill(access.value);
      }
    }
    std::vector<Access> nothing_through;
    pack_operation(code_, file_, Occupancy(limit(), reserved_), op, nothing_through);
  }

  Code& code_;
  File file_;
  Positions positions_;
  std::vector<Interval> intervals_;
  std::vector<Value> waiting_;
  std::map<std::uint32_t, std::vector<std::uint32_t>> calls_;  // positions, by how many registers they clobber
  std::map<std::uint32_t, RegisterMask> rooms_ = {{0, {}}};    // what is reserved from each position on
  RegisterMask reserved_;                                      // at the position at hand
  std::vector<State> states_;
  std::vector<Value> holders_;  // by register
  Occupancy operands_;          // of the instruction at hand
};

}  // namespace

std::vector<Value> scan_intervals(Code& code, File file, std::uint32_t limit) { return Scan(code, file, limit).run(); }

void prepare_linear_scan(const isa::Module& module, Code& code) {
  define_unwritten(code);
  spill_predicates_to_words(module, code, scan_intervals(code, File::predicate, isa::physical_predicates));
}

void assign_by_linear_scan(Code& code) {
  std::vector<Value> slots(code.values.size(), no_value);
  for (const Value value : scan_intervals(code, File::general, code.cap)) slots[value] = code.add_slot(value);

  for (Block& block : code.blocks) {
    for (const Op& op : std::exchange(block.ops, {})) {
      if (op.kind == Op::Kind::undefined && slots[op.defs[0].value] != no_value) {
        block.ops.push_back(Op::undefined(slots[op.defs[0].value]));
        continue;
      }
      for (const Access& use : op.uses) {
        if (slots[use.value] != no_value) block.ops.push_back(Op::transfer(Op::Kind::reload, use, {slots[use.value]}));
      }
      block.ops.push_back(op);
      for (const Access& def : op.defs) {
        if (slots[def.value] != no_value) block.ops.push_back(Op::transfer(Op::Kind::spill, {slots[def.value]}, def));
      }
    }
  }
}

}  // namespace ptxemu::allocator
