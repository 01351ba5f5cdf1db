// Candidate orders for a block's operations. No one heuristic suits all code, so the caller tries them all.
#include "allocator/ssa/orders.h"

#include <ranges>
#include <unordered_map>

namespace ptxemu::allocator {
namespace {

using Node = Dependences::Node;

// Runs an operation when something needs it, or as soon as it frees enough registers.
class OnDemand {
 public:
  struct Heuristic {
    int eager_growth = 0;       // a ready operation runs at once if it adds no more registers than this
    bool keeps_pace = false;    // an operation that adds no registers runs no later than it did
    bool latest_first = false;  // the order in which an operation's inputs run
  };

  OnDemand(const Dependences& graph, Heuristic heuristic)
      : graph_(graph), heuristic_(heuristic), done_(graph.nodes.size()) {
    for (const Node& node : graph.nodes) waiting_for_.push_back(node.after.size());
    for (const Dependences::Datum& datum : graph.data) unread_.push_back(datum.readers.size());
  }

  OpOrder run() && {
    const auto count = static_cast<std::uint32_t>(graph_.nodes.size());
    // The last operation may be a branch, which depends on all the others.
    for (std::uint32_t id = 0; id + 1 < count; ++id) {
      const Node& node = graph_.nodes[id];
      if (!node.movable || (heuristic_.keeps_pace && !node.recomputable && growth(node) <= 0)) demand(id);
    }
    for (std::uint32_t id = 0; id < count; ++id) {
      const Node& node = graph_.nodes[id];
      if (std::ranges::all_of(node.defs, [&](std::uint32_t def) { return graph_.data[def].readers.empty(); }))
        demand(id);
    }
    for (std::uint32_t id = 0; id < count; ++id) demand(id);
    return std::move(order_);
  }

 private:
  int growth(const Node& node) const {
    int growth = 0;
    for (const std::uint32_t def : node.defs) growth += graph_.data[def].weight;
    for (const std::uint32_t use : node.uses) {
      if (unread_[use] == 1 && !graph_.data[use].live_out) growth -= graph_.data[use].weight;
    }
    return growth;
  }

  void demand(std::uint32_t root) {
    std::vector<std::uint32_t> stack = {root};
    while (!stack.empty()) {
      const std::uint32_t id = stack.back();
      if (done_[id] || waiting_for_[id] == 0) {
        stack.pop_back();
        run_with_followers(id);
        continue;
      }
      Dependences::Indexes inputs = graph_.nodes[id].after;
      // Recomputable inputs go last, right before their use.
      std::ranges::sort(inputs, {}, [&](std::uint32_t input) {
        return std::pair(!graph_.nodes[input].recomputable, heuristic_.latest_first ? input : ~input);
      });
      stack.insert(stack.end(), inputs.begin(), inputs.end());
    }
  }

  bool is_eager(std::uint32_t id) const {
    const Node& node = graph_.nodes[id];
    if (done_[id] || node.recomputable || id + 1 == done_.size() || growth(node) > heuristic_.eager_growth)
      return false;
    return waiting_for_[id] <= 3 && std::ranges::all_of(node.after, [&](std::uint32_t input) {
             return done_[input] || graph_.nodes[input].recomputable;
           });
  }

  void run_with_followers(std::uint32_t first) {
    std::vector<std::uint32_t> followers;
    place(first, followers);
    while (!followers.empty()) {
      const std::uint32_t id = followers.back();
      followers.pop_back();
      if (is_eager(id)) place(id, followers);
    }
  }

  // Any input that has not run yet is recomputable, so the recursion is shallow.
  void place(std::uint32_t id, std::vector<std::uint32_t>& followers) {
    if (done_[id]) return;
    const Node& node = graph_.nodes[id];
    for (const std::uint32_t input : node.after) place(input, followers);
    done_[id] = true;
    order_.push_back(id);
    for (const std::uint32_t use : node.uses) {
      const Dependences::Indexes& readers = graph_.data[use].readers;
      if (--unread_[use] == 1) followers.insert(followers.end(), readers.begin(), readers.end());
    }
    for (const std::uint32_t next : std::views::reverse(node.before)) {
      --waiting_for_[next];
      followers.push_back(next);
    }
  }

  const Dependences& graph_;
  Heuristic heuristic_;
  std::vector<bool> done_;
  std::vector<std::size_t> waiting_for_;
  std::vector<std::size_t> unread_;
  OpOrder order_;
};

// Schedules bottom-up, always choosing the operation that makes the fewest registers live above it. Ties go to the one
// that became ready last if `depth_first`, and otherwise to the one that came last in the block.
OpOrder greedy_backward(const Dependences& graph, bool depth_first) {
  constexpr std::ptrdiff_t most_considered = 128;
  std::vector<bool> live;
  for (const Dependences::Datum& datum : graph.data) live.push_back(datum.live_out);
  std::vector<std::size_t> followers;
  OpOrder ready;
  for (const Node& node : graph.nodes) {
    if (node.before.empty()) ready.push_back(followers.size());
    followers.push_back(node.before.size());
  }
  const auto rank = [&](std::uint32_t id) {
    int growth = 0;
    for (const std::uint32_t use : graph.nodes[id].uses) growth += live[use] ? 0 : graph.data[use].weight;
    for (const std::uint32_t def : graph.nodes[id].defs) growth -= live[def] ? graph.data[def].weight : 0;
    return std::tuple(!graph.nodes[id].recomputable, depth_first ? growth : std::max(growth, 0), depth_first ? 0 : ~id);
  };
  OpOrder order;
  while (!ready.empty()) {
    const auto choice = std::ranges::min_element(
        ready.rbegin(), ready.rbegin() + std::min(std::ssize(ready), most_considered), {}, rank);
    const Node& node = graph.nodes[order.emplace_back(*choice)];
    ready.erase(std::next(choice).base());
    for (const std::uint32_t use : node.uses) live[use] = true;
    for (const std::uint32_t input : node.after) {
      if (--followers[input] == 0) ready.push_back(input);
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace

void Dependences::order(std::uint32_t first, std::uint32_t second) {
  if (!nodes[first].before.empty() && nodes[first].before.back() == second) return;
  nodes[first].before.push_back(second);
  nodes[second].after.push_back(first);
}

Dependences::Dependences(const ir::Function& function, const Rematerialization& remat, const Block& block,
                         const std::vector<Value>& live_out, const std::vector<PhiUpdate>& updates)
    : nodes(block.ops.size()) {
  struct Known {
    std::uint32_t datum = 0;
    std::optional<std::uint32_t> writer;
  };
  std::unordered_map<Value, Known> known;
  const auto look_up = [&](Value value) -> Known& {
    const auto [entry, is_new] = known.try_emplace(value, Known{static_cast<std::uint32_t>(data.size())});
    if (is_new) {
      Datum& datum = data.emplace_back();
      // A predicate that does not fit costs a few instructions, and a register that does not costs memory traffic.
      datum.weight = function.file(value) == File::predicate ? 1 : 4 * static_cast<int>(function.width(value));
      if (remat.length_from_nothing(value)) datum.weight = 0;
      datum.live_out = std::ranges::binary_search(live_out, value);
    }
    return entry->second;
  };

  std::optional<std::uint32_t> last_fixed;
  for (std::uint32_t id = 0; id < nodes.size(); ++id) {
    const Op& op = block.ops[id];
    Node& node = nodes[id];
    node.movable = op.movable;
    node.recomputable = op.defs.size() == 1 && remat.length_from_nothing(op.defs[0].value);
    for (const ValueRef& use : op.uses) {
      const Known source = look_up(use.value);
      if (std::ranges::count(node.uses, source.datum) > 0) continue;
      node.uses.push_back(source.datum);
      data[source.datum].readers.push_back(id);
      if (source.writer) order(*source.writer, id);
    }
    for (const ValueRef& def : op.defs) {
      Known& result = look_up(def.value);
      result.writer = id;
      node.defs.push_back(result.datum);
    }
    if (!op.movable && last_fixed) order(*last_fixed, id);
    if (!op.movable) last_fixed = id;
  }
  for (const auto& [old_value, new_value] : updates) {
    const auto old_one = known.find(old_value);
    const std::uint32_t writer = *known.at(new_value).writer;
    if (old_one == known.end() || nodes[writer].recomputable) continue;
    for (const std::uint32_t reader : data[old_one->second.datum].readers) {
      if (reader < writer) order(reader, writer);
    }
  }
  if (!function.ends_in_branch(block)) return;
  for (std::uint32_t id = 0; id + 1 < nodes.size(); ++id) {
    if (nodes[id].before.empty()) order(id, nodes.size() - 1);
  }
}

std::vector<OpOrder> candidate_orders(const Dependences& graph) {
  std::vector<OpOrder> orders = {greedy_backward(graph, true), greedy_backward(graph, false)};
  for (const int eager_growth : {-1, 0}) {
    for (const bool keeps_pace : {true, false}) {
      for (const bool latest_first : {false, true}) {
        orders.push_back(OnDemand(graph, {eager_growth, keeps_pace, latest_first}).run());
      }
    }
  }
  return orders;
}

}  // namespace ptxemu::allocator
