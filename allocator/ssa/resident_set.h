// Choosing which values stay in registers through straight-line code: Belady's rule, weighted by the cost of bringing
// each value back.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "allocator/analysis/liveness.h"
#include "allocator/analysis/next_use.h"
#include "allocator/analysis/rematerialization.h"
#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// The cost of an instruction, where a byte of spill code costs 1.
inline constexpr double instruction_cost = 0.1;

// Factors on the next-use distance of a value that is cheap to bring back, so that it is evicted sooner.
struct EvictionPolicy {
  double stored = 3;         // for a value that is in memory anyway
  double recomputable = 64;  // divided by the number of instructions needed
};

// This class counts registers but assigns none. Eviction emits nothing: a reload implies a store, which the caller
// places.
class ResidentSet {
 public:
  ResidentSet(const ir::Function& function, const Rematerialization& remat, EvictionPolicy policy)
      : function_(function), remat_(remat), policy_(policy), resident_(function) {}

  const ValueSet& resident() const { return resident_; }
  void note_stored(Value value, bool stored = true) { state(value).stored = stored; }

  // The next-use distance as the policy weights it. The value with the highest is evicted first.
  double apparent_distance(Value value, double distance) const;

  // Returns `ops` with the rematerializations and reloads that they need; the reloads have no slots yet. The run starts
  // in the set `allocatable` with `entry` in registers, and ends with at least `required` in registers.
  std::vector<Op> run(AllocatableSetId allocatable, const std::vector<Value>& entry, std::span<const Op> ops,
                      std::span<const NextUse> at_exit, const Op::ValueRefs& required = {});

 private:
  struct ResidentState {
    Distance next_use = never;  // from the start of the run
    std::uint32_t pins = 0;
    bool stored = false;
  };
  struct RematPlan {
    boost::container::small_vector<Value, 2> reloads;  // these run before the steps
    boost::container::small_vector<const Op*, Rematerialization::longest> steps;
    std::uint32_t length = 0;
  };

  ResidentState& state(Value value);
  bool is_general(const ValueRef& ref) const { return function_.file(ref.value) == File::general; }
  std::vector<Distance> chain_uses(std::span<const Op> ops, std::span<const NextUse> at_exit);

  void pin(Value value);
  void unpin(Value value);
  bool follows_from_later_values(Value value) const;
  double eviction_score(Value value) const;
  void shrink_to(std::uint32_t registers);
  void admit(const Op& op);

  void bring_all(const Op::ValueRefs& uses);
  void reload(Value value);
  bool extend_plan(Value value, RematPlan& plan, bool may_reload) const;
  bool fits(const RematPlan& plan) const;
  bool try_recomputing(Value value);

  const ir::Function& function_;
  const Rematerialization& remat_;
  EvictionPolicy policy_;
  ValueSet resident_;
  std::vector<ResidentState> states_;
  std::uint32_t pinned_width_ = 0;
  std::uint32_t limit_ = 0;  // the size of the current allocatable set
  Distance now_ = 0;
  std::vector<Op> out_;
};

}  // namespace ptxemu::allocator
