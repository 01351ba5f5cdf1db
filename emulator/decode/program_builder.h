// Decodes functions into a program.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "emulator/decode/decoding.h"
#include "emulator/decode/slot_allocator.h"
#include "emulator/decode/storage.h"
#include "emulator/machine/program.h"
#include "isa/call_graph.h"
#include "isa/control_flow.h"
#include "memory/generic_addresses.h"

namespace ptxemu::emulator {

class ProgramBuilder {
 public:
  // `functions` must be defined or be system functions, and the first is the kernel. This lays out their storage.
  ProgramBuilder(const isa::Module& module, const isa::CallGraph& calls, std::span<const isa::FunctionId> functions,
                 const DeviceVariables& variables, memory::GenericAddresses generic, const DecodeOptions& options);

  const Program& program() const { return program_; }
  // Throws support::Error at a reachable instruction that is unsupported.
  Program build() &&;
  // An alternative to build(), which tries every instruction and lists the unsupported ones.
  std::vector<UnsupportedInstruction> survey() &&;

  // The rest of the public interface is for the decoders.
  const Routine& routine() const { return *routine_; }
  const Storage& storage() const { return storage_; }
  SlotAllocator& slots() { return slots_; }
  const memory::GenericAddresses& generic() const { return generic_; }
  void add_op(Op op) { program_.ops.push_back(std::move(op)); }
  Op& last_op() { return program_.ops.back(); }
  std::uint32_t new_memory_op() { return program_.memory_ops++; }
  // Makes the current instruction end its segment. A Jump or a Switch goes to the targets that the instruction names.
  void end_segment_with(Exit exit) { pending_exits_.push_back({std::move(exit), program_.ops.size()}); }
  // If the copy can be propagated, maps its target register to the source and returns true. No op is needed then.
  bool propagate_copy(const isa::Instruction& instruction, const Slots& to, const Slots& from);
  Slot carry();
  Slot clock();

 private:
  // An edge from a segment to a basic block. It is patched later, since the block's first segment may not exist yet.
  struct Edge {
    SegmentId segment = 0;
    std::size_t successor = 0;
    isa::BlockId from = 0;
    isa::BlockId to = 0;
  };

  // An exit that comes after the ops before `end_op`.
  struct PendingExit {
    Exit exit;
    std::size_t end_op = 0;
  };

  void add_function(Routine& routine);
  void add_block(const isa::ControlFlowGraph& graph, isa::BlockId id);
  // Returns whether control can fall through to the next instruction.
  bool add_instruction(const isa::Instruction& instruction, isa::BlockId id, const isa::BasicBlock& block);
  std::optional<Slot> guard_of(const isa::Instruction& instruction) const;
  // Adds steps of the latest instruction under one guard, and returns the same.
  bool add_steps(std::span<const isa::Instruction> steps, std::optional<Slot> guard, std::uint32_t tally,
                 isa::BlockId id, const isa::BasicBlock& block);
  void guard_ops(std::size_t first_op, Slot guard, std::uint32_t tally);
  void require_known(const isa::Instruction& instruction) const;
  std::vector<IgnoredOperand> lower(const isa::Instruction& step, const isa::Instruction& owner);
  Exit end_of_iteration(const isa::ControlFlowGraph& graph, const isa::Loop& loop) const;
  SegmentId close_segment(Exit exit, std::size_t end_op);
  SegmentId close_segment(Exit exit) { return close_segment(std::move(exit), program_.ops.size()); }
  void add_edge(SegmentId segment, isa::BlockId from, isa::BlockId to);
  void skip_empty_jumps();

  const InstructionSet& instruction_set_;
  bool uneven_turns_;
  Program program_;
  SlotAllocator slots_;
  Storage storage_;
  memory::GenericAddresses generic_;
  std::optional<Slot> clock_;

  Routine* routine_ = nullptr;
  const isa::Instruction* latest_ = nullptr;
  std::vector<PendingExit> pending_exits_;
  std::vector<Edge> edges_;
  std::vector<bool> copy_candidates_;
};

}  // namespace ptxemu::emulator
