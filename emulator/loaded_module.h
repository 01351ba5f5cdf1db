// A module on a device: its variables in memory, and its kernels ready to run.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/decode/decoding.h"
#include "emulator/machine/host_target.h"
#include "isa/call_graph.h"
#include "isa/module.h"
#include "memory/device_memory.h"

namespace ptxemu::emulator {

class LoadedModule;
struct Program;

struct LoadOptions {
  // Run allocated functions as ordinary PTX, as ptxas would: registers never overlap, and each function has its own.
  bool ignore_allocation = false;
  // The host target whose handlers are used. The host must be able to run them.
  HostTarget host = best_host_target();
  Stress stress;
  // Another version of the module in the same memory. Variables with the same name are shared with it, and are not
  // initialised again.
  const LoadedModule* sibling = nullptr;
  // Lets the caller supply zeroed memory for a variable. If it returns nothing, the loader allocates the memory.
  std::function<std::optional<memory::Allocation>(const isa::Variable&)> place;
};

class LoadedModule {
 public:
  // Allocates and initialises the .global and .const variables. Both the validated module and the memory must outlive
  // this. Throws support::Error.
  LoadedModule(const isa::Module& module, memory::DeviceMemory& memory, LoadOptions options = {});
  ~LoadedModule();

  const isa::Module& module() const { return module_; }
  memory::DeviceMemory& memory() const { return memory_; }
  // A .global or .const variable of the module; null if there is none of this name.
  const memory::Allocation* find_variable(std::string_view name) const;
  const DeviceVariables& variables() const { return variables_; }
  // A kernel with all that it can call, decoded on first use. Throws support::Error.
  const Program& program(isa::FunctionId kernel);
  // Counts the launches, for %gridid.
  std::uint64_t next_grid_id() { return ++launches_; }
  // The mean number of instructions that a warp issued in the kernel's latest observed launch; 0 if it has had none.
  std::uint64_t& instructions_per_warp(isa::FunctionId kernel) { return instructions_per_warp_[kernel]; }

 private:
  void initialize(const isa::Variable& variable, const isa::Function& scope);
  std::uint64_t address_of(const isa::InitialAddress& initial, const isa::Variable& holder,
                           const isa::Function& scope) const;

  const isa::Module& module_;
  memory::DeviceMemory& memory_;
  LoadOptions options_;
  DeviceVariables variables_;
  std::map<isa::FunctionId, std::unique_ptr<const Program>> programs_;
  std::uint64_t launches_ = 0;
  std::map<isa::FunctionId, std::uint64_t> instructions_per_warp_;
};

// The instructions, and calls of external functions, that parse but cannot run, in source order.
std::vector<UnsupportedInstruction> unsupported_instructions(const isa::Module& module);

// Prints a kernel as dump.h describes. The addresses of variables in it are meaningless. Throws support::Error.
std::string dump_ops(const isa::Module& module, isa::FunctionId kernel);

// The shared memory that a kernel and its callees declare, spill arrays included.
std::uint64_t static_shared_bytes(const isa::Module& module, const isa::CallGraph& calls, isa::FunctionId kernel);

}  // namespace ptxemu::emulator
