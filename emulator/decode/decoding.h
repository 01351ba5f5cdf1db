// The inputs to decoding a module, and the record of an unsupported instruction.
#pragma once

#include <map>
#include <string>

#include "emulator/machine/host_target.h"
#include "isa/module.h"
#include "memory/address_space.h"

namespace ptxemu::emulator {

class Lowering;
class ProgramBuilder;

// The .global and .const variables that a module defines, in functions too.
using DeviceVariables = std::map<const isa::Variable*, memory::Allocation>;

// What the engine needs to know about an instruction set.
struct InstructionSet {
  using Decode = void (*)(Lowering& lowering);

  // Returns null for an instruction that has no decoder.
  Decode (*decoder_for)(const isa::Instruction& instruction) = nullptr;
  // Emits the body of a system function such as vprintf, which the module declares but does not define.
  void (*emit_system_function)(ProgramBuilder& builder) = nullptr;
};

// Freedoms that a GPU has, and that the emulator does not otherwise use. Correct code gives its results under them too.
struct Stress {
  // Blocks take turns at each strong access, diverged lanes do not wait for one another, and the lanes of an atomic go
  // in an order that the garbage seed picks.
  bool interleaved = false;
  // With that, a turn ends only at some strong accesses, and the block then misses some turns. The seed picks both.
  bool uneven_turns = false;
  // Each variable has the alignment that it declares, and no more.
  bool barely_aligned = false;
};

struct DecodeOptions {
  const InstructionSet& instruction_set;
  // As in LoadOptions.
  bool ignore_allocation = false;
  HostTarget host = HostTarget::portable;
  Stress stress;
};

struct UnsupportedInstruction {
  const isa::Function* function = nullptr;
  const isa::Instruction* instruction = nullptr;
  std::string reason;
};

}  // namespace ptxemu::emulator
