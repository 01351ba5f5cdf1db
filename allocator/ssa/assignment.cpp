// Assignment in one walk over the blocks. A value has no register for life: when a pair finds no aligned gap, or a
// callee wants the low registers, others are moved. So any code whose pressure fits can be assigned.
//
// A join takes its layout from a predecessor that has been seen, and the other edges copy to match it. Wishes keep
// those copies few: a value asks for the register that its web had last.
#include "allocator/ssa/assignment.h"

#include <utility>

#include "allocator/code/liveness.h"
#include "allocator/code/occupancy.h"
#include "allocator/ssa/seating.h"

namespace ptxemu::allocator {
namespace {

// In order of value.
using Layout = std::vector<Access>;

Place place_in(const Layout& layout, Value value) {
  return std::ranges::lower_bound(layout, value, {}, &Access::value)->place;
}

// When a value that an operation reads or writes is read for the last time before it is defined again, as an index
// into the block's operations.
struct Lifetimes {
  static constexpr std::uint32_t past_the_block = no_value;
  boost::container::small_vector<std::uint32_t, 3> uses;
  boost::container::small_vector<std::uint32_t, 3> defs;
};

class Assigner {
 public:
  Assigner(Code& code, const Webs& webs, File file, FileSize size)
      : code_(code),
        webs_(webs),
        file_(file),
        size_(size),
        liveness_(liveness_of(code, file)),
        values_(code.values.size()),
        entries_(code.blocks.size()),
        exits_(code.blocks.size()),
        live_(code),
        ahead_(code),
        taken_(size.limit),
        carried_(size.limit),
        claims_(size.limit) {}

  void run() && {
    note_floors();
    for (BlockId id = 0; id < code_.blocks.size(); ++id) assign_block(id);
    for (BlockId id = 0; id < code_.blocks.size(); ++id) {
      if (code_.is_join_edge(code_.blocks[id])) copy_to_join(id);
    }
    for (Block& block : code_.blocks) std::erase_if(block.phis, [&](const Phi& phi) { return is_ours(phi.result); });
  }

 private:
  struct ValueState {
    Place place = 0;
    std::optional<Place> wish;
    Place floor = 0;  // for a web's leader: the most that a call or pinned values take while it is live
    std::uint32_t last_read = 0;
  };

  bool is_ours(Value value) const { return code_.file(value) == file_; }
  ValueState& web_of(Value value) { return values_[webs_.leader(value)]; }
  std::optional<Place> wish_of(Value value) { return web_of(value).wish; }

  Occupancy empty_room() const { return Occupancy(size_.limit, size_.reserved); }
  bool resizes(const Op& op) const { return op.kind == Op::Kind::resize && file_ == File::general; }

  void use_room(RoomId room) {
    if (file_ == File::general) size_.reserved = code_.rooms[room].reserved;
  }

  void note_floors() {
    for (BlockId id = 0; id < code_.blocks.size(); ++id) {
      walk_backward(code_.blocks[id].ops, liveness_.out[id], ahead_, [&](const Op& op, const ValueSet& after) {
        const Place floor = resizes(op) ? code_.rooms[op.room].floor : op.clobbered(file_);
        if (floor == 0) return;
        for (const Value value : after.values()) {
          if (!is_ours(value) || std::ranges::count(op.defs, value, &Access::value) > 0) continue;
          web_of(value).floor = std::max(web_of(value).floor, floor);
        }
      });
    }
  }

  void occupy(Value value, Place place) {
    values_[value].place = place;
    live_.insert(value);
    taken_.take(place, code_.width(value));
  }

  void vacate(Value value) {
    if (!live_.contains(value)) return;
    live_.erase(value);
    taken_.release(values_[value].place, code_.width(value));
  }

  void vacate_all() {
    live_.assign({});
    taken_ = empty_room();
  }

  Layout layout() const {
    Layout layout;
    for (const Value value : live_.values()) layout.push_back({.value = value, .place = values_[value].place});
    std::ranges::sort(layout, {}, &Access::value);
    return layout;
  }

  // Blocks.

  void assign_block(BlockId id) {
    enter(id);
    std::vector<Op> ops = std::exchange(code_.blocks[id].ops, {});
    const std::vector<Lifetimes> lifetimes = lifetimes_in(id, ops);
    for (const Phi& phi : code_.blocks[id].phis) {
      if (!ahead_.contains(phi.result)) vacate(phi.result);
    }
    for (std::vector<std::uint32_t>& claims : claims_) claims.clear();
    for (auto i = static_cast<std::uint32_t>(ops.size()); i-- > 0;) note_claims(ops[i], i);
    for (now_ = 0; now_ < ops.size(); ++now_) {
      if (resizes(ops[now_])) resize(ops[now_].room, code_.blocks[id].ops);
      assign_op(ops[now_], lifetimes[now_], code_.blocks[id].ops);
      code_.blocks[id].ops.push_back(std::move(ops[now_]));
    }
    exits_[id] = layout();
  }

  // The predecessor whose layout a block takes over: the last that has been assigned, but an edge of its own first,
  // since copies there cost a jump too.
  BlockId model_for(BlockId id) const {
    const auto& predecessors = code_.blocks[id].predecessors;
    return std::ranges::max(predecessors, {},
                            [&](BlockId from) { return std::tuple(from < id, !code_.blocks[from].source, from); });
  }

  void enter(BlockId id) {
    const Block& block = code_.blocks[id];
    use_room(block.room);
    vacate_all();
    if (block.predecessors.empty()) return;
    const BlockId from = model_for(id);
    std::vector<Guest> guests;
    for (const Value value : liveness_.in[id]) {
      if (is_ours(value)) guests.push_back({value, code_.width(value), place_in(exits_[from], value)});
    }
    if (block.is_join()) seat_at_join(id, from, guests);
    for (const Guest& guest : guests) occupy(guest.value, *guest.place);
    if (block.is_join()) entries_[id] = layout();
  }

  // Those that `rises` picks go above their floors, if all of them can.
  void seat_in_room(std::vector<Guest>& guests, auto rises) {
    const Occupancy empty = empty_room();
    std::vector<Guest> raised = guests;
    for (Guest& guest : raised) guest.floor = rises(guest) ? web_of(guest.value).floor : 0;
    if (seat(raised, empty, empty)) {
      guests = std::move(raised);
    } else {
      seat(guests, empty, empty);
    }
  }

  void seat_at_join(BlockId id, BlockId from, std::vector<Guest>& guests) {
    const Block& block = code_.blocks[id];
    const std::size_t edge = block.edge_from(from);
    for (const Phi& phi : block.phis) {
      if (!is_ours(phi.result)) continue;
      const Value operand = phi.operands[edge];
      guests.push_back({phi.result, code_.width(phi.result),
                        operand == no_value ? wish_of(phi.result) : place_in(exits_[from], operand)});
    }
    // What will have to avoid a callee had better do so before a loop than inside it.
    const bool is_header = block.predecessors.back() >= id;
    seat_in_room(guests, [&](const Guest&) { return is_header; });

    if (is_header) carried_ = Occupancy(size_.limit);
    for (const Guest& guest : guests) {
      if (is_header || !wish_of(guest.value)) web_of(guest.value).wish = guest.place;
      if (is_header) carried_.take(*guest.place, guest.width);
    }
    for (const Phi& phi : block.phis) {
      for (const Value operand : phi.operands) {
        if (operand != no_value && is_ours(operand) && !wish_of(operand)) web_of(operand).wish = wish_of(phi.result);
      }
    }
  }

  // Leaves `ahead_` with what is live before the first.
  std::vector<Lifetimes> lifetimes_in(BlockId id, const std::vector<Op>& ops) {
    std::vector<Lifetimes> lifetimes(ops.size());
    for (const Value value : liveness_.out[id]) values_[value].last_read = Lifetimes::past_the_block;
    ahead_.assign(liveness_.out[id]);
    for (auto i = static_cast<std::uint32_t>(ops.size()); i-- > 0;) {
      const auto last_read = [&](const Access& access) {
        if (!ahead_.contains(access.value)) values_[access.value].last_read = i;
        return values_[access.value].last_read;
      };
      std::ranges::transform(ops[i].defs, std::back_inserter(lifetimes[i].defs), last_read);
      std::ranges::transform(ops[i].uses, std::back_inserter(lifetimes[i].uses), last_read);
      ahead_.step_back(ops[i]);
    }
    return lifetimes;
  }

  void note_claims(const Op& op, std::uint32_t index) {
    for (const Access& def : op.defs) {
      if (!is_ours(def.value) || !wish_of(def.value)) continue;
      for (std::uint32_t word = 0; word < code_.width(def.value); ++word) {
        claims_[*wish_of(def.value) + word].push_back(index);
      }
    }
  }

  void copy_to_join(BlockId id) {
    const BlockId to = code_.blocks[id].successors[0];
    const Block& join = code_.blocks[to];
    std::vector<Move> moves;
    for (const Value value : liveness_.in[to]) {
      if (is_ours(value)) moves.push_back({value, place_in(exits_[id], value), place_in(entries_[to], value)});
    }
    const std::size_t edge = join.phis.empty() ? 0 : join.edge_from(id);
    for (const Phi& phi : join.phis) {
      const Value operand = phi.operands[edge];
      if (operand == no_value || !is_ours(operand)) continue;
      moves.push_back({operand, place_in(exits_[id], operand), place_in(entries_[to], phi.result)});
    }
    use_room(join.room);
    append_parallel_copy(code_, std::move(moves), size_, code_.blocks[id].ops);
  }

  // Operations.

  // Moves values out of the registers that the next room reserves, if possible to where they can stay.
  void resize(RoomId room, std::vector<Op>& out) {
    const FileSize before = size_;
    use_room(room);
    const Occupancy empty = empty_room();
    std::vector<Guest> guests;
    for (const Access& live : layout()) guests.push_back({live.value, code_.width(live.value), live.place});
    seat_in_room(guests, [&](const Guest& guest) { return !empty.is_free(*guest.place, guest.width); });

    std::vector<Move> moves;
    vacate_all();
    for (const Guest& guest : guests) {
      moves.push_back({guest.value, values_[guest.value].place, *guest.place});
      occupy(guest.value, *guest.place);
    }
    append_parallel_copy(code_, std::move(moves), before, out);
  }

  void assign_op(Op& op, const Lifetimes& lifetimes, std::vector<Op>& out) {
    for (Access& use : op.uses) {
      if (is_ours(use.value)) use.place = values_[use.value].place;
    }
    for (std::size_t i = 0; i < op.uses.size(); ++i) {
      if (lifetimes.uses[i] == now_) vacate(op.uses[i].value);
    }
    if (!place_results(op, lifetimes)) rearrange(op, out);
    for (std::size_t i = 0; i < op.defs.size(); ++i) {
      const Access& def = op.defs[i];
      if (!is_ours(def.value) || lifetimes.defs[i] == now_) continue;
      occupy(def.value, def.place);
      if (!wish_of(def.value)) web_of(def.value).wish = def.place;
    }
  }

  // Without moving anything, if that can be done.
  bool place_results(Op& op, const Lifetimes& lifetimes) {
    if (taken_.taken_in(0, std::min(op.clobbered(file_), size_.limit)) > 0) return false;
    Occupancy after = taken_;
    for (Access& def : op.defs) {
      if (!is_ours(def.value) || !def.tied) continue;
      def.place = op.use_named(def.name).place;
      after.take(def.place, code_.width(def.value));
    }
    for (const std::uint32_t width : {4, 2, 1}) {
      for (std::size_t i = 0; i < op.defs.size(); ++i) {
        Access& def = op.defs[i];
        if (!is_ours(def.value) || def.tied || code_.width(def.value) != width) continue;
        const bool takes_over = op.kind == Op::Kind::copy && after.is_free(op.uses[0].place, width);
        const std::optional<Place> place = takes_over ? op.uses[0].place : choose(def.value, lifetimes.defs[i], after);
        if (!place) return false;
        def.place = *place;
        after.take(*place, width);
      }
    }
    return true;
  }

  // Whether another value will ask for this register before `until`.
  bool is_claimed(Place word, std::uint32_t until) {
    std::vector<std::uint32_t>& claims = claims_[word];
    while (!claims.empty() && claims.back() <= now_) claims.pop_back();
    return (!claims.empty() && claims.back() < until) ||
           (until == Lifetimes::past_the_block && !carried_.is_free(word, 1));
  }

  std::optional<Place> choose(Value value, std::uint32_t last_read, const Occupancy& taken) {
    const std::uint32_t width = code_.width(value);
    const std::optional<Place> wish = wish_of(value);
    const auto drawbacks = [&](Place place) {
      const bool splits_a_pair = file_ == File::general && width == 1 && taken.taken_in(place & ~1U, 2) == 0;
      const bool is_claimed_soon = is_claimed(place, last_read) || is_claimed(place + width - 1, last_read);
      return std::tuple(place < web_of(value).floor, place != wish, is_claimed_soon, splits_a_pair);
    };
    std::optional<Place> best;
    decltype(drawbacks(0)) fewest;
    for (Place place = 0; place < size_.limit; place += width) {
      if (!taken.is_free(place, width)) continue;
      const auto found = drawbacks(place);
      if (!best || found < fewest) std::tie(best, fewest) = std::pair(place, found);
    }
    return best;
  }

  // Moves values just before an operation, so that its results and its callee have room.
  void rearrange(Op& op, std::vector<Op>& out) {
    Layout through = layout();
    const Op::Accesses sources = op.uses;
    if (!seat_around(op, through)) pack_operation(code_, file_, empty_room(), op, through);

    std::vector<Move> moves;
    for (const Access& kept : through) moves.push_back({kept.value, values_[kept.value].place, kept.place});
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const Value value = sources[i].value;
      if (is_ours(value) && std::ranges::count(moves, value, &Move::value) == 0) {
        moves.push_back({value, sources[i].place, op.uses[i].place});
      }
    }
    append_parallel_copy(code_, std::move(moves), size_, out);
    vacate_all();
    for (const Access& kept : through) occupy(kept.value, kept.place);
  }

  // Seats what is live after the operation, and then its dying sources around those that were there before it.
  bool seat_around(Op& op, Layout& through) {
    Occupancy busy = taken_;
    std::vector<Guest> staying;
    std::vector<Guest> dying;
    for (const Access& kept : through)
      staying.push_back({kept.value, code_.width(kept.value), kept.place, op.clobbered(file_)});
    for (const Access& use : op.uses) {
      if (!is_ours(use.value) || live_.contains(use.value) || std::ranges::count(dying, use.value, &Guest::value) > 0)
        continue;
      (use.tied ? staying : dying).push_back({use.value, code_.width(use.value), use.place});
      busy.take(use.place, code_.width(use.value));
    }
    const std::size_t already_there = staying.size();
    for (const Access& def : op.defs) {
      if (is_ours(def.value) && !def.tied) staying.push_back({def.value, code_.width(def.value)});
    }
    Occupancy before = empty_room();
    if (!seat(staying, before, busy)) return false;
    for (std::size_t i = 0; i < already_there; ++i) before.take(*staying[i].place, staying[i].width);
    if (!seat(dying, before, busy)) return false;

    staying.insert(staying.end(), dying.begin(), dying.end());
    const auto adopt = [&](Access& access, Value as) {
      if (is_ours(as)) access.place = *std::ranges::find(staying, as, &Guest::value)->place;
    };
    for (Access& kept : through) adopt(kept, kept.value);
    for (Access& use : op.uses) adopt(use, use.value);
    for (Access& def : op.defs) adopt(def, def.tied ? op.use_named(def.name).value : def.value);
    return true;
  }

  Code& code_;
  const Webs& webs_;
  File file_;
  FileSize size_;
  Liveness liveness_;
  std::vector<ValueState> values_;
  std::vector<Layout> entries_;  // of joins
  std::vector<Layout> exits_;

  // The block at hand.
  std::uint32_t now_ = 0;
  ValueSet live_;
  ValueSet ahead_;  // for walking backward
  Occupancy taken_;
  Occupancy carried_;                               // by what goes round the last loop entered
  std::vector<std::vector<std::uint32_t>> claims_;  // by register, the operations that will wish for it, last first
};

}  // namespace

void assign_registers(Code& code, const Webs& webs, File file, FileSize size) {
  Assigner(code, webs, file, size).run();
}

}  // namespace ptxemu::allocator
