// What a module of machine code has besides the parts that it shares with PTX.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "isa/module.h"

namespace ptxemu::isa {

inline constexpr std::uint32_t machine_instruction_size = 16;

// PT, as the guard of an instruction that never runs.
inline constexpr PhysicalRegister true_predicate{RegisterClass::predicate, 7};

struct MachineInstruction {
  std::uint32_t offset = 0;  // in its section
  // As it is listed, with its guard.
  std::string text;
  // A bit for each operand that is marked .reuse.
  std::uint32_t reused_operands = 0;

  // What it does, mostly as PTX instructions on the same registers. They run as one instruction.
  std::vector<Instruction> steps;
  // The step whose facts are the instruction's.
  std::uint32_t main_step = 0;
  // The steps run whatever the guard says, and read it as they would an operand. Only then do they have guards.
  bool reads_guard = false;
  // If it is not empty, the instruction cannot run, for this reason.
  std::string unsupported;
};

// The instruction itself, or the main step of a machine instruction that has any.
inline const Instruction& as_ptx(const Instruction& instruction) {
  const MachineInstruction* machine = instruction.machine.get();
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): instructions live in their functions
  return machine != nullptr && !machine->steps.empty() ? machine->steps[machine->main_step] : instruction;
}

// The steps of a machine instruction; any other is its own single step.
inline std::span<const Instruction> steps_of(const Instruction& instruction) {
  return instruction.machine ? std::span<const Instruction>(instruction.machine->steps) : std::span(&instruction, 1);
}

// For each thread, in a load or a store.
inline std::uint32_t bytes_moved_by(const Instruction& instruction) {
  const Mnemonic& access = as_ptx(instruction).mnemonic;
  return access.types().empty() ? 0 : access.vector_size() * bytes_of(access.types().front());
}

// What a constant bank holds when a kernel starts.
struct ConstantBank {
  struct Address {
    std::uint32_t offset = 0;
    InitialAddress of;
  };
  struct Contents {
    std::uint32_t offset = 0;
    std::uint32_t variable = 0;  // into Module::variables
  };

  std::string bytes;
  // These are written over the bytes.
  std::vector<Address> addresses;
  std::vector<Contents> variables;
};

inline constexpr std::uint32_t constant_banks = 5;

// How a kernel's code expects its memory to be laid out.
struct KernelLayout {
  // The offset of each parameter in bank 0.
  std::vector<std::uint32_t> parameters;
  // Bank 0 is the driver's, and so is null, like any that the kernel lacks.
  std::array<std::shared_ptr<const ConstantBank>, constant_banks> banks;
  // The address at which static shared memory ends, and dynamic shared memory begins.
  std::uint32_t shared_end = 0;
  std::uint32_t registers = 0;
  // Of the kernel and its deepest chain of calls. Recursion and alloca need more.
  std::uint32_t frame_bytes = 0;
};

}  // namespace ptxemu::isa
