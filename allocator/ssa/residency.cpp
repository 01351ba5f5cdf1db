// Which values are in registers as straight-line code runs.
//
// A value that is not needed again stays until its register is wanted, since it may spare steps of a recomputation.
#include "allocator/ssa/residency.h"

#include <cassert>
#include <utility>

namespace ptxemu::allocator {

Residency::State& Residency::state(Value value) {
  if (value >= states_.size()) states_.resize(code_.values.size());
  return states_[value];
}

// For each access, where the value is next used after it; the first access is last. Leaves each value that is live on
// entry with its first use.
std::vector<Distance> Residency::chain_uses(std::span<const Op> ops, std::span<const NextUse> at_exit) {
  for (const NextUse& use : at_exit) state(use.value).next_use = further(use.distance, ops.size());
  std::vector<Distance> chain;
  for (auto position = static_cast<Distance>(ops.size()); position-- > 0;) {
    const Op& op = ops[position];
    for (const Access& def : std::views::reverse(op.defs))
      chain.push_back(std::exchange(state(def.value).next_use, never));
    for (const Access& use : std::views::reverse(op.uses)) chain.push_back(state(use.value).next_use);
    for (const Access& use : op.uses) state(use.value).next_use = position;
  }
  return chain;
}

std::vector<Op> Residency::run(RoomId room, const std::vector<Value>& entry, std::span<const Op> ops,
                               std::span<const NextUse> at_exit, const Op::Accesses& wanted) {
  states_.resize(code_.values.size());
  limit_ = code_.size_of(room);
  resident_.assign(entry);
  out_.reserve(ops.size());
  std::vector<Distance> chain = chain_uses(ops, at_exit);
  const auto advance = [&](const Op::Accesses& accesses) {
    for (const Access& access : accesses) {
      states_[access.value].next_use = chain.back();
      chain.pop_back();
    }
  };
  now_ = 0;
  for (const Op& op : ops) {
    if (op.kind == Op::Kind::resize) limit_ = code_.size_of(op.room);
    bring_all(op.uses);
    advance(op.uses);
    advance(op.defs);
    admit(op);
    ++now_;
  }
  bring_all(wanted);
  for (const NextUse& use : at_exit) states_[use.value].next_use = never;
  return std::exchange(out_, {});
}

void Residency::pin(Value value) {
  if (states_[value].pins++ == 0) pinned_width_ += code_.width(value);
}

void Residency::unpin(Value value) {
  if (--states_[value].pins == 0) pinned_width_ -= code_.width(value);
}

// Whether one instruction computes it from values that will still be in registers, or so it seems now.
bool Residency::follows_from_later_values(Value value) const {
  const Op* recipe = recipes_.of(value);
  return recipe != nullptr && std::ranges::all_of(recipe->uses, [&](const Access& use) {
           const Distance next_use = states_[use.value].next_use;
           return recipes_.length_from_nothing(use.value) || (next_use != never && next_use >= states_[value].next_use);
         });
}

double Residency::apparent_distance(Value value, double distance) const {
  const std::optional<std::uint32_t> length = recipes_.length_from_nothing(value);
  return length ? (distance + 1) * policy_.recomputable / *length : distance + 1;
}

double Residency::eviction_score(Value value) const {
  const State& state = states_[value];
  if (state.next_use == never) return std::numeric_limits<double>::infinity();
  const double distance = apparent_distance(value, state.next_use - now_);
  if (recipes_.length_from_nothing(value)) return distance;
  return state.stored || follows_from_later_values(value) ? distance * policy_.stored : distance;
}

void Residency::shrink_to(std::uint32_t registers) {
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

// Makes room for an operation's results, and for its callee, and emits it. Its sources may give way to them.
void Residency::admit(const Op& op) {
  std::uint32_t results = 0;
  for (const Access& def : op.defs) results += is_general(def) ? code_.width(def.value) : 0;
  shrink_to(limit_ - std::min(limit_, std::max(results, op.clobbers.registers)));
  for (const Access& def : op.defs) {
    if (is_general(def)) resident_.insert(def.value);
  }
  out_.push_back(op);
}

void Residency::bring_all(const Op::Accesses& uses) {
  boost::container::small_vector<Value, 4> missing;
  for (const Access& use : uses) {
    if (!is_general(use)) continue;
    if (resident_.contains(use.value)) {
      pin(use.value);
    } else {
      missing.push_back(use.value);
    }
  }
  // Long recomputations go first, while there is room for their intermediate results.
  std::ranges::stable_sort(missing, std::greater{}, [&](Value value) { return recipes_.length_from_nothing(value); });
  for (const Value value : missing) {
    if (!resident_.contains(value) && !try_recomputing(value)) reload(value);
    pin(value);
  }
  for (const Access& use : uses) {
    if (is_general(use)) unpin(use.value);
  }
}

void Residency::reload(Value value) {
  admit(Op::transfer(Op::Kind::reload, {value}, {}));
  note_stored(value);
}

// Adds the steps that compute a value from what is in registers, and from live values that are in memory in any case.
bool Residency::extend_plan(Value value, Plan& plan, bool may_reload) const {
  const Op* recipe = recipes_.of(value);
  if (resident_.contains(value) || std::ranges::count(plan.steps, recipe) > 0 ||
      std::ranges::count(plan.reloads, value) > 0)
    return true;
  if (may_reload && plan.length > 0 && states_[value].next_use != never && !recipes_.length_from_nothing(value)) {
    plan.reloads.push_back(value);
    return true;
  }
  if (recipe == nullptr || ++plan.length > Recipes::longest) return false;
  if (!std::ranges::all_of(recipe->uses, [&](const Access& use) { return extend_plan(use.value, plan, may_reload); })) {
    return false;
  }
  plan.steps.push_back(recipe);
  return true;
}

// Goes through the plan backward, as liveness does.
bool Residency::has_room_for(const Plan& plan) const {
  boost::container::small_vector<Value, 2 * Recipes::longest> held = {plan.steps.back()->defs[0].value};
  std::uint32_t width = pinned_width_ + code_.width(held[0]);
  for (const Op* step : std::views::reverse(plan.steps)) {
    if (width > limit_) return false;
    width -= code_.width(step->defs[0].value);
    for (const Access& use : step->uses) {
      if (states_[use.value].pins > 0 || std::ranges::count(held, use.value) > 0) continue;
      held.push_back(use.value);
      width += code_.width(use.value);
    }
  }
  return width <= limit_;
}

bool Residency::try_recomputing(Value value) {
  Plan plan;
  if (!extend_plan(value, plan, false)) {
    plan = {};
    if (states_[value].stored || !extend_plan(value, plan, true)) return false;
    if (plan.reloads.size() > 1 || code_.width(plan.reloads.front()) > code_.width(value)) return false;
  }
  if (!has_room_for(plan)) return false;
  for (const Op* step : plan.steps) {
    for (const Access& use : step->uses) pin(use.value);
  }
  for (const Value source : plan.reloads) reload(source);
  for (const Op* step : plan.steps) {
    for (const Access& use : step->uses) unpin(use.value);
    admit(*step);
  }
  return true;
}

}  // namespace ptxemu::allocator
