// The seeded choices under Stress::interleaved.
#pragma once

#include <cstdint>
#include <span>

#include "emulator/machine/op.h"

namespace ptxemu::emulator {

constexpr std::uint64_t scrambled(std::uint64_t seed, std::uint64_t value) {
  const std::uint64_t key = (2 * seed + 1) * 0x9e3779b97f4a7c15;
  const std::uint64_t mixed = (value + 1) * key;
  return (mixed ^ mixed >> 32) * key;
}

// Makes each atomic among the ops run its threads one at a time, in an order that the launch's garbage seed picks.
void shuffle_atomics(std::span<Op> ops);

}  // namespace ptxemu::emulator
