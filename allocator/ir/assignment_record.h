// What an allocator claims to have done to one function, as plain data for a checker to prove.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "isa/module.h"

namespace ptxemu::allocator {

// The registers of each file that running a function may change, its callees included: those below these counts.
struct Clobbers {
  std::uint32_t registers = 0;
  std::uint32_t predicates = 0;
};

// A copy between virtual registers that has no instruction: from here on, `to` is whatever `from` is now.
struct Alias {
  isa::RegisterId to = 0;
  std::optional<isa::RegisterId> from;  // none for a value that was never written
};

// Why an instruction is in the allocated function.
struct Provenance {
  enum class Kind : std::uint8_t {
    original,           // instruction `before`, with physical registers
    rematerialization,  // the same, run again: it is pure, or loads a parameter or constant, and is in SSA form
    copy,               // mov, or cvt.u8.u8, from one register to another
    swap,               // one of three xors in a row, which together exchange the two registers that they name
    spill,              // st to a spill array
    reload,             // ld from one
    repack,             // mov.b64 between %RDn and {%Rn, %Rn+1}: shared memory holds a pair as two words
    spill_address,      // a step in computing the register through which the thread reaches its shared spill slots
    jump,               // an unguarded bra, or a ret where control ran off the end
  };

  Kind kind = Kind::original;
  std::uint32_t before = 0;  // into AssignmentRecord::before.body
  // These aliases take effect together, just before the instruction. In SSA form a guarded or read-and-written result
  // has a new name, which starts as an alias of the old one.
  std::vector<Alias> aliases;
};

// A basic block, both before and after. Either range may be empty.
struct RecordedBlock {
  std::uint32_t before_begin = 0;
  std::uint32_t before_end = 0;
  std::uint32_t allocated_begin = 0;
  std::uint32_t allocated_end = 0;
  // The phis of its one successor. They take effect together, after its last instruction.
  std::vector<Alias> aliases;
  // Without repeats: the branch's targets as written, then the block that control falls into.
  std::vector<std::uint32_t> successors;
};

// A block's `original` instructions keep their order. One that could be rematerialized may have no counterpart. On a
// path where a virtual register has not been written, any location counts as holding it.
struct AssignmentRecord {
  isa::FunctionId function = 0;
  // The code after the optimising passes. Its control flow is that of `blocks`, not of its labels, and it has no
  // unguarded bra. Predicates that did not fit are already kept in 32-bit registers here. The .reg parameters and
  // results are in both signatures, and are not assigned.
  isa::Function before;
  isa::Function allocated;
  std::vector<Provenance> provenance;  // one for each instruction of `allocated`
  std::vector<RecordedBlock> blocks;   // the entry first, and every other after one of its predecessors
};

}  // namespace ptxemu::allocator
