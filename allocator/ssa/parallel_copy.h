// Turning moves between registers that happen all at once into a sequence.
#pragma once

#include <cstdint>
#include <vector>

#include "allocator/code/code.h"

namespace ptxemu::allocator {

struct Move {
  Value value = no_value;
  Place from = 0;
  Place to = 0;
};

// The size of a register file: what assignment keeps to, and what may be used to spare a trip through memory.
struct FileSize {
  std::uint32_t limit = 0;
  std::uint32_t cap = 0;
  RegisterMask reserved;  // by the room at hand
};

// `moves` are all within one file and include the values that stay where they are, so other registers are free.
void append_parallel_copy(Code& code, std::vector<Move> moves, FileSize size, std::vector<Op>& ops);

}  // namespace ptxemu::allocator
