#include "sanitizer/races/strong_order.h"

#include <ranges>
#include <utility>

namespace ptxemu::sanitizer {
namespace {

bool writes(AccessRole role) { return role >= AccessRole::flag; }

// Whether two accesses to one place need an order, whichever comes first.
bool need_order(AccessRole a, AccessRole b) {
  if (b < a) std::swap(a, b);
  switch (a) {
    case AccessRole::test: return b == AccessRole::overwrite;
    case AccessRole::read: return writes(b);
    case AccessRole::flag:
    case AccessRole::overwrite: return b == AccessRole::update;
    case AccessRole::update: return b == AccessRole::exchange;
    default: return false;
  }
}

}  // namespace

void StrongOrder::start_block(std::uint64_t block) {
  clear(shared_[block].updates);
  clear(shared_[block].others);
}

void StrongOrder::access(const Probe& probe, std::uint64_t owner, const Forgetting& forgetting) {
  AccessRecord record = probe.record;
  const AccessRole role = roles_[record.site];
  const bool is_plain_load = !probe.writes && !record.is_strong();
  if (record.shape.asynchronous || (role < AccessRole::test && !is_plain_load)) return;
  Accesses& accesses = probe.space == isa::Space::shared ? shared_[owner] : global_;
  // The race detector takes a plain load that follows the last atomic to follow them all, but the order of updates is
  // chance.
  const History* const updates = role != AccessRole::update ? find_history(accesses.updates, probe.line) : nullptr;
  if (updates != nullptr) check(probe, is_plain_load ? AccessRole::read : role, updates->writes, true);
  if (is_plain_load) return;
  if (const History* const others = find_history(accesses.others, probe.line)) {
    check(probe, role, others->writes, true);
    if (writes(role)) check(probe, role, others->reads, false);
  }

  // Only an atomic whose result is used tells its thread which writes came before it.
  record.shape.atomic = role > AccessRole::update;
  History& history = history_of(role == AccessRole::update ? accesses.updates : accesses.others, probe.line);
  writes(role) ? history.add_write(record, forgetting) : history.add_read(record, forgetting);
}

void StrongOrder::forget(std::uint64_t line, ByteMask bytes) {
  for (Histories* histories : {&global_.updates, &global_.others}) {
    if (History* const history = find_history(*histories, line)) history->forget(bytes);
  }
}

void StrongOrder::check(const Probe& probe, AccessRole role, const History::AccessRecords& records, bool wrote) {
  const AccessRecord& later = probe.record;
  ByteMask open = later.bytes;
  for (const AccessRecord& earlier : std::views::reverse(records)) {
    const ByteMask bytes = earlier.bytes & open;
    if (earlier.shape.atomic) open &= ~bytes;
    if (bytes == 0 || !need_order(role, roles_[earlier.site]) || is_plainly_ordered(earlier, probe) ||
        reporter_.has_reported(earlier.site, later.site)) {
      continue;
    }
    const auto clash = find_clash(earlier, later, bytes, [&](const Clash& each) {
      return !probe.order.orders(earlier.block, each.earlier, earlier.time, each.later);
    });
    if (!clash) continue;
    const auto action = [&](const AccessRecord& record, bool stores) {
      return roles_[record.site] >= AccessRole::update ? "atomic access" : action_of(record, stores);
    };
    reporter_.conflict(Conflict::strong, {later.site, later.block, clash->later, action(later, probe.writes)},
                       {earlier.site, earlier.block, clash->earlier, action(earlier, wrote)}, probe.space,
                       probe.line * line_size + clash->byte,
                       "volatile and relaxed accesses order nothing: is a fence, a barrier or a __syncwarp missing, or "
                       "was one atomic split in two?");
  }
}

}  // namespace ptxemu::sanitizer
