// The static checker: it proves that allocated code reads the values that the code before assignment read.
//
// It shares nothing with the allocators but the record. Of that it trusts only `before`, with its blocks and aliases;
// what an allocated instruction does, where it branches and what a callee overwrites are read from the text.
#pragma once

#include <cstdint>

#include "allocator/assignment_record.h"
#include "allocator/checker/asynchrony.h"
#include "allocator/checker/footprints.h"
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
  // What matters of `input` is noted at once: its calls, and where it touches what a wgmma holds.
  // `allocated` gives names to symbols.
  Checker(const isa::Module& input, const isa::Module& allocated);

  // Callees come first: one that has not been checked is taken to overwrite every register.
  // Throws an support::Error of kind `internal`.
  void check(const AssignmentRecord& record, const CheckedLimits& limits);

 private:
  const isa::Module& module_;
  checker::Footprints footprints_;
  checker::Positions own_disturbances_;
};

}  // namespace ptxemu::allocator
