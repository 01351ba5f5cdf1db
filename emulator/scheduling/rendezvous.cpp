#include "emulator/scheduling/rendezvous.h"

#include <fmt/core.h>

#include "emulator/machine/observation.h"

namespace ptxemu::emulator {
namespace {

void copy_all(RegisterFile& registers, std::uint32_t warp, const Slots& to, const Slots& from, LaneMask mask) {
  for (std::size_t i = 0; i < to.size(); ++i) registers.copy(warp, to[i], from[i], mask);
}

bool same_kind(const exits::Collective& a, const exits::Collective& b) {
  const Primitive primitive = a.op.semantics.primitive;
  return primitive == b.op.semantics.primitive && a.op.sources.size() == b.op.sources.size() &&
         (primitive == Primitive::warp_barrier || a.op.instruction->mnemonic == b.op.instruction->mnemonic);
}

}  // namespace

bool Rendezvous::has_all_members(const exits::Collective& exit, std::uint32_t warp, LaneMask here) const {
  const LaneMask elsewhere = live_[warp] & ~here;
  if (elsewhere == 0) return true;
  const Row& members = state_.registers.source(exit.members)[warp];
  LaneMask wanted = 0;
  for (const std::uint32_t lane : SetBits(here)) wanted |= members[lane];
  return (wanted & elsewhere) == 0;
}

void Rendezvous::arrive(Path& path, const exits::Collective& exit) {
  LaneSet early;
  for (const std::uint32_t warp : path.lanes.warps()) {
    const LaneMask here = path.lanes[warp];
    if (has_all_members(exit, warp, here)) continue;
    copy_all(state_.registers, warp, exit.staged_op.sources, exit.op.sources, here);
    state_.registers.copy(warp, exit.staged_members, exit.members, here);
    early.add(warp, here);
    path.lanes.remove(warp, here);
  }
  if (!path.lanes.empty()) {
    if (state_.observation) state_.observation->collective(path.lanes, exit.members);
    exit.op.handler(exit.op, state_, path.lanes);
  }
  if (early.empty()) return;
  paths_.park(path.position, early);
  complete_collectives(early);
}

void Rendezvous::complete_collectives(const LaneSet& changed) {
  for (const std::uint32_t warp : changed.warps()) {
    while (complete_one_collective(warp)) {
    }
  }
}

// The parked lanes, this one included, that are at the same kind of instruction with the same member mask.
LaneMask Rendezvous::partners_of(ThreadId thread, const exits::Collective& exit) const {
  LaneMask alike = 0;
  for (const Path& path : paths_.parked()) {
    const auto* other = std::get_if<exits::Collective>(&paths_.exit_of(path));
    if (other != nullptr && same_kind(exit, *other)) alike |= path.lanes[thread.warp];
  }
  const Row& members = state_.registers.row(thread.warp, exit.staged_members);
  return alike & lanes_holding(members, members[thread.lane]);
}

LaneMask Rendezvous::missing_for(ThreadId thread, const exits::Collective& exit) const {
  const LaneMask members = state_.registers.row(thread.warp, exit.staged_members)[thread.lane];
  return members & live_[thread.warp] & ~partners_of(thread, exit);
}

bool Rendezvous::complete_one_collective(std::uint32_t warp) {
  for (const Path& path : paths_.parked()) {
    const auto* exit = std::get_if<exits::Collective>(&paths_.exit_of(path));
    for (LaneMask left = exit == nullptr ? 0 : path.lanes[warp]; left != 0;) {
      const ThreadId first{warp, *SetBits(left)};
      const LaneMask partners = partners_of(first, *exit);
      if (missing_for(first, *exit) == 0) {
        complete(*exit, warp, partners);
        return true;
      }
      left &= ~partners;
    }
  }
  return false;
}

void Rendezvous::complete(const exits::Collective& exit, std::uint32_t warp, LaneMask members) {
  LaneSet lanes;
  lanes.add(warp, members);
  if (state_.observation) state_.observation->collective(lanes, exit.staged_members);
  exit.staged_op.handler(exit.staged_op, state_, lanes);
  for (const Path& path : paths_.parked()) {
    if ((path.lanes[warp] & members) == 0) continue;
    const auto& own = std::get<exits::Collective>(paths_.exit_of(path));
    copy_all(state_.registers, warp, own.op.results, own.staged_op.results, path.lanes[warp] & members);
  }
  paths_.wake(lanes);
}

std::string Rendezvous::awaited_by(ThreadId thread, const exits::Collective& exit) const {
  return fmt::format("lanes {:#010x} of the warp to reach a {}", missing_for(thread, exit),
                     exit.op.instruction->mnemonic.text());
}

}  // namespace ptxemu::emulator
