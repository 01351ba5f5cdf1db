// A workload set up on a virtual GPU: its buffers filled, its module loaded and its launches ready.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/decode/decoding.h"
#include "emulator/loaded_module.h"
#include "emulator/machine/launch.h"
#include "isa/runnable_module.h"
#include "isa/types.h"
#include "memory/device_memory.h"
#include "memory/generic_addresses.h"
#include "memory/typed_array.h"
#include "sanitizer/core/finding.h"
#include "sanitizer/sanitized_run.h"
#include "support/diagnostic.h"
#include "support/file_line.h"
#include "workload/arguments.h"
#include "workload/workload.h"

namespace ptxemu::workload {

struct LaunchReport {
  std::string kernel;
  isa::Dim3 grid;
  isa::Dim3 block;
  std::optional<std::uint32_t> registers;  // of allocated code
  std::string_view allocator;              // whose those are
  std::uint32_t blocks_per_sm = 0;
  emulator::Counters counters;
  emulator::OpcodeCounts opcodes;
  double seconds = 0;
  std::vector<emulator::PrintedText> output;
};

struct Execution {
  // The number that messages give the first launch.
  std::uint64_t first_launch = 0;
  // The launches that started. If there is a fault, it ended the last one.
  std::vector<LaunchReport> launches;
  std::optional<support::Diagnostic> fault;
  // The sanitizer's findings. Under a policy that faults, the first one is also the fault.
  std::vector<sanitizer::Finding> findings;
  // Strong accesses that need an order and have none, if the policy asks for them.
  std::vector<sanitizer::Finding> unordered;

  // All that the kernels printed.
  std::string output() const;
};

struct NamedArray {
  enum class Kind : std::uint8_t {
    buffer,
    variable,
    // A CUDA program's memory, which has no types. It is compared as words, and its name is already formatted for a
    // message.
    untyped,
  };

  std::string name;
  Kind kind = Kind::buffer;
  memory::ArrayView contents;
  std::uint64_t address = 0;

  bool is_buffer() const { return kind == Kind::buffer; }
};

// How a run is sanitized, if it is.
using Sanitizing = std::optional<sanitizer::Policy>;
// Under --sanitize, the first finding is a fault.
inline Sanitizing sanitizing_if(bool sanitize) { return sanitize ? Sanitizing(std::in_place) : std::nullopt; }

class Device {
 public:
  // The options for the launch with this index, asked for just before it runs.
  using Plan = std::function<emulator::LaunchOptions(std::size_t)>;

  // The workload and the code must outlive it. Throws support::Error.
  Device(const Workload& workload, const isa::RunnableModule& runnable, memory::AddressWidth width,
         emulator::LoadOptions options = {});
  // The same on a module that is loaded already, and keeps its variables. The buffers last only as long as this.
  Device(const Workload& workload, const isa::RunnableModule& runnable, emulator::LoadedModule& loaded);

  // Runs the launches in order, until one faults. Throws support::Error, and Interruption if a stop is requested.
  void run(const Plan& plan, Sanitizing sanitizing = {});

  const Workload& workload() const { return workload_; }
  memory::DeviceMemory& memory() { return memory_; }
  const emulator::LoadedModule& loaded() const { return *loaded_; }
  const support::Warnings& warnings() const { return warnings_; }
  const Execution& execution() const { return execution_; }
  std::span<const std::byte> buffer(const std::string& name) const { return buffers_.at(name).bytes(); }
  // The buffers in the workload's order, then the module's .global variables.
  std::vector<NamedArray> arrays() const;

 private:
  // Frees buffers in memory that is not the device's own.
  struct Loans {
    memory::DeviceMemory* memory = nullptr;
    std::vector<std::uint64_t> addresses;

    ~Loans();
  };

  emulator::DeviceVariables place_fixed_variables();
  void allocate_buffers();
  memory::Allocation allocate(const Buffer& buffer);
  void set_up();
  void set_symbol(const SymbolData& symbol);
  emulator::Launch bind(const KernelCall& call);
  // Calls `action`, and points its errors at what the user wrote.
  template <class Action>
  auto located(const support::FileLine& file_line, Action action) const;

  const Workload& workload_;
  const isa::RunnableModule& runnable_;
  std::optional<memory::DeviceMemory> own_memory_;
  memory::DeviceMemory& memory_;
  Loans loans_;
  BufferMap buffers_;
  std::optional<emulator::LoadedModule> own_module_;
  emulator::LoadedModule* loaded_ = nullptr;
  std::vector<emulator::Launch> launches_;
  support::Warnings warnings_;
  Execution execution_;
};

}  // namespace ptxemu::workload
