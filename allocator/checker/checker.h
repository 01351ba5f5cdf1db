// The static checker: it proves that allocated code reads the values that the code before assignment read.
//
// It shares nothing with the allocators but the record. Of that it trusts only `before`, with its blocks and aliases;
// what an allocated instruction does, where it branches and what a callee overwrites are read from the text.
#pragma once

#include <cstdint>

#include "allocator/checker/asynchrony.h"
#include "allocator/checker/register_sets.h"
#include "allocator/ir/assignment_record.h"
#include "isa/module.h"

namespace ptxemu::allocator {

// What one function's allocation has to respect.
struct CheckedLimits {
  std::uint32_t registers = 0;
  std::uint32_t threads = 0;                     // in a block; each has its own word in every row of shared slots
  std::uint32_t registers_at_entry = registers;  // until a setmaxnreg
};

class Checker {
 public:
  // The constructor reads all that it needs from `input`: the call graph, and where the input touches registers that a
  // wgmma holds. `allocated` gives names to symbols.
  Checker(const isa::Module& input, const isa::Module& allocated);

  // Callees must be checked first: one that has not been is taken to overwrite every register. Throws a support::Error
  // of kind `internal`.
  void check(const AssignmentRecord& record, const CheckedLimits& limits);

 private:
  const isa::Module& module_;
  checker::CalleeWrites callee_writes_;
  checker::SourcePositions input_conflicts_;
};

}  // namespace ptxemu::allocator
