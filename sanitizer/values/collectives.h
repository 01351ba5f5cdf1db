// How taint passes between the lanes of a warp: shuffles, votes, reductions and matrices.
#pragma once

#include <cstdint>

#include "sanitizer/values/warp_values.h"

namespace ptxemu::sanitizer {

// Lanes that run a collective together, possibly from different instructions.
struct CollectiveLanes {
  WordShadow& shadow;
  emulator::RegisterFile& registers;
  std::uint32_t warp = 0;
  emulator::LaneMask lanes = 0;
  const emulator::Lanes<const TaintRule*>& rules;
  const emulator::Row& members;

  WarpValues of(std::uint32_t lane) const { return {shadow, warp, *rules[lane]}; }
};

// Computes the taint of the lanes' results.
void run_collective(const CollectiveLanes& group);

// Where ldmatrix puts a byte of the row whose address `lane` gives: a lane, and a byte of its register.
struct MatrixByte {
  std::uint32_t lane = 0;
  std::uint32_t byte = 0;
};
constexpr MatrixByte place_in_matrix(std::uint32_t lane, std::uint32_t byte, bool transposed) {
  const std::uint32_t row = transposed ? byte / 2 : lane % 8;
  const std::uint32_t column = transposed ? lane % 8 : byte / 2;
  return {4 * row + column / 2, column % 2 * 2 + byte % 2};
}

}  // namespace ptxemu::sanitizer
