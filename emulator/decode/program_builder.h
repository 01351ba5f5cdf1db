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
  // `functions` are defined or the driver's, and the first is the kernel. Their storage is laid out at once.
  ProgramBuilder(const isa::Module& module, const isa::CallGraph& calls, std::span<const isa::FunctionId> functions,
                 const DeviceVariables& variables, memory::GenericAddresses generic, const DecodeOptions& options);

  const Program& program() const { return program_; }
  // Throws support::Error at an instruction that can be reached but does not run.
  Program build() &&;
  // Instead of build(): tries every instruction.
  std::vector<UnsupportedInstruction> survey() &&;

  // For the decoders.
  const Routine& routine() const { return *routine_; }
  const Storage& storage() const { return storage_; }
  SlotAllocator& slots() { return slots_; }
  const memory::GenericAddresses& generic() const { return generic_; }
  void add_op(Op op) { program_.ops.push_back(std::move(op)); }
  Op& last_op() { return program_.ops.back(); }
  std::uint32_t new_memory_op() { return program_.memory_ops++; }
  // The instruction ends its segment. A Jump or a Switch goes to the targets that the instruction names.
  void end_segment_with(Exit exit) { pending_exit_ = std::move(exit); }
  // If the copy fills a register that can be a synonym of its source, makes it one, and the copy is not needed.
  bool propagate_copy(const isa::Instruction& instruction, const Slots& to, const Slots& from);
  Slot carry();
  Slot clock();

 private:
  // A segment's successor that is a basic block, whose first segment may not exist yet.
  struct Edge {
    SegmentId segment = 0;
    std::size_t successor = 0;
    isa::BlockId from = 0;
    isa::BlockId to = 0;
  };

  void add_function(Routine& routine);
  void add_block(const isa::ControlFlowGraph& graph, isa::BlockId id);
  // Whether control can go on to the next instruction.
  bool add_instruction(const isa::Instruction& instruction, isa::BlockId id, const isa::BasicBlock& block);
  std::vector<IgnoredOperand> lower(const isa::Instruction& instruction);
  SegmentId close_segment(Exit exit, std::size_t end_op);
  SegmentId close_segment(Exit exit) { return close_segment(std::move(exit), program_.ops.size()); }
  void add_edge(SegmentId segment, isa::BlockId from, isa::BlockId to);
  void skip_empty_jumps();

  const InstructionSet& instruction_set_;
  Program program_;
  SlotAllocator slots_;
  Storage storage_;
  memory::GenericAddresses generic_;
  std::optional<Slot> clock_;

  Routine* routine_ = nullptr;
  const isa::Instruction* latest_ = nullptr;
  std::optional<Exit> pending_exit_;
  std::vector<Edge> edges_;
  std::vector<bool> copy_candidates_;
};

}  // namespace ptxemu::emulator
