// Assignment in one walk over the blocks. A value does not keep one register for life: when a pair finds no aligned
// gap, or a callee clobbers the low registers, other values are moved. So any function whose pressure fits can be
// assigned.
//
// A join takes its register map from a predecessor that has been assigned, and the other edges copy to match it. Hints
// keep those copies few: a value prefers the register that its web had last.
#include "allocator/ssa/assignment.h"

#include <utility>

#include "allocator/analysis/liveness.h"
#include "allocator/analysis/used_registers.h"
#include "allocator/ssa/aligned_packing.h"

namespace ptxemu::allocator {
namespace {

// The register of each live value, sorted by value.
using RegisterMap = std::vector<ValueRef>;

RegisterNumber register_in(const RegisterMap& map, Value value) {
  return std::ranges::lower_bound(map, value, {}, &ValueRef::value)->reg;
}

// For each value that an operation reads or writes, the index in the block of its last read before it is defined again.
struct Lifetimes {
  static constexpr std::uint32_t past_the_block = no_value;
  boost::container::small_vector<std::uint32_t, 3> uses;
  boost::container::small_vector<std::uint32_t, 3> defs;
};

class Assigner {
 public:
  Assigner(ir::Function& function, const Webs& webs, File file, FileSize size)
      : function_(function),
        webs_(webs),
        file_(file),
        size_(size),
        liveness_(liveness_of(function, file)),
        values_(function.values.size()),
        entries_(function.blocks.size()),
        exits_(function.blocks.size()),
        live_(function),
        ahead_(function),
        taken_(size.limit),
        carried_(size.limit),
        claims_(size.limit) {}

  void run() && {
    note_floors();
    for (BlockId id = 0; id < function_.blocks.size(); ++id) assign_block(id);
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      if (function_.is_join_edge(function_.blocks[id])) copy_to_join(id);
    }
    for (Block& block : function_.blocks)
      std::erase_if(block.phis, [&](const Phi& phi) { return is_ours(phi.result); });
  }

 private:
  struct ValueState {
    RegisterNumber reg = 0;
    std::optional<RegisterNumber> hint;
    RegisterNumber floor = 0;  // for a web's leader: the first register above the calls and pins that it crosses
    std::uint32_t last_read = 0;
  };

  bool is_ours(Value value) const { return function_.file(value) == file_; }
  ValueState& web_of(Value value) { return values_[webs_.leader(value)]; }
  std::optional<RegisterNumber> hint_of(Value value) { return web_of(value).hint; }

  UsedRegisters only_reserved() const { return UsedRegisters(size_.limit, size_.reserved); }
  bool changes_allocatable(const Op& op) const {
    return op.kind == Op::Kind::change_allocatable && file_ == File::general;
  }

  void use_allocatable(AllocatableSetId allocatable) {
    if (file_ == File::general) size_.reserved = function_.allocatable_sets[allocatable].reserved;
  }

  void note_floors() {
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      walk_backward(function_.blocks[id].ops, liveness_.out[id], ahead_, [&](const Op& op, const ValueSet& after) {
        const RegisterNumber floor =
            changes_allocatable(op) ? function_.allocatable_sets[op.allocatable].floor : op.clobbered(file_);
        if (floor == 0) return;
        for (const Value value : after.values()) {
          if (!is_ours(value) || std::ranges::count(op.defs, value, &ValueRef::value) > 0) continue;
          web_of(value).floor = std::max(web_of(value).floor, floor);
        }
      });
    }
  }

  void occupy(Value value, RegisterNumber reg) {
    values_[value].reg = reg;
    live_.insert(value);
    taken_.take(reg, function_.width(value));
  }

  void vacate(Value value) {
    if (!live_.contains(value)) return;
    live_.erase(value);
    taken_.release(values_[value].reg, function_.width(value));
  }

  void vacate_all() {
    live_.assign({});
    taken_ = only_reserved();
  }

  RegisterMap register_map() const {
    RegisterMap map;
    for (const Value value : live_.values()) map.push_back({.value = value, .reg = values_[value].reg});
    std::ranges::sort(map, {}, &ValueRef::value);
    return map;
  }

  // Blocks.

  void assign_block(BlockId id) {
    enter(id);
    std::vector<Op> ops = std::exchange(function_.blocks[id].ops, {});
    const std::vector<Lifetimes> lifetimes = lifetimes_in(id, ops);
    for (const Phi& phi : function_.blocks[id].phis) {
      if (!ahead_.contains(phi.result)) vacate(phi.result);
    }
    for (std::vector<std::uint32_t>& claims : claims_) claims.clear();
    for (auto i = static_cast<std::uint32_t>(ops.size()); i-- > 0;) note_claims(ops[i], i);
    for (now_ = 0; now_ < ops.size(); ++now_) {
      if (changes_allocatable(ops[now_])) change_allocatable(ops[now_].allocatable, function_.blocks[id].ops);
      assign_op(ops[now_], lifetimes[now_], function_.blocks[id].ops);
      function_.blocks[id].ops.push_back(std::move(ops[now_]));
    }
    exits_[id] = register_map();
  }

  // The predecessor whose register map a block inherits: the last one that has been assigned. A block that splits an
  // edge is preferred, since copies there would cost a jump too.
  BlockId predecessor_to_inherit(BlockId id) const {
    const auto& predecessors = function_.blocks[id].predecessors;
    return std::ranges::max(predecessors, {},
                            [&](BlockId from) { return std::tuple(from < id, !function_.blocks[from].source, from); });
  }

  void enter(BlockId id) {
    const Block& block = function_.blocks[id];
    use_allocatable(block.allocatable);
    vacate_all();
    if (block.predecessors.empty()) return;
    const BlockId from = predecessor_to_inherit(id);
    std::vector<PlacementRequest> requests;
    for (const Value value : liveness_.in[id]) {
      if (is_ours(value)) requests.push_back({value, function_.width(value), register_in(exits_[from], value)});
    }
    if (block.is_join()) pack_at_join(id, from, requests);
    for (const PlacementRequest& request : requests) occupy(request.value, *request.reg);
    if (block.is_join()) entries_[id] = register_map();
  }

  // Packs the requests into the allocatable set. Those that `rises` picks go above their floors, if all of them can.
  void pack_into_allocatable(std::vector<PlacementRequest>& requests, auto rises) {
    const UsedRegisters empty = only_reserved();
    std::vector<PlacementRequest> raised = requests;
    for (PlacementRequest& request : raised) request.floor = rises(request) ? web_of(request.value).floor : 0;
    if (pack_aligned(raised, empty, empty)) {
      requests = std::move(raised);
    } else {
      pack_aligned(requests, empty, empty);
    }
  }

  void pack_at_join(BlockId id, BlockId from, std::vector<PlacementRequest>& requests) {
    const Block& block = function_.blocks[id];
    const std::size_t edge = block.edge_from(from);
    for (const Phi& phi : block.phis) {
      if (!is_ours(phi.result)) continue;
      const Value operand = phi.operands[edge];
      requests.push_back({phi.result, function_.width(phi.result),
                          operand == no_value ? hint_of(phi.result) : register_in(exits_[from], operand)});
    }
    // A value that must move above a callee's registers should move before the loop, not inside it.
    const bool is_header = block.predecessors.back() >= id;
    pack_into_allocatable(requests, [&](const PlacementRequest&) { return is_header; });

    if (is_header) carried_ = UsedRegisters(size_.limit);
    for (const PlacementRequest& request : requests) {
      if (is_header || !hint_of(request.value)) web_of(request.value).hint = request.reg;
      if (is_header) carried_.take(*request.reg, request.width);
    }
    for (const Phi& phi : block.phis) {
      for (const Value operand : phi.operands) {
        if (operand != no_value && is_ours(operand) && !hint_of(operand)) web_of(operand).hint = hint_of(phi.result);
      }
    }
  }

  // Leaves in `ahead_` the values that are live before the first operation.
  std::vector<Lifetimes> lifetimes_in(BlockId id, const std::vector<Op>& ops) {
    std::vector<Lifetimes> lifetimes(ops.size());
    for (const Value value : liveness_.out[id]) values_[value].last_read = Lifetimes::past_the_block;
    ahead_.assign(liveness_.out[id]);
    for (auto i = static_cast<std::uint32_t>(ops.size()); i-- > 0;) {
      const auto last_read = [&](const ValueRef& ref) {
        if (!ahead_.contains(ref.value)) values_[ref.value].last_read = i;
        return values_[ref.value].last_read;
      };
      std::ranges::transform(ops[i].defs, std::back_inserter(lifetimes[i].defs), last_read);
      std::ranges::transform(ops[i].uses, std::back_inserter(lifetimes[i].uses), last_read);
      ahead_.step_back(ops[i]);
    }
    return lifetimes;
  }

  void note_claims(const Op& op, std::uint32_t index) {
    for (const ValueRef& def : op.defs) {
      if (!is_ours(def.value) || !hint_of(def.value)) continue;
      for (std::uint32_t word = 0; word < function_.width(def.value); ++word) {
        claims_[*hint_of(def.value) + word].push_back(index);
      }
    }
  }

  void copy_to_join(BlockId id) {
    const BlockId to = function_.blocks[id].successors[0];
    const Block& join = function_.blocks[to];
    std::vector<Move> moves;
    for (const Value value : liveness_.in[to]) {
      if (is_ours(value)) moves.push_back({value, register_in(exits_[id], value), register_in(entries_[to], value)});
    }
    const std::size_t edge = join.phis.empty() ? 0 : join.edge_from(id);
    for (const Phi& phi : join.phis) {
      const Value operand = phi.operands[edge];
      if (operand == no_value || !is_ours(operand)) continue;
      moves.push_back({operand, register_in(exits_[id], operand), register_in(entries_[to], phi.result)});
    }
    use_allocatable(join.allocatable);
    append_parallel_copy(function_, std::move(moves), size_, function_.blocks[id].ops);
  }

  // Operations.

  // Moves values out of the registers that the next allocatable set excludes, if possible to where they can stay.
  void change_allocatable(AllocatableSetId allocatable, std::vector<Op>& out) {
    const FileSize before = size_;
    use_allocatable(allocatable);
    const UsedRegisters empty = only_reserved();
    std::vector<PlacementRequest> requests;
    for (const ValueRef& live : register_map()) requests.push_back({live.value, function_.width(live.value), live.reg});
    pack_into_allocatable(requests,
                          [&](const PlacementRequest& request) { return !empty.is_free(*request.reg, request.width); });

    std::vector<Move> moves;
    vacate_all();
    for (const PlacementRequest& request : requests) {
      moves.push_back({request.value, values_[request.value].reg, *request.reg});
      occupy(request.value, *request.reg);
    }
    append_parallel_copy(function_, std::move(moves), before, out);
  }

  void assign_op(Op& op, const Lifetimes& lifetimes, std::vector<Op>& out) {
    for (ValueRef& use : op.uses) {
      if (is_ours(use.value)) use.reg = values_[use.value].reg;
    }
    for (std::size_t i = 0; i < op.uses.size(); ++i) {
      if (lifetimes.uses[i] == now_) vacate(op.uses[i].value);
    }
    if (!place_results(op, lifetimes)) rearrange(op, out);
    for (std::size_t i = 0; i < op.defs.size(); ++i) {
      const ValueRef& def = op.defs[i];
      if (!is_ours(def.value) || lifetimes.defs[i] == now_) continue;
      occupy(def.value, def.reg);
      if (!hint_of(def.value)) web_of(def.value).hint = def.reg;
    }
  }

  // Assigns the results without moving any other value. Returns false if that is impossible.
  bool place_results(Op& op, const Lifetimes& lifetimes) {
    if (taken_.taken_in(0, std::min(op.clobbered(file_), size_.limit)) > 0) return false;
    UsedRegisters after = taken_;
    for (ValueRef& def : op.defs) {
      if (!is_ours(def.value) || !def.tied) continue;
      def.reg = op.use_named(def.name).reg;
      after.take(def.reg, function_.width(def.value));
    }
    for (const std::uint32_t width : {4, 2, 1}) {
      for (std::size_t i = 0; i < op.defs.size(); ++i) {
        ValueRef& def = op.defs[i];
        if (!is_ours(def.value) || def.tied || function_.width(def.value) != width) continue;
        const bool takes_over = op.kind == Op::Kind::copy && after.is_free(op.uses[0].reg, width);
        const std::optional<RegisterNumber> reg =
            takes_over ? op.uses[0].reg : choose(def.value, lifetimes.defs[i], after);
        if (!reg) return false;
        def.reg = *reg;
        after.take(*reg, width);
      }
    }
    return true;
  }

  // Whether this register is the hint of another value that is defined before `until`.
  bool is_claimed(RegisterNumber word, std::uint32_t until) {
    std::vector<std::uint32_t>& claims = claims_[word];
    while (!claims.empty() && claims.back() <= now_) claims.pop_back();
    return (!claims.empty() && claims.back() < until) ||
           (until == Lifetimes::past_the_block && !carried_.is_free(word, 1));
  }

  std::optional<RegisterNumber> choose(Value value, std::uint32_t last_read, const UsedRegisters& taken) {
    const std::uint32_t width = function_.width(value);
    const std::optional<RegisterNumber> hint = hint_of(value);
    const auto drawbacks = [&](RegisterNumber reg) {
      const bool splits_a_pair = file_ == File::general && width == 1 && taken.taken_in(reg & ~1U, 2) == 0;
      const bool is_claimed_soon = is_claimed(reg, last_read) || is_claimed(reg + width - 1, last_read);
      return std::tuple(reg < web_of(value).floor, reg != hint, is_claimed_soon, splits_a_pair);
    };
    std::optional<RegisterNumber> best;
    decltype(drawbacks(0)) fewest;
    for (RegisterNumber reg = 0; reg < size_.limit; reg += width) {
      if (!taken.is_free(reg, width)) continue;
      const auto found = drawbacks(reg);
      if (!best || found < fewest) std::tie(best, fewest) = std::pair(reg, found);
    }
    return best;
  }

  // Moves values just before an operation, so that its results and its callee's registers fit.
  void rearrange(Op& op, std::vector<Op>& out) {
    RegisterMap through = register_map();
    const Op::ValueRefs sources = op.uses;
    if (!pack_around(op, through)) pack_operation(function_, file_, only_reserved(), op, through);

    std::vector<Move> moves;
    for (const ValueRef& kept : through) moves.push_back({kept.value, values_[kept.value].reg, kept.reg});
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const Value value = sources[i].value;
      if (is_ours(value) && std::ranges::count(moves, value, &Move::value) == 0) {
        moves.push_back({value, sources[i].reg, op.uses[i].reg});
      }
    }
    append_parallel_copy(function_, std::move(moves), size_, out);
    vacate_all();
    for (const ValueRef& kept : through) occupy(kept.value, kept.reg);
  }

  // Packs the values that are live after the operation, then packs its dying sources around those that were live before
  // it.
  bool pack_around(Op& op, RegisterMap& through) {
    UsedRegisters busy = taken_;
    std::vector<PlacementRequest> staying;
    std::vector<PlacementRequest> dying;
    for (const ValueRef& kept : through)
      staying.push_back({kept.value, function_.width(kept.value), kept.reg, op.clobbered(file_)});
    for (const ValueRef& use : op.uses) {
      if (!is_ours(use.value) || live_.contains(use.value) ||
          std::ranges::count(dying, use.value, &PlacementRequest::value) > 0)
        continue;
      (use.tied ? staying : dying).push_back({use.value, function_.width(use.value), use.reg});
      busy.take(use.reg, function_.width(use.value));
    }
    const std::size_t already_there = staying.size();
    for (const ValueRef& def : op.defs) {
      if (is_ours(def.value) && !def.tied) staying.push_back({def.value, function_.width(def.value)});
    }
    UsedRegisters before = only_reserved();
    if (!pack_aligned(staying, before, busy)) return false;
    for (std::size_t i = 0; i < already_there; ++i) before.take(*staying[i].reg, staying[i].width);
    if (!pack_aligned(dying, before, busy)) return false;

    staying.insert(staying.end(), dying.begin(), dying.end());
    const auto adopt = [&](ValueRef& ref, Value as) {
      if (is_ours(as)) ref.reg = *std::ranges::find(staying, as, &PlacementRequest::value)->reg;
    };
    for (ValueRef& kept : through) adopt(kept, kept.value);
    for (ValueRef& use : op.uses) adopt(use, use.value);
    for (ValueRef& def : op.defs) adopt(def, def.tied ? op.use_named(def.name).value : def.value);
    return true;
  }

  ir::Function& function_;
  const Webs& webs_;
  File file_;
  FileSize size_;
  Liveness liveness_;
  std::vector<ValueState> values_;
  std::vector<RegisterMap> entries_;  // of joins
  std::vector<RegisterMap> exits_;

  // The state of the current block.
  std::uint32_t now_ = 0;
  ValueSet live_;
  ValueSet ahead_;  // for walking backward
  UsedRegisters taken_;
  UsedRegisters carried_;  // by the values live at the last loop header
  std::vector<std::vector<std::uint32_t>>
      claims_;  // by register, the operations whose results are hinted to it, last first
};

}  // namespace

void assign_registers(ir::Function& function, const Webs& webs, File file, FileSize size) {
  Assigner(function, webs, file, size).run();
}

}  // namespace ptxemu::allocator
