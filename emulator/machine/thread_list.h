// Flattens a lane set into a list of threads. One loop over the list mispredicts its exit once, whereas a loop per warp
// would do so for each warp.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "emulator/machine/lanes.h"

namespace ptxemu::emulator {

class ThreadList {
 public:
  // Returns the threads' linear indices in order. The list is valid until the next call, and is rebuilt only if the set
  // has changed.
  std::span<const std::uint16_t> of(const LaneSet& lanes) {
    if (!(lanes == listed_)) list(lanes);
    return {threads_.data(), count_};
  }

 private:
  using Eight [[gnu::vector_size(16)]] = std::uint16_t;

  // For each byte, the positions of its set bits.
  static constexpr auto positions = [] {
    std::array<std::array<std::uint16_t, 8>, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
      std::uint32_t found = 0;
      for (const std::uint32_t bit : SetBits(byte)) table[byte][found++] = static_cast<std::uint16_t>(bit);
    }
    return table;
  }();

  void list(const LaneSet& lanes) {
    listed_ = lanes;
    std::size_t count = 0;
    for (const std::uint32_t warp : lanes.warps()) {
      for (std::uint32_t first = 0; first < warp_size; first += 8) {
        const std::uint32_t byte = listed_[warp] >> first & 0xff;
        const Eight threads =
            std::bit_cast<Eight>(positions[byte]) + static_cast<std::uint16_t>(warp * warp_size + first);
        std::memcpy(&threads_[count], &threads, sizeof(threads));
        count += std::popcount(byte);
      }
    }
    count_ = count;
  }

  LaneSet listed_;
  std::size_t count_ = 0;
  std::array<std::uint16_t, max_warps_per_block * warp_size> threads_{};
};

}  // namespace ptxemu::emulator
