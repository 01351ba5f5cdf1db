// Writing assigned operations as PTX instructions on physical registers.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "allocator/code/code.h"
#include "allocator/code/frame.h"
#include "allocator/code/record.h"

namespace ptxemu::allocator {

// Appends to a recording's allocated function, and to its provenance in step.
class FunctionWriter {
 public:
  // Declares the spill arrays.
  FunctionWriter(const isa::Module& module, Code& code, const Frame& frame, Recording& recording);

  // What the allocator adds from here on takes its line from this instruction of the pool.
  void stand_at(std::uint32_t instruction) { anchor_ = &code_.function.body[instruction]; }

  void write_prologue();
  void write(const Op& op);
  void write_input_jump(std::uint32_t instruction);
  void write_jump(isa::LabelId target);
  void write_return();

  // The registers that have been named so far.
  Clobbers footprint() const { return footprint_; }

 private:
  using Kind = Provenance::Kind;
  using OriginPtr = std::shared_ptr<const isa::Origin>;

  isa::Symbol add_array(isa::Space space, std::uint64_t bytes, std::uint32_t alignment);
  isa::RegisterId physical(isa::Type type, Place place);
  isa::Operand operand_at(isa::Type type, Place place);
  isa::Operand operand_for(const Access& access) { return operand_at(code_.type(access.value), access.place); }

  std::uint32_t line() const { return anchor_ != nullptr ? anchor_->input_line() : function_.span.line; }
  OriginPtr origin_for(isa::Origin::Kind kind, std::vector<std::string> names = {}) const;
  void add(Kind kind, OriginPtr origin, isa::Instruction instruction);
  void add_jump(isa::Instruction jump);
  void write_instruction(const Op& op);
  void write_swap(const Op& op);
  void write_slot_access(Kind kind, const Access& held, Frame::Slot slot);
  void write_transfer(Kind kind, const OriginPtr& origin, isa::Type type, Place place, Frame::Slot slot);

  const isa::Module& module_;
  const Code& code_;
  const Frame& frame_;
  Recording& recording_;
  isa::Function& function_;
  const isa::Instruction* anchor_ = nullptr;
  isa::Symbol local_array_;
  isa::Symbol shared_array_;
  std::map<std::pair<isa::Type, Place>, isa::RegisterId> physical_;
  std::map<Value, isa::RegisterId> signature_;
  Clobbers footprint_;
};

}  // namespace ptxemu::allocator
