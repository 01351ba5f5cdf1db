// The two metrics that look at every lane.
#include "traces/profile/lanes.h"

#include <algorithm>
#include <array>
#include <bit>

#include "emulator/machine/host_target.h"

namespace ptxemu::traces {
namespace {

using emulator::Octet;

constexpr std::size_t incompressible = 3;
constexpr std::uint32_t lanes_per_sector = 8;

std::size_t compression_of(const emulator::Row& row, emulator::LaneMask mask, std::uint32_t bits) {
  const std::uint32_t base = row[std::countr_zero(mask)] & bits;
  // Most data that does not compress shows it in any two lanes.
  const std::uint32_t last = row[std::bit_width(mask) - 1] & bits;
  if (last - base + 0x8000 > 0xffff) return incompressible;

  Octet spread{};
#pragma GCC unroll 4
  for (std::uint32_t i = 0; i < emulator::octets_per_row; ++i) {
    const Octet delta = (emulator::octets(row)[i] & bits) - base;
    // With its sign moved to the lowest bit, a delta needs as many bytes as an unsigned number does.
    const Octet folded = (delta << 1) ^ -(delta >> 31);
    const Octet lanes = emulator::octets(emulator::lane_bit)[i];
    spread |= folded & reinterpret_cast<Octet>((lanes & mask) == lanes);
  }
  const auto pairs = std::bit_cast<std::array<std::uint64_t, 4>>(spread);
  const std::uint64_t pair = pairs[0] | pairs[1] | pairs[2] | pairs[3];
  const auto widest = static_cast<std::uint32_t>(pair | pair >> 32);
  return std::size_t{widest > 0} + std::size_t{widest > 0xff} + std::size_t{widest > 0xffff};
}

}  // namespace

CompressionTest compression_test() { return emulator::compiled_for<&compression_of>(emulator::best_host_target()); }

std::uint32_t local_sectors(const emulator::AccessEvent& access) {
  std::uint32_t places = 0;
  for (std::uint32_t first = 0; first < isa::warp_size; first += lanes_per_sector) {
    std::array<std::uint64_t, lanes_per_sector> words;
    auto* end = words.data();
    for (const std::uint32_t lane : emulator::SetBits(access.mask & 0xffU << first)) {
      const std::uint64_t word = access.addresses[lane] / 4;
      if (std::find(words.data(), end, word) == end) *end++ = word;
    }
    places += static_cast<std::uint32_t>(end - words.data());
  }
  // Accesses are aligned, so two of them cover the same words or none in common.
  return places * std::max(access.size / 4, 1U);
}

}  // namespace ptxemu::traces
