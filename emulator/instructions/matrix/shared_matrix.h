// Reads a wgmma's factor from shared memory, through its descriptor.
#pragma once

#include <cstdint>

#include "emulator/machine/block_state.h"
#include "emulator/semantics/matrix_descriptor.h"

namespace ptxemu::emulator {

// What the instruction says about a factor.
struct FactorLayout {
  char name = 'A';
  std::uint8_t element_bytes = 0;
  std::uint8_t line_bytes = 0;  // of a row of A or a column of B
  bool transposed = false;
};

class SharedMatrix {
 public:
  static constexpr std::uint32_t lines_per_read = 8;

  // `warps` must belong to one warpgroup. Throws a Fault unless all their lanes hold the same, valid descriptor.
  SharedMatrix(BlockState& block, SetBits warps, Slot descriptor, FactorLayout layout);

  // Tells the observers and the counters that a warp reads these lines.
  void announce(std::uint32_t warp, std::uint32_t first_line, std::uint32_t lines) const;
  // Reads the elements of eight lines as bits, line by line. Throws a Fault if they are out of bounds.
  void read(std::uint32_t first_line, std::uint64_t* elements);

 private:
  std::uint32_t chunks_per_read() const { return lines_per_read * layout_.line_bytes / swizzle_chunk; }
  std::uint32_t address_of(std::uint32_t first_line, std::uint32_t chunk) const;
  const std::byte* find(std::uint32_t address);
  template <class Element>
  void read_as(std::uint32_t first_line, std::uint64_t* elements);

  BlockState& block_;
  ThreadId reader_;
  std::uint64_t bits_;
  MatrixDescriptor descriptor_;
  FactorLayout layout_;
  Window window_;  // of the last chunk
};

}  // namespace ptxemu::emulator
