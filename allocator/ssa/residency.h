// Which values are in registers as straight-line code runs: Belady's rule, weighted by what it costs to come back.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "allocator/code/code.h"
#include "allocator/code/liveness.h"
#include "allocator/ssa/next_use.h"
#include "allocator/ssa/recipes.h"

namespace ptxemu::allocator {

// What an instruction counts for, beside a byte of spill code.
inline constexpr double instruction_cost = 0.1;

// How much further away a value seems when it is cheap to bring back.
struct EvictionPolicy {
  double stored = 3;         // it is in memory anyway
  double recomputable = 64;  // by one instruction; more dilute this
};

// It only counts registers. Eviction emits nothing: a reload implies a store, which the caller places.
class Residency {
 public:
  Residency(const Code& code, const Recipes& recipes, EvictionPolicy policy)
      : code_(code), recipes_(recipes), policy_(policy), resident_(code) {}

  const ValueSet& resident() const { return resident_; }
  void note_stored(Value value, bool stored = true) { state(value).stored = stored; }

  // The higher, the sooner a value gives up its register.
  double apparent_distance(Value value, double distance) const;

  // Returns `ops` with the rematerialisations and reloads that they need, the reloads still without their slots.
  // It starts in `room` with `entry` in registers, and ends with at least `wanted` there.
  std::vector<Op> run(RoomId room, const std::vector<Value>& entry, std::span<const Op> ops,
                      std::span<const NextUse> at_exit, const Op::Accesses& wanted = {});

 private:
  struct State {
    Distance next_use = never;  // from the start of the run
    std::uint32_t pins = 0;
    bool stored = false;
  };
  struct Plan {
    boost::container::small_vector<Value, 2> reloads;  // first
    boost::container::small_vector<const Op*, Recipes::longest> steps;
    std::uint32_t length = 0;
  };

  State& state(Value value);
  bool is_general(const Access& access) const { return code_.file(access.value) == File::general; }
  std::vector<Distance> chain_uses(std::span<const Op> ops, std::span<const NextUse> at_exit);

  void pin(Value value);
  void unpin(Value value);
  bool follows_from_later_values(Value value) const;
  double eviction_score(Value value) const;
  void shrink_to(std::uint32_t registers);
  void admit(const Op& op);

  void bring_all(const Op::Accesses& uses);
  void reload(Value value);
  bool extend_plan(Value value, Plan& plan, bool may_reload) const;
  bool has_room_for(const Plan& plan) const;
  bool try_recomputing(Value value);

  const Code& code_;
  const Recipes& recipes_;
  EvictionPolicy policy_;
  ValueSet resident_;
  std::vector<State> states_;
  std::uint32_t pinned_width_ = 0;
  std::uint32_t limit_ = 0;  // the size of the room at hand
  Distance now_ = 0;
  std::vector<Op> out_;
};

}  // namespace ptxemu::allocator
