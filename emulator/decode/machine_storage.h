// Where the registers and memory of machine code live. Its own layout decides, and not ours.
#pragma once

#include "emulator/decode/decoding.h"
#include "emulator/decode/slot_allocator.h"
#include "memory/generic_addresses.h"

namespace ptxemu::emulator {

// All functions share one set of registers.
class MachineRegisters {
 public:
  MachineRegisters(SlotAllocator& slots, const isa::Module& module, std::span<const isa::FunctionId> functions);

  Slot slot_of(const isa::Register& reg);

 private:
  SlotAllocator& slots_;
  // The first row of the uniform registers, and of the scratch ones.
  std::map<isa::RegisterClass, Slot> first_rows_;
  std::map<isa::PhysicalRegister, Slot> predicates_;
};

// Sets the program's shared memory and constant banks from its kernel's layout.
void lay_out_machine_kernel(Program& program, const DeviceVariables& variables, memory::GenericAddresses generic);

}  // namespace ptxemu::emulator
