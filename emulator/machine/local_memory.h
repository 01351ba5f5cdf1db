// The stacks of a block's threads. As on a GPU, a warp's stacks are interleaved by word, so each address is a row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "emulator/machine/garbage.h"
#include "emulator/machine/lanes.h"

namespace ptxemu::emulator {

inline constexpr std::uint64_t stack_limit = 512 << 10;

class LocalMemory {
 public:
  LocalMemory(std::uint32_t warps, Garbage garbage) : stacks_(warps), garbage_(garbage) {}

  // Grows a warp's stacks to cover the addresses below `end`.
  void reserve(std::uint32_t warp, std::uint64_t end) {
    std::vector<Row>& stack = stacks_[warp];
    const std::size_t had = stack.size();
    if (end <= had * 4) return;
    stack.resize((end + 3) / 4);
    garbage_.fill(std::span(stack).subspan(had), static_cast<std::uint32_t>(warp * stack_limit + had));
  }
  // Forgets what was written.
  void clear() {
    for (std::vector<Row>& stack : stacks_) stack.clear();
  }

  Row& row(std::uint32_t warp, std::uint64_t address) { return stacks_[warp][address / 4]; }
  // Bytes are contiguous only within one word.
  std::byte* byte(ThreadId thread, std::uint64_t address) {
    return reinterpret_cast<std::byte*>(&row(thread.warp, address)[thread.lane]) + address % 4;
  }
  std::span<const Row> rows(std::uint32_t warp) const { return stacks_[warp]; }

 private:
  std::vector<std::vector<Row>> stacks_;
  Garbage garbage_;
};

}  // namespace ptxemu::emulator
