#include "emulator/scheduling/register_pool.h"

#include <fmt/core.h>

#include <span>
#include <utility>

#include "emulator/machine/garbage.h"

namespace ptxemu::emulator {

void RegisterPool::reset() {
  if (!std::exchange(touched_, false)) return;
  gained_ = {};
  free_ = 0;
}

void RegisterPool::request(const Path& path, const exits::RegisterCount& exit) {
  touched_ = true;
  spoil_registers(path.lanes, exit.count);
  paths_.park(path.position, path.lanes);
  while (grant_some()) {
  }
}

// How many registers the warp needs to reach `count`; negative if it has more. It is 0 if the count at entry is
// unknown, since ptxas then drops the instruction.
std::int32_t RegisterPool::shortfall(std::uint32_t warp, std::uint32_t count) const {
  const std::optional<std::uint32_t> entry = state_.context.registers_at_entry;
  return entry ? static_cast<std::int32_t>(count - *entry) - gained_[warp] : 0;
}

// Fills released registers with garbage, so that allocated code which still uses one gets a wrong result.
void RegisterPool::spoil_registers(const LaneSet& lanes, std::uint32_t first) {
  const Garbage garbage(state_.context.options.garbage_seed, Garbage::Stream::registers);
  for (std::uint32_t reg = first; reg < state_.context.program.physical_registers; ++reg) {
    Row junk;
    garbage.fill(std::span(&junk, 1), reg);
    for (const std::uint32_t warp : lanes.warps()) copy_lanes(state_.registers.row(warp, reg), junk, lanes[warp]);
  }
}

bool RegisterPool::grant_some() {
  LaneSet granted;
  for (const Path& path : paths_.parked()) {
    const auto* exit = std::get_if<exits::RegisterCount>(&paths_.exit_of(path));
    if (exit == nullptr) continue;
    for (const std::uint32_t warp : path.lanes.warps()) {
      const std::int32_t wanted = shortfall(warp, exit->count);
      if (wanted > free_) continue;
      free_ -= wanted;
      gained_[warp] += wanted;
      granted.add(warp, path.lanes[warp]);
    }
  }
  paths_.wake(granted);
  return !granted.empty();
}

std::string RegisterPool::awaited_by(ThreadId thread, const exits::RegisterCount& exit) const {
  return fmt::format("{} more registers a thread, which no other warp has given up (all started with {})",
                     shortfall(thread.warp, exit.count), state_.context.registers_at_entry.value_or(0));
}

}  // namespace ptxemu::emulator
