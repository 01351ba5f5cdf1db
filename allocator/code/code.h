// The form in which every pass sees a function: blocks of operations on values, with no opcodes in sight.
#pragma once

#include <algorithm>
#include <bitset>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "allocator/assignment_record.h"
#include "isa/control_flow.h"
#include "isa/module.h"

namespace ptxemu::allocator {

using Value = isa::RegisterId;
using BlockId = std::uint32_t;
using Place = std::uint32_t;   // the first of a value's registers
using RoomId = std::uint32_t;  // into Code::rooms

inline constexpr Value no_value = std::numeric_limits<Value>::max();
inline constexpr std::uint32_t most_registers = 255;

using RegisterMask = std::bitset<most_registers + 1>;

// The general registers that a stretch of code may give to its values.
struct Room {
  // Those below the function's cap that it may not: they are pinned values', or past the count of a setmaxnreg.
  RegisterMask reserved;
  Place floor = 0;         // above all pinned values
  std::uint32_t need = 0;  // the fewest that its operations can do with
};

// Where a value is kept. A spill slot is a value too, so that one liveness analysis serves all three.
enum class File : std::uint8_t { general, predicate, memory };

struct ValueInfo {
  File file = File::general;
  std::uint8_t width = 1;  // in registers, which is its alignment too
  // The instruction of the input that gives it its value, or the first of them.
  std::optional<std::uint32_t> definition;
  // The place of a pinned value. Operations name it without listing it, so no pass sees it.
  std::optional<Place> home;
};

struct Access {
  Value value = no_value;
  isa::RegisterId name = no_value;  // the register that stands for it in the operation's instruction
  Place place = 0;                  // once assigned
  // A result that may keep its old value, or is computed in place, is tied to the use of the same name.
  bool tied = false;
};

struct Op {
  enum class Kind : std::uint8_t {
    instruction,
    rematerialisation,
    undefined,  // gives a register that is read before any write a definition, and emits nothing
    copy,
    swap,  // exchanges the places of its two uses
    spill,
    reload,
    resize,  // goes on in another room, and emits nothing
  };
  using Accesses = boost::container::small_vector<Access, 3>;

  Kind kind = Kind::instruction;
  bool movable = false;           // its results depend on its uses alone: it may be moved, repeated or dropped
  std::uint32_t instruction = 0;  // into Code::function.body, for the first two kinds
  std::uint32_t recorded = 0;     // and into the code before assignment
  Clobbers clobbers;              // of a call
  RoomId room = 0;                // of a resize
  // All are read before any is written. No name is twice in one list.
  Accesses uses;
  Accesses defs;

  static Op undefined(Value value) { return {.kind = Kind::undefined, .movable = true, .defs = {{.value = value}}}; }
  static Op transfer(Kind kind, Access to, Access from) {
    return {.kind = kind, .movable = true, .uses = {from}, .defs = {to}};
  }

  bool has_instruction() const { return kind == Kind::instruction || kind == Kind::rematerialisation; }
  bool has_tie() const { return std::ranges::any_of(defs, &Access::tied); }
  const Access& use_named(isa::RegisterId name) const { return *std::ranges::find(uses, name, &Access::name); }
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
  RoomId room = 0;  // at its entry, which is that at each predecessor's end

  // The input's block; none for the entry and for those that split an edge.
  std::optional<isa::BlockId> source;
  // The unguarded bra that ended it, which is kept out of `ops`.
  std::optional<std::uint32_t> jump;
  std::optional<BlockId> falls_into;

  bool is_join() const { return predecessors.size() > 1; }
  std::size_t edge_from(BlockId predecessor) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(predecessors, predecessor) - predecessors.begin());
  }
};

struct Code {
  // Its body is a pool: the input's instructions, then those that passes have made. Each value is one of its
  // registers, which gives the value's type and the name that reports use.
  isa::Function function;
  std::vector<ValueInfo> values;
  // The entry first. Only an edge to a loop's header goes backward.
  std::vector<Block> blocks;
  isa::ControlFlowGraph input_flow;
  std::uint32_t cap = most_registers;  // the greatest of its regions'
  std::vector<Room> rooms = {{}};

  std::uint32_t reserved_in(RoomId room) const { return static_cast<std::uint32_t>(rooms[room].reserved.count()); }
  std::uint32_t size_of(RoomId room) const { return cap - reserved_in(room); }
  File file(Value value) const { return values[value].file; }
  std::uint32_t width(Value value) const { return values[value].width; }
  isa::Type type(Value value) const { return function.registers[value].type; }
  const std::string& name(Value value) const { return function.registers[value].name; }
  const isa::Instruction& instruction(const Op& op) const { return function.body[op.instruction]; }
  bool is_join_edge(const Block& block) const {
    return block.successors.size() == 1 && blocks[block.successors[0]].is_join();
  }

  Value add_value(std::string name, isa::Type type, std::optional<std::uint32_t> definition = {});
  // Another value with the same name, type and definition.
  Value add_version(Value of) { return add_value(name(of), type(of), values[of].definition); }
  Value add_slot(Value of);

  // Passes that search for a better result try less on such a function.
  bool is_huge() const { return function.body.size() > 5000; }
  std::uint32_t loop_depth(const Block& block) const { return block.loop ? input_flow.loops[*block.loop].depth : 0; }
  // Whether its last operation passes control on, so that nothing may follow.
  bool ends_in_branch(const Block& block) const;
  // A guess at how often a block runs.
  double frequency(const Block& block) const;
};

// The untyped register that can hold a value of this type.
isa::Type bit_type(isa::Type type);

}  // namespace ptxemu::allocator
