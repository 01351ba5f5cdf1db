// Sequentialising a parallel copy: turning simultaneous register moves into a sequence of operations.
#pragma once

#include <cstdint>
#include <vector>

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

struct Move {
  Value value = no_value;
  RegisterNumber from = 0;
  RegisterNumber to = 0;
};

// Assignment stays below `limit`. A parallel copy may use registers up to `cap` to avoid going through memory.
struct FileSize {
  std::uint32_t limit = 0;
  std::uint32_t cap = 0;
  RegisterMask reserved;  // by the current allocatable set
};

// `moves` are all within one file and include the values that stay where they are, so other registers are free.
void append_parallel_copy(ir::Function& function, std::vector<Move> moves, FileSize size, std::vector<Op>& ops);

}  // namespace ptxemu::allocator
