// The allocator's IR: a function as blocks of operations that use and define values. Passes rarely need an opcode.
#pragma once

#include <algorithm>
#include <bitset>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "allocator/ir/assignment_record.h"
#include "isa/control_flow.h"
#include "isa/module.h"

namespace ptxemu::allocator {

using Value = isa::RegisterId;
using BlockId = std::uint32_t;
using RegisterNumber = std::uint32_t;    // of the first of a value's registers
using AllocatableSetId = std::uint32_t;  // into ir::Function::allocatable_sets

inline constexpr Value no_value = std::numeric_limits<Value>::max();
inline constexpr std::uint32_t most_registers = 255;

using RegisterMask = std::bitset<most_registers + 1>;

// The general registers that values may be assigned to in some region of a function.
struct AllocatableSet {
  // The registers below the function's cap that are excluded: those of pinned values, and those past a setmaxnreg's
  // count.
  RegisterMask reserved;
  RegisterNumber floor = 0;    // the first register above all pinned values
  std::uint32_t min_size = 0;  // the fewest registers that its operations need
};

// Where a value is kept. A spill slot is a value too, so that one liveness analysis serves all three.
enum class File : std::uint8_t { general, predicate, memory };

struct ValueInfo {
  File file = File::general;
  std::uint8_t width = 1;  // in registers, which is its alignment too
  // The input instruction that defines the value, or the first one if several do.
  std::optional<std::uint32_t> definition;
  // The register of a pinned value. Such a value is left out of every operation's uses and defs, so no pass sees it.
  std::optional<RegisterNumber> pinned_reg;
};

// One use or def of a value in an operation.
struct ValueRef {
  Value value = no_value;
  isa::RegisterId name = no_value;  // the register that stands for it in the operation's instruction
  RegisterNumber reg = 0;           // once assigned
  // A result that may keep its old value, or is computed in place, is tied to the use of the same name.
  bool tied = false;
};

struct Op {
  enum class Kind : std::uint8_t {
    instruction,
    rematerialization,
    undefined,  // gives a register that is read before any write a definition, and emits nothing
    copy,
    swap,  // exchanges the registers of its two uses
    spill,
    reload,
    change_allocatable,  // switches to another allocatable set, and emits nothing
  };
  using ValueRefs = boost::container::small_vector<ValueRef, 3>;

  Kind kind = Kind::instruction;
  bool movable = false;              // its results depend on its uses alone: it may be moved, repeated or dropped
  std::uint32_t instruction = 0;     // into ir::Function::ptx.body, for the first two kinds
  std::uint32_t recorded = 0;        // into AssignmentRecord::before.body
  Clobbers clobbers;                 // of a call
  AllocatableSetId allocatable = 0;  // of a change_allocatable
  // An operation reads all its uses before it writes any def. No name appears twice in one list.
  ValueRefs uses;
  ValueRefs defs;

  static Op undefined(Value value) { return {.kind = Kind::undefined, .movable = true, .defs = {{.value = value}}}; }
  static Op transfer(Kind kind, ValueRef to, ValueRef from) {
    return {.kind = kind, .movable = true, .uses = {from}, .defs = {to}};
  }

  bool has_instruction() const { return kind == Kind::instruction || kind == Kind::rematerialization; }
  bool has_tie() const { return std::ranges::any_of(defs, &ValueRef::tied); }
  const ValueRef& use_named(isa::RegisterId name) const { return *std::ranges::find(uses, name, &ValueRef::name); }
  std::uint32_t clobbered(File file) const { return file == File::general ? clobbers.registers : clobbers.predicates; }
};

struct Phi {
  Value result = no_value;
  std::vector<Value> operands;  // one for each predecessor; no_value where it was never written
};

// A block that flows into a join has no other successor and does not end in a branch, so code for that edge can be
// appended to it.
struct Block {
  std::vector<Phi> phis;
  std::vector<Op> ops;
  boost::container::small_vector<BlockId, 2> successors;
  boost::container::small_vector<BlockId, 2> predecessors;  // in ascending order
  std::optional<isa::LoopId> loop;
  AllocatableSetId allocatable = 0;  // at its entry, and so at the end of each predecessor

  // The input's block; none for the entry and for those that split an edge.
  std::optional<isa::BlockId> source;
  // The unguarded bra that ended the input's block. It is kept out of `ops`.
  std::optional<std::uint32_t> jump;
  std::optional<BlockId> falls_into;

  bool is_join() const { return predecessors.size() > 1; }
  std::size_t edge_from(BlockId predecessor) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(predecessors, predecessor) - predecessors.begin());
  }
};

// The namespace tells it from isa::Function.
namespace ir {

struct Function {
  // The PTX function behind the IR. Its body is a pool: the input's instructions, then those that passes have made.
  // Each value is one of its registers, which gives the value's type and the name that reports use.
  isa::Function ptx;
  std::vector<ValueInfo> values;
  // The entry block is first. Only an edge to a loop header goes backward.
  std::vector<Block> blocks;
  isa::ControlFlowGraph input_flow;
  std::uint32_t cap = most_registers;  // the greatest cap of any of its regions
  std::vector<AllocatableSet> allocatable_sets = {{}};

  std::uint32_t reserved_in(AllocatableSetId allocatable) const {
    return static_cast<std::uint32_t>(allocatable_sets[allocatable].reserved.count());
  }
  std::uint32_t size_of(AllocatableSetId allocatable) const { return cap - reserved_in(allocatable); }
  File file(Value value) const { return values[value].file; }
  std::uint32_t width(Value value) const { return values[value].width; }
  isa::Type type(Value value) const { return ptx.registers[value].type; }
  const std::string& name(Value value) const { return ptx.registers[value].name; }
  const isa::Instruction& instruction(const Op& op) const { return ptx.body[op.instruction]; }
  bool is_join_edge(const Block& block) const {
    return block.successors.size() == 1 && blocks[block.successors[0]].is_join();
  }

  Value add_value(std::string name, isa::Type type, std::optional<std::uint32_t> definition = {});
  // Another value with the same name, type and definition.
  Value add_version(Value of) { return add_value(name(of), type(of), values[of].definition); }
  Value add_slot(Value of);

  // Passes that search for a better result try fewer alternatives on a huge function.
  bool is_huge() const { return ptx.body.size() > 5000; }
  std::uint32_t loop_depth(const Block& block) const { return block.loop ? input_flow.loops[*block.loop].depth : 0; }
  // Whether the block's last operation transfers control, so that nothing may be appended.
  bool ends_in_branch(const Block& block) const;
  // A guess at how often a block runs.
  double frequency(const Block& block) const;
};

}  // namespace ir

// The untyped register that can hold a value of this type.
isa::Type bit_type(isa::Type type);

}  // namespace ptxemu::allocator
