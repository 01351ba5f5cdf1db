#include "sanitizer/core/footprint.h"

namespace ptxemu::sanitizer {
namespace {

// Returns how many runs there are, or 0 if an address is misaligned.
std::size_t join_lanes(const emulator::AccessEvent& event, LaneRun* runs) {
  const std::uint32_t size = event.size;
  // `same` has the lanes that access the same bytes as the previous lane, and `following` those that access the next
  // bytes in the same line.
  emulator::LaneMask same = 0;
  emulator::LaneMask following = 0;
  emulator::LaneMask misaligned = 0;
  emulator::Lanes<std::uint64_t> below{};
  std::copy_n(event.addresses.begin(), isa::warp_size - 1, below.begin() + 1);
  for (std::uint32_t lane = 0; lane < isa::warp_size; ++lane) {
    const std::uint64_t distance = event.addresses[lane] - below[lane];
    const auto low = static_cast<std::uint32_t>(event.addresses[lane]);
    const auto far = static_cast<std::uint32_t>(distance >> 32);
    const auto near = static_cast<std::uint32_t>(distance);
    same |= emulator::lane_bit[lane] & ((far | near) == 0 ? ~0U : 0U);
    following |= emulator::lane_bit[lane] & ((far | (near ^ size)) == 0 ? ~0U : 0U) & (low % line_size != 0 ? ~0U : 0U);
    misaligned |= emulator::lane_bit[lane] & ((low & (size - 1)) != 0 ? ~0U : 0U);
  }
  if ((misaligned & event.mask) != 0) return 0;

  same &= event.mask;
  following &= event.mask;
  std::size_t count = 0;
  for (emulator::LaneMask rest = event.mask; rest != 0; rest &= ~runs[count++].mask()) {
    const std::uint32_t first = std::countr_zero(rest);
    const std::uint32_t alike = std::countr_one(same >> first >> 1);
    const std::uint32_t further = std::countr_one(following >> first >> 1);
    const std::uint64_t address = event.addresses[first];
    runs[count] = {.line = address / line_size,
                   .bytes = bit_range(address % line_size, size * (1 + further)),
                   .first_lane = first,
                   .lanes = 1 + alike + further,
                   .step = further != 0 ? size : 0};
  }
  return count;
}

}  // namespace

Footprint::Footprint(emulator::HostTarget host) : join_lanes_(compiled_for<&join_lanes>(host)), runs_(isa::warp_size) {}

std::span<const LaneRun> Footprint::runs_of(const emulator::AccessEvent& event) {
  std::size_t count = 0;
  if ((event.mask & (event.mask - 1)) != 0 && (event.size & (event.size - 1)) == 0 && event.size - 1 < line_size) {
    count = join_lanes_(event, runs_.data());
    if (count != 0) return {runs_.data(), count};
  }
  for (const std::uint32_t lane : emulator::SetBits(event.mask)) {
    for_each_line(event.addresses[lane], event.size, [&](std::uint64_t line, ByteMask bytes) {
      if (count == runs_.size()) runs_.emplace_back();
      runs_[count++] = {line, bytes, lane};
    });
  }
  return {runs_.data(), count};
}

}  // namespace ptxemu::sanitizer
