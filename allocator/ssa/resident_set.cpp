// Choosing which values stay in registers through straight-line code.
//
// A dead value stays until its register is needed, since it may shorten a rematerialization.
#include "allocator/ssa/resident_set.h"

#include <cassert>
#include <utility>

namespace ptxemu::allocator {

ResidentSet::ResidentState& ResidentSet::state(Value value) {
  if (value >= states_.size()) states_.resize(function_.values.size());
  return states_[value];
}

// Returns the next use after each value reference, in reverse order. Sets the `next_use` of each live-in value to its
// first use.
std::vector<Distance> ResidentSet::chain_uses(std::span<const Op> ops, std::span<const NextUse> at_exit) {
  for (const NextUse& use : at_exit) state(use.value).next_use = further(use.distance, ops.size());
  std::vector<Distance> chain;
  for (auto position = static_cast<Distance>(ops.size()); position-- > 0;) {
    const Op& op = ops[position];
    for (const ValueRef& def : std::views::reverse(op.defs))
      chain.push_back(std::exchange(state(def.value).next_use, never));
    for (const ValueRef& use : std::views::reverse(op.uses)) chain.push_back(state(use.value).next_use);
    for (const ValueRef& use : op.uses) state(use.value).next_use = position;
  }
  return chain;
}

std::vector<Op> ResidentSet::run(AllocatableSetId allocatable, const std::vector<Value>& entry, std::span<const Op> ops,
                                 std::span<const NextUse> at_exit, const Op::ValueRefs& required) {
  states_.resize(function_.values.size());
  limit_ = function_.size_of(allocatable);
  resident_.assign(entry);
  out_.reserve(ops.size());
  std::vector<Distance> chain = chain_uses(ops, at_exit);
  const auto advance = [&](const Op::ValueRefs& refs) {
    for (const ValueRef& ref : refs) {
      states_[ref.value].next_use = chain.back();
      chain.pop_back();
    }
  };
  now_ = 0;
  for (const Op& op : ops) {
    if (op.kind == Op::Kind::change_allocatable) limit_ = function_.size_of(op.allocatable);
    bring_all(op.uses);
    advance(op.uses);
    advance(op.defs);
    admit(op);
    ++now_;
  }
  bring_all(required);
  for (const NextUse& use : at_exit) states_[use.value].next_use = never;
  return std::exchange(out_, {});
}

void ResidentSet::pin(Value value) {
  if (states_[value].pins++ == 0) pinned_width_ += function_.width(value);
}

void ResidentSet::unpin(Value value) {
  if (--states_[value].pins == 0) pinned_width_ -= function_.width(value);
}

// Whether one instruction computes the value from others that are likely to be in registers at its next use.
bool ResidentSet::follows_from_later_values(Value value) const {
  const Op* remat_op = remat_.of(value);
  return remat_op != nullptr && std::ranges::all_of(remat_op->uses, [&](const ValueRef& use) {
           const Distance next_use = states_[use.value].next_use;
           return remat_.length_from_nothing(use.value) || (next_use != never && next_use >= states_[value].next_use);
         });
}

double ResidentSet::apparent_distance(Value value, double distance) const {
  const std::optional<std::uint32_t> length = remat_.length_from_nothing(value);
  return length ? (distance + 1) * policy_.recomputable / *length : distance + 1;
}

double ResidentSet::eviction_score(Value value) const {
  const ResidentState& state = states_[value];
  if (state.next_use == never) return std::numeric_limits<double>::infinity();
  const double distance = apparent_distance(value, state.next_use - now_);
  if (remat_.length_from_nothing(value)) return distance;
  return state.stored || follows_from_later_values(value) ? distance * policy_.stored : distance;
}

void ResidentSet::shrink_to(std::uint32_t registers) {
  while (resident_.width(File::general) > registers) {
    Value victim = no_value;
    double highest = -1;
    for (const Value value : resident_.values()) {
      if (states_[value].pins > 0) continue;
      const double score = eviction_score(value);
      if (score > highest) std::tie(victim, highest) = std::pair(value, score);
    }
    assert(victim != no_value);
    resident_.erase(victim);
  }
}

// Evicts values until an operation's results and its callee's registers fit, and emits it. Its own sources may be
// evicted.
void ResidentSet::admit(const Op& op) {
  std::uint32_t results = 0;
  for (const ValueRef& def : op.defs) results += is_general(def) ? function_.width(def.value) : 0;
  shrink_to(limit_ - std::min(limit_, std::max(results, op.clobbers.registers)));
  for (const ValueRef& def : op.defs) {
    if (is_general(def)) resident_.insert(def.value);
  }
  out_.push_back(op);
}

void ResidentSet::bring_all(const Op::ValueRefs& uses) {
  boost::container::small_vector<Value, 4> missing;
  for (const ValueRef& use : uses) {
    if (!is_general(use)) continue;
    if (resident_.contains(use.value)) {
      pin(use.value);
    } else {
      missing.push_back(use.value);
    }
  }
  // Long recomputations go first, while registers are free for their intermediate results.
  std::ranges::stable_sort(missing, std::greater{}, [&](Value value) { return remat_.length_from_nothing(value); });
  for (const Value value : missing) {
    if (!resident_.contains(value) && !try_recomputing(value)) reload(value);
    pin(value);
  }
  for (const ValueRef& use : uses) {
    if (is_general(use)) unpin(use.value);
  }
}

void ResidentSet::reload(Value value) {
  admit(Op::transfer(Op::Kind::reload, {value}, {}));
  note_stored(value);
}

// Adds the steps that compute a value from what is in registers, and from live values that are in memory in any case.
bool ResidentSet::extend_plan(Value value, RematPlan& plan, bool may_reload) const {
  const Op* remat_op = remat_.of(value);
  if (resident_.contains(value) || std::ranges::count(plan.steps, remat_op) > 0 ||
      std::ranges::count(plan.reloads, value) > 0)
    return true;
  if (may_reload && plan.length > 0 && states_[value].next_use != never && !remat_.length_from_nothing(value)) {
    plan.reloads.push_back(value);
    return true;
  }
  if (remat_op == nullptr || ++plan.length > Rematerialization::longest) return false;
  if (!std::ranges::all_of(remat_op->uses,
                           [&](const ValueRef& use) { return extend_plan(use.value, plan, may_reload); })) {
    return false;
  }
  plan.steps.push_back(remat_op);
  return true;
}

// Whether the plan's intermediate values fit. It walks the steps backward, as liveness does.
bool ResidentSet::fits(const RematPlan& plan) const {
  boost::container::small_vector<Value, 2 * Rematerialization::longest> held = {plan.steps.back()->defs[0].value};
  std::uint32_t width = pinned_width_ + function_.width(held[0]);
  for (const Op* step : std::views::reverse(plan.steps)) {
    if (width > limit_) return false;
    width -= function_.width(step->defs[0].value);
    for (const ValueRef& use : step->uses) {
      if (states_[use.value].pins > 0 || std::ranges::count(held, use.value) > 0) continue;
      held.push_back(use.value);
      width += function_.width(use.value);
    }
  }
  return width <= limit_;
}

bool ResidentSet::try_recomputing(Value value) {
  RematPlan plan;
  if (!extend_plan(value, plan, false)) {
    plan = {};
    if (states_[value].stored || !extend_plan(value, plan, true)) return false;
    if (plan.reloads.size() > 1 || function_.width(plan.reloads.front()) > function_.width(value)) return false;
  }
  if (!fits(plan)) return false;
  for (const Op* step : plan.steps) {
    for (const ValueRef& use : step->uses) pin(use.value);
  }
  for (const Value source : plan.reloads) reload(source);
  for (const Op* step : plan.steps) {
    for (const ValueRef& use : step->uses) unpin(use.value);
    admit(*step);
  }
  return true;
}

}  // namespace ptxemu::allocator
