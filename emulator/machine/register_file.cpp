#include "emulator/machine/register_file.h"

namespace ptxemu::emulator {

std::uint64_t RegisterFile::read(ThreadId thread, Slot slot) {
  if (slot.is_predicate()) return predicate(thread.warp, slot) >> thread.lane & 1;
  const std::uint64_t high = slot.words > 1 ? row(thread.warp, slot, 1)[thread.lane] : 0;
  return high << 32 | row(thread.warp, slot)[thread.lane];
}

void RegisterFile::write(ThreadId thread, Slot slot, std::uint64_t value) {
  if (slot.is_predicate()) {
    set_predicate(thread.warp, slot, value != 0 ? all_lanes : 0, lane_bit[thread.lane]);
    return;
  }
  row(thread.warp, slot)[thread.lane] = static_cast<std::uint32_t>(value);
  if (slot.words > 1) row(thread.warp, slot, 1)[thread.lane] = static_cast<std::uint32_t>(value >> 32);
}

void RegisterFile::copy(std::uint32_t warp, Slot to, Slot from, LaneMask mask) {
  if (to.is_predicate()) set_predicate(warp, to, predicate(warp, from), mask);
  for (std::uint32_t word = 0; word < to.words; ++word) copy_lanes(row(warp, to, word), row(warp, from, word), mask);
}

}  // namespace ptxemu::emulator
