#include "sanitizer/collective_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <variant>

namespace ptxemu::sanitizer {

namespace exits = emulator::exits;

void CollectiveRules::leave(const emulator::BlockEvent& event, const emulator::Segment& segment) {
  const auto* barrier = std::get_if<exits::Barrier>(&segment.exit);
  const bool is_aligned_collective =
      std::holds_alternative<exits::Collective>(segment.exit) && segment.instruction->effects.aligned;
  if (barrier == nullptr && !is_aligned_collective) return;
  const InstructionIndex site = segment.end_instruction - 1;
  std::vector<Arrival>& arrivals = arrivals_[event.block];
  if (const auto there = std::ranges::find(arrivals, site, &Arrival::site); there != arrivals.end()) {
    there->lanes |= event.lanes;
    return;
  }
  const bool whole = barrier != nullptr && barrier->kind != exits::Barrier::Kind::warpgroup &&
                     event.registers.read(event.lanes.first(), barrier->threads) == 0;
  arrivals.push_back({event.lanes, site, whole});
}

void CollectiveRules::check_members(const emulator::BlockEvent& event, std::uint32_t warp, const emulator::Row& members,
                                    InstructionIndex site) {
  const emulator::LaneMask lanes = event.lanes[warp];
  const auto report = [&](std::uint32_t lane, const std::string& fault) {
    const std::string_view name = instruction_at(site).mnemonic.text();
    reporter_.undefined(
        {site, event.block, emulator::ThreadId{warp, lane}.linear(), name}, "member mask",
        fmt::format("lane {} executes this {}, but its member mask {:#010x} {}", lane, name, members[lane], fault),
        "the mask must name just the lanes that execute the instruction together, and be the same in all of them");
  };
  for (emulator::LaneMask left = lanes; left != 0 && !reporter_.has_reported_undefined(site);) {
    const std::uint32_t first = *emulator::SetBits(left);
    const emulator::LaneMask named = members[first];
    const emulator::LaneMask holders = emulator::lanes_holding(members, named) & lanes;
    if ((holders & ~named) != 0) return report(*emulator::SetBits(holders & ~named), "leaves it out");
    if (const emulator::LaneMask others = named & lanes & ~holders; others != 0) {
      const std::uint32_t other = *emulator::SetBits(others);
      return report(first, fmt::format("names lane {}, whose mask is {:#010x}", other, members[other]));
    }
    left &= ~holders;
  }
}

void CollectiveRules::meet(const emulator::BlockEvent& event) {
  std::vector<Arrival>& arrivals = arrivals_[event.block];
  for (std::size_t later = 1; later < arrivals.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) check_together(event, arrivals[earlier], arrivals[later]);
  }
  for (Arrival& arrival : arrivals) arrival.lanes = arrival.lanes.without(event.lanes);
  std::erase_if(arrivals, [](const Arrival& arrival) { return arrival.lanes.empty(); });
}

void CollectiveRules::check_together(const emulator::BlockEvent& event, const Arrival& earlier, const Arrival& later) {
  if (!instruction_at(earlier.site).effects.aligned && !instruction_at(later.site).effects.aligned) return;
  const emulator::LaneSet theirs = earlier.lanes.where(event.lanes.masks(), true);
  const emulator::LaneSet ours = later.lanes.where(event.lanes.masks(), true);
  if (theirs.empty() || ours.empty()) return;
  const auto report = [&](emulator::ThreadId our, emulator::ThreadId their) {
    const auto act = [&](const Arrival& arrival, emulator::ThreadId thread) {
      return ThreadAction{arrival.site, event.block, thread.linear(), instruction_at(arrival.site).mnemonic.text()};
    };
    reporter_.met_apart(act(later, our), act(earlier, their),
                        "move it out of the branch; bar.sync (__syncthreads) is aligned, and barrier.sync is not");
  };
  if (earlier.is_for_whole_block && later.is_for_whole_block) return report(ours.first(), theirs.first());
  for (const std::uint32_t warp : ours.warps()) {
    if (theirs[warp] != 0)
      return report({warp, *emulator::SetBits(ours[warp])}, {warp, *emulator::SetBits(theirs[warp])});
  }
}

}  // namespace ptxemu::sanitizer
