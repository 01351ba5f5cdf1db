#include "sanitizer/races/clock.h"

#include <algorithm>
#include <utility>

#include "emulator/machine/lanes.h"

namespace ptxemu::sanitizer {

using Link = boost::intrusive_ptr<ClockNode>;

// A radix tree node. Each of its 32 entries covers the agents that are equal above the low `shift` bits. An entry's
// child can only raise the times of some of those agents.
struct ClockNode {
  std::uint32_t references = 0;
  std::uint32_t shift = 0;
  Time latest = 0;  // the maximum of all times in this subtree
  emulator::Lanes<Time> times{};
  emulator::Lanes<Link> children;

  std::uint32_t entry_of(Agent agent) const { return agent >> shift & 31; }
  bool spans(Agent agent) const { return agent >> shift < 32; }
};

void intrusive_ptr_add_ref(ClockNode* node) { ++node->references; }

void intrusive_ptr_release(ClockNode* node) {
  if (--node->references == 0) delete node;
}

namespace {

constexpr std::uint32_t bits_per_level = 5;

Link under_new_root(Link node) {
  Link root(new ClockNode{.shift = node->shift + bits_per_level, .latest = node->latest});
  if (node->latest != 0) root->children[0] = std::move(node);
  return root;
}

Link copy_of(const ClockNode& node) {
  auto* copy = new ClockNode(node);
  copy->references = 0;
  return copy;
}

// Returns one of the inputs if it equals the join, preferably `b`, so that clocks share more and more subtrees.
Link joined(const Link& a, const Link& b) {
  if (!a || a == b) return b;
  if (!b) return a;
  ClockNode both{.shift = a->shift, .latest = std::max(a->latest, b->latest)};
  for (std::uint32_t i = 0; i < 32; ++i) both.times[i] = std::max(a->times[i], b->times[i]);
  for (std::uint32_t i = 0; i < 32 && both.shift != 0; ++i) {
    const auto adds = [&](const Link& child) { return child && child->latest > both.times[i]; };
    if (adds(a->children[i])) {
      both.children[i] = adds(b->children[i]) ? joined(a->children[i], b->children[i]) : a->children[i];
    } else if (adds(b->children[i])) {
      both.children[i] = b->children[i];
    }
  }
  if (both.times == b->times && both.children == b->children) return b;
  if (both.times == a->times && both.children == a->children) return a;
  return new ClockNode(std::move(both));
}

}  // namespace

Time Clock::of(Agent agent, AgentGroup group) const {
  if (!root_ || !root_->spans(agent)) return 0;
  Time time = 0;
  for (const ClockNode* node = root_.get(); node != nullptr && node->shift >= static_cast<std::uint32_t>(group);) {
    time = std::max(time, node->times[node->entry_of(agent)]);
    node = node->children[node->entry_of(agent)].get();
  }
  return time;
}

void Clock::raise(Agent agent, AgentGroup group, Time time) {
  if (of(agent, group) >= time) return;
  if (!root_) root_ = new ClockNode{.shift = static_cast<std::uint32_t>(AgentGroup::block)};
  while (!root_->spans(agent)) root_ = under_new_root(std::move(root_));
  for (Link* link = &root_;;) {
    if ((*link)->references > 1) *link = copy_of(**link);
    ClockNode& node = **link;
    node.latest = std::max(node.latest, time);
    link = &node.children[node.entry_of(agent)];
    if (node.shift == static_cast<std::uint32_t>(group)) {
      node.times[node.entry_of(agent)] = time;
      if (*link && (*link)->latest <= time) link->reset();
      return;
    }
    if (!*link) *link = new ClockNode{.shift = node.shift - bits_per_level};
  }
}

void Clock::join(const Clock& other) {
  Link theirs = other.root_;
  while (root_ && theirs && root_->shift != theirs->shift) {
    Link& lower = root_->shift < theirs->shift ? root_ : theirs;
    lower = under_new_root(std::move(lower));
  }
  root_ = joined(root_, theirs);
}

}  // namespace ptxemu::sanitizer
