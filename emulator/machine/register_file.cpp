#include "emulator/machine/register_file.h"

#include <algorithm>

namespace ptxemu::emulator {
namespace {

std::uint32_t warps_of(isa::Dim3 block) {
  return static_cast<std::uint32_t>(block.count() + warp_size - 1) / warp_size;
}

void spread(std::span<Row> rows, Affine<std::uint32_t> value, const Coordinates& coordinates) {
  if (value.is_uniform()) {
    for (Row& row : rows) fill_row(row, value.base);
    return;
  }
  const Row* const x = coordinates.x.data();
  const Row* const y = coordinates.y.data();
  for (std::size_t warp = 0; warp < rows.size(); ++warp) {
    Row* __restrict const row = &rows[warp];
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      (*row)[lane] = value.base + value.per_x * x[warp][lane] + value.per_y * y[warp][lane];
    }
  }
}

}  // namespace

Coordinates::Coordinates(isa::Dim3 block)
    : last_x(block.x - 1), last_y(block.y - 1), x(warps_of(block)), y(warps_of(block)) {
  std::uint32_t next_x = 0;
  std::uint32_t next_y = 0;
  for (std::uint32_t thread = 0; thread < x.size() * warp_size; ++thread) {
    x[thread / warp_size][thread % warp_size] = next_x;
    y[thread / warp_size][thread % warp_size] = next_y;
    if (next_x++ != last_x) continue;
    next_x = 0;
    next_y = next_y == last_y ? 0 : next_y + 1;
  }
}

RegisterFile::RegisterFile(isa::Dim3 block, std::uint32_t registers, std::uint32_t block_rows, HostTarget host)
    : states_(registers + block_rows),
      count_(registers),
      warps_(warps_of(block)),
      all_warps_(all_lanes >> (max_warps_per_block - warps_)),
      coordinates_(block),
      registers_(std::size_t{warps_} * registers),
      shared_rows_(registers),
      block_rows_(block_rows),
      spread_(compiled_for<&spread>(host)) {
  for (std::uint32_t reg = 0; reg < registers; ++reg) overwrite({reg});
  for (std::uint32_t index = 0; index < block_rows; ++index)
    states_[registers + index].place(&block_rows_[index], false);
}

void RegisterFile::write_rows(RegisterState& state) {
  const auto reg = static_cast<std::size_t>(&state - states_.data());
  const bool per_warp = !state.tag.is_uniform();
  Row* const rows = per_warp ? rows_of(reg) : &shared_rows_[reg];
  state.place(rows, per_warp);
  state.flags &= ~RegisterState::unwritten;
  spread_({rows, per_warp ? warps_ : 1}, state.tag, coordinates_);
}

void RegisterFile::untag(Slot slot) {
  const RegisterState state = state_of(slot);
  const std::span rows(overwrite(slot), warps_);
  if ((state.flags & RegisterState::untagged) != 0) {
    std::ranges::fill(rows, state.values()[0]);
  } else if ((state.flags & (RegisterState::varying | RegisterState::unwritten)) != RegisterState::varying) {
    spread_(rows, state.tag, coordinates_);
  }
}

std::span<Row> RegisterFile::all_registers() {
  for (std::uint32_t reg = 0; reg < count_; ++reg) column({reg});
  return registers_;
}

std::uint64_t RegisterFile::read(ThreadId thread, Slot slot) {
  if (slot.is_predicate()) return predicate(thread.warp, slot) >> thread.lane & 1;
  const std::uint64_t high = slot.words > 1 ? source(slot, 1)[thread.warp][thread.lane] : 0;
  return high << 32 | source(slot)[thread.warp][thread.lane];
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
  for (std::uint32_t i = 0; i < to.words; ++i) {
    Row& target = row(warp, to, i);
    copy_lanes(target, source(from, i)[warp], mask);
  }
}

}  // namespace ptxemu::emulator
