// Writing assigned operations as PTX instructions on physical registers.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "allocator/emit/recording.h"
#include "allocator/emit/spill_frame.h"
#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Appends to a recording's allocated function, and to its provenance in step.
class FunctionWriter {
 public:
  // Declares the spill arrays.
  FunctionWriter(const isa::Module& module, ir::Function& function, const SpillFrame& frame, Recording& recording);

  // Added instructions take their line from this instruction of the pool, until the next call.
  void anchor_at(std::uint32_t instruction) { anchor_ = &function_.ptx.body[instruction]; }

  void write_prologue();
  void write(const Op& op);
  void write_input_jump(std::uint32_t instruction);
  void write_jump(isa::LabelId target);
  void write_return();

  // The registers that have been named so far.
  Clobbers named_registers() const { return named_registers_; }

 private:
  using Kind = Provenance::Kind;
  using OriginPtr = std::shared_ptr<const isa::Origin>;

  isa::Symbol add_array(isa::Space space, std::uint64_t bytes, std::uint32_t alignment);
  isa::RegisterId physical(isa::Type type, RegisterNumber reg);
  isa::Operand operand_at(isa::Type type, RegisterNumber reg);
  isa::Operand operand_for(const ValueRef& ref) { return operand_at(function_.type(ref.value), ref.reg); }

  std::uint32_t line() const { return anchor_ != nullptr ? anchor_->input_line() : allocated_.span.line; }
  OriginPtr origin_for(isa::Origin::Kind kind, std::vector<std::string> names = {}) const;
  void add(Kind kind, OriginPtr origin, isa::Instruction instruction);
  void add_jump(isa::Instruction jump);
  void write_instruction(const Op& op);
  void write_swap(const Op& op);
  void write_slot_access(Kind kind, const ValueRef& held, SpillFrame::Slot slot);
  void write_transfer(Kind kind, const OriginPtr& origin, isa::Type type, RegisterNumber reg, SpillFrame::Slot slot);

  const isa::Module& module_;
  const ir::Function& function_;
  const SpillFrame& frame_;
  Recording& recording_;
  isa::Function& allocated_;
  const isa::Instruction* anchor_ = nullptr;
  isa::Symbol local_array_;
  isa::Symbol shared_array_;
  std::map<std::pair<isa::Type, RegisterNumber>, isa::RegisterId> physical_;
  std::map<Value, isa::RegisterId> signature_;
  Clobbers named_registers_;
};

}  // namespace ptxemu::allocator
