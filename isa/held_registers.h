// The registers that a thread must leave alone. A wgmma holds its accumulators and its fragment of A from the fence
// before it to its wait, and setmaxnreg gives registers up.
#pragma once

#include <boost/container/flat_set.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/instruction.h"

namespace ptxemu::isa {

using RegisterSet = boost::container::flat_set<RegisterId>;

bool is_asynchronous_product(const Instruction& instruction);
// Whether it is a wgmma product whose scale-d is the constant 0, so that it only writes its accumulators.
bool discards_accumulators(const Instruction& instruction);
// The registers that a wgmma holds, in operand order; none for any other instruction.
std::vector<RegisterId> registers_held_by(const Instruction& instruction);

// The count that a setmaxnreg sets; nothing for any other instruction.
std::optional<std::uint32_t> register_count_set_by(const Instruction& instruction);

// A basic block, in a form that both PTX functions and the allocator's IR can supply.
struct FlowBlock {
  std::vector<const Instruction*> instructions;
  std::vector<std::uint32_t> successors;
};

// A dataflow result for one block: its value at the entry, and during each instruction.
template <class T>
struct BlockFacts {
  T at_entry{};
  std::vector<T> during;  // by instruction
};

// For each block, the registers that are held on some path. A guarded fence, commit or wait is taken not to run.
std::vector<BlockFacts<RegisterSet>> held_registers(std::span<const FlowBlock> blocks);

}  // namespace ptxemu::isa
