// Where the registers and variables of a program's functions live.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "emulator/decode/decoding.h"
#include "emulator/decode/machine_storage.h"
#include "emulator/decode/slot_allocator.h"
#include "emulator/machine/program.h"
#include "isa/call_graph.h"

namespace ptxemu::emulator {

struct VariableLocation {
  isa::Space space = isa::Space::global;
  std::uint64_t address = 0;
  // Whether the address is relative to the base of the running function's frame.
  bool in_frame = false;
  // Call parameters are passed in rows of the register file, starting at this one. They and local spill arrays live
  // only there unless an instruction takes their address, so they need no address and no stack space.
  std::optional<Slot> rows;
  bool addressable = true;
  // For a kernel parameter, its index.
  std::optional<std::uint32_t> argument;
};

class Storage {
 public:
  // Lays out `functions`, the kernel first, and fills in the program's routines and layouts.
  Storage(Program& program, SlotAllocator& slots, std::span<const isa::FunctionId> functions,
          const isa::CallGraph& calls, const DeviceVariables& device_variables, const DecodeOptions& options);

  // Null for a variable that has no storage here: an external one, or a texture.
  const VariableLocation* location_of(const isa::Variable& variable) const;

 private:
  void note_mentions(const isa::Function& function);
  std::uint64_t place_after(std::uint64_t& next, const isa::Variable& variable, std::uint64_t size) const;
  std::uint64_t size_of(const isa::Variable& variable) const;
  void add_routine(isa::FunctionId id, bool recursive, bool physical);
  Slot place_register(const isa::Function& function, const isa::Register& reg, bool physical, std::vector<Slot>& own);
  void place_variable(const isa::Variable& variable, Routine& routine, std::vector<Slot>& own);
  void place_in_frame(const isa::Variable& variable, Routine& routine, VariableLocation& location);
  void place_kernel_parameters(const isa::Function& kernel);
  void add_passing(const Routine& routine, isa::Parameter parameter, std::vector<Slot>& slots,
                   std::vector<HomedWord>& homed) const;
  std::vector<const isa::Variable*> shared_variables() const;
  void place_shared();

  Program& program_;
  SlotAllocator& slots_;
  bool barely_aligned_;
  std::optional<MachineRegisters> machine_registers_;
  std::map<std::string, Slot> module_registers_;
  std::unordered_map<const isa::Variable*, VariableLocation> locations_;
  std::unordered_set<const isa::Variable*> mentioned_;
  std::unordered_set<const isa::Variable*> address_taken_;
  std::uint64_t largest_argument_ = 0;
};

}  // namespace ptxemu::emulator
