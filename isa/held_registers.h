// The registers that are not a thread's to use: those that a wgmma holds, which are its accumulators and its fragment
// of A, from the fence before it to its wait; and those that setmaxnreg has given up.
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
// Whether it is a product whose scale-d is the constant 0, so that it only writes its accumulators.
bool discards_accumulators(const Instruction& instruction);
// In the order of its operands; none if it is not a product.
std::vector<RegisterId> registers_held_by(const Instruction& instruction);

// The operand, if it is a setmaxnreg.
std::optional<std::uint32_t> register_count_set_by(const Instruction& instruction);

// A basic block of any kind of graph.
struct Stretch {
  std::vector<const Instruction*> instructions;
  std::vector<std::uint32_t> successors;
};

// Something that changes along a block.
template <class T>
struct Along {
  T at_entry{};
  std::vector<T> during;  // each instruction
};

// Those that are held on some path, for each block. A guarded fence, commit or wait is taken not to run.
std::vector<Along<RegisterSet>> held_registers(std::span<const Stretch> blocks);

}  // namespace ptxemu::isa
