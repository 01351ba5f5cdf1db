// Linear scan. A value has one interval and one register; when none is free, the interval that ends last is spilled.
//
// No register is reserved for spill code. An operand that is in memory borrows one for its instruction. A value that is
// spilled partway through its interval uses, at its earlier references, the register that it held until then.
#include "allocator/linear_scan/linear_scan.h"

#include <map>
#include <utility>

#include "allocator/analysis/liveness.h"
#include "allocator/analysis/used_registers.h"
#include "allocator/passes/predicate_spilling.h"
#include "isa/allocated_form.h"

namespace ptxemu::allocator {
namespace {

class LinearScan {
 public:
  LinearScan(ir::Function& function, File file, std::uint32_t limit)
      : function_(function),
        file_(file),
        positions_(function),
        intervals_(intervals_of(function, file)),
        waiting_(by_start(function, intervals_, file)),
        states_(function.values.size()),
        holders_(limit, no_value),
        operands_(limit) {
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      const std::vector<Op>& ops = function.blocks[id].ops;
      note_allocatable(positions_.entry(id), function.blocks[id].allocatable);
      for (std::size_t i = 0; i < ops.size(); ++i) {
        if (ops[i].kind == Op::Kind::change_allocatable) note_allocatable(positions_.read(id, i), ops[i].allocatable);
        if (ops[i].clobbered(file) > 0) calls_[ops[i].clobbered(file)].push_back(positions_.read(id, i));
      }
    }
  }

  std::vector<Value> run() && {
    auto next = waiting_.begin();
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      advance_to(positions_.entry(id));
      for (; next != waiting_.end() && intervals_[*next].first <= positions_.entry(id); ++next) {
        if (intervals_[*next].first == positions_.entry(id)) start(*next, intervals_[*next].last);
      }
      std::vector<Op>& ops = function_.blocks[id].ops;
      for (std::size_t i = 0; i < ops.size(); ++i) {
        if (!place_operands(ops[i], positions_.read(id, i))) spill_all_around(ops[i]);
      }
    }
    std::erase_if(waiting_, [&](Value value) { return !states_[value].spilled; });
    return std::move(waiting_);
  }

 private:
  struct IntervalState {
    std::optional<RegisterNumber> reg;
    bool spilled = false;
  };

  std::uint32_t limit() const { return operands_.limit(); }

  void note_allocatable(std::uint32_t position, AllocatableSetId allocatable) {
    if (file_ == File::general && reserved_from_.rbegin()->second != function_.allocatable_sets[allocatable].reserved) {
      reserved_from_[position] = function_.allocatable_sets[allocatable].reserved;
    }
  }

  // The registers that are not allocatable at some position of the interval.
  RegisterMask reserved_during(Interval interval) const {
    RegisterMask reserved;
    const auto end = reserved_from_.upper_bound(interval.last);
    for (auto each = std::prev(reserved_from_.upper_bound(interval.first)); each != end; ++each)
      reserved |= each->second;
    return reserved;
  }

  // The lowest register that no call inside the value's interval clobbers.
  RegisterNumber floor_of(Value value) const {
    for (const auto& [clobbered, calls] : std::views::reverse(calls_)) {
      const auto call = std::ranges::lower_bound(calls, intervals_[value].first);
      if (call != calls.end() && *call < intervals_[value].last) return clobbered;
    }
    return 0;
  }

  void set_holder(RegisterNumber reg, std::uint32_t width, Value holder) {
    std::fill_n(holders_.begin() + reg, width, holder);
  }

  void release(Value value) { set_holder(*std::exchange(states_[value].reg, {}), function_.width(value), no_value); }

  void spill(Value value) {
    if (states_[value].reg) release(value);
    states_[value].spilled = true;
  }

  void advance_to(std::uint32_t position) {
    reserved_ = reserved_during({position, position});
    operands_ = UsedRegisters(limit(), reserved_);
    for (const Value holder : holders_) {
      if (holder != no_value && intervals_[holder].last < position) release(holder);
    }
  }

  // Returns the lowest free register, or else frees the one whose holders live longest by spilling them. It never takes
  // a register from an operand of the current instruction.
  std::optional<RegisterNumber> free_register(std::uint32_t width, RegisterNumber floor = 0,
                                              const RegisterMask& barred = {}, std::uint32_t must_outlast = 0) {
    const UsedRegisters ahead(limit(), barred);
    std::optional<RegisterNumber> best;
    std::uint32_t best_end = must_outlast;
    for (auto reg = static_cast<RegisterNumber>(isa::round_up(floor, width)); reg < limit(); reg += width) {
      if (!operands_.is_free(reg, width) || !ahead.is_free(reg, width)) continue;
      std::uint32_t end = no_value;
      for (RegisterNumber word = reg; word < reg + width; ++word) {
        if (holders_[word] != no_value) end = std::min(end, intervals_[holders_[word]].last);
      }
      if (end > best_end) std::tie(best, best_end) = std::pair(reg, end);
      if (end == no_value) break;
    }
    if (!best) return best;
    for (RegisterNumber word = *best; word < *best + width; ++word) {
      if (holders_[word] != no_value) spill(holders_[word]);
    }
    return best;
  }

  void start(Value value, std::uint32_t must_outlast) {
    IntervalState& state = states_[value];
    state.reg =
        free_register(function_.width(value), floor_of(value), reserved_during(intervals_[value]), must_outlast);
    state.spilled = !state.reg;
    if (state.reg) set_holder(*state.reg, function_.width(value), value);
  }

  bool place_operands(Op& op, std::uint32_t position) {
    advance_to(position);
    if (!place_all(op.uses)) return false;

    advance_to(position + 1);
    for (ValueRef& def : op.defs) {
      if (function_.file(def.value) != file_ || !def.tied) continue;
      def.reg = op.use_named(def.name).reg;
      operands_.take(def.reg, function_.width(def.value));
    }
    return place_all(op.defs, /*skip_tied=*/true);
  }

  bool place_all(Op::ValueRefs& refs, bool skip_tied = false) {
    const auto settle = [&](ValueRef& ref, RegisterNumber reg) {
      ref.reg = reg;
      operands_.take(reg, function_.width(ref.value));
    };
    boost::container::small_vector<ValueRef*, 4> unplaced;
    for (ValueRef& ref : refs) {
      if (function_.file(ref.value) != file_ || (skip_tied && ref.tied)) continue;
      if (const auto reg = states_[ref.value].reg) {
        settle(ref, *reg);
      } else {
        unplaced.push_back(&ref);
      }
    }
    std::ranges::stable_sort(unplaced, std::greater{},
                             [&](const ValueRef* ref) { return function_.width(ref->value); });
    for (ValueRef* ref : unplaced) {
      const IntervalState& state = states_[ref->value];
      // The value needs a register for this instruction in any case. It is spilled in favour of values that end sooner
      // only if it competes for the few registers that survive a call or a smaller allocatable set.
      if (!state.spilled) {
        const Interval interval = intervals_[ref->value];
        const bool competes = floor_of(ref->value) > 0 || reserved_during(interval) != reserved_;
        start(ref->value, competes ? interval.last : 0);
      }
      const auto reg = state.spilled ? free_register(function_.width(ref->value)) : state.reg;
      if (!reg) return false;
      settle(*ref, *reg);
    }
    return true;
  }

  // Spills everything that is live. This is the last resort, for when the operands' own registers leave no aligned gap.
  void spill_all_around(Op& op) {
    for (const Value holder : holders_) {
      if (holder != no_value) spill(holder);
    }
    for (const Op::ValueRefs* refs : {&op.uses, &op.defs}) {
      for (const ValueRef& ref : *refs) {
        if (function_.file(ref.value) == file_) spill(ref.value);
      }
    }
    std::vector<ValueRef> nothing_through;
    pack_operation(function_, file_, UsedRegisters(limit(), reserved_), op, nothing_through);
  }

  ir::Function& function_;
  File file_;
  ProgramPoints positions_;
  std::vector<Interval> intervals_;
  std::vector<Value> waiting_;
  std::map<std::uint32_t, std::vector<std::uint32_t>> calls_;        // positions, by how many registers they clobber
  std::map<std::uint32_t, RegisterMask> reserved_from_ = {{0, {}}};  // what is reserved from each position on
  RegisterMask reserved_;                                            // at the current position
  std::vector<IntervalState> states_;
  std::vector<Value> holders_;  // by register
  UsedRegisters operands_;      // of the current instruction
};

}  // namespace

std::vector<Value> scan_intervals(ir::Function& function, File file, std::uint32_t limit) {
  return LinearScan(function, file, limit).run();
}

void prepare_linear_scan(const isa::Module& module, ir::Function& function) {
  define_unwritten(function);
  spill_predicates_to_words(module, function, scan_intervals(function, File::predicate, isa::physical_predicates));
}

void assign_by_linear_scan(ir::Function& function) {
  std::vector<Value> slots(function.values.size(), no_value);
  for (const Value value : scan_intervals(function, File::general, function.cap))
    slots[value] = function.add_slot(value);

  for (Block& block : function.blocks) {
    for (const Op& op : std::exchange(block.ops, {})) {
      if (op.kind == Op::Kind::undefined && slots[op.defs[0].value] != no_value) {
        block.ops.push_back(Op::undefined(slots[op.defs[0].value]));
        continue;
      }
      for (const ValueRef& use : op.uses) {
        if (slots[use.value] != no_value) block.ops.push_back(Op::transfer(Op::Kind::reload, use, {slots[use.value]}));
      }
      block.ops.push_back(op);
      for (const ValueRef& def : op.defs) {
        if (slots[def.value] != no_value) block.ops.push_back(Op::transfer(Op::Kind::spill, {slots[def.value]}, def));
      }
    }
  }
}

}  // namespace ptxemu::allocator
