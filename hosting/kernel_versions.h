// A hosted kernel as it was written, and as it is allocated for its launches. Each version is made once.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>

#include "emulator/loaded_module.h"
#include "emulator/machine/launch.h"
#include "hosting/hosted_gpu.h"
#include "hosting/module_on_device.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/runnable_module.h"

namespace ptxemu::hosting {

// All versions of a kernel share its module's variables.
struct KernelVersion {
  const isa::RunnableModule& runnable;
  emulator::LoadedModule& loaded;
  isa::FunctionId kernel = 0;

  // Diagnostics point into the text that the program loaded. Throws support::Error.
  emulator::LaunchResult run(const emulator::Launch& launch, const emulator::LaunchOptions& options) const;
};

class KernelVersions {
 public:
  KernelVersions(ModuleOnDevice& module, isa::FunctionId id);
  ~KernelVersions();

  ModuleOnDevice& module() const { return module_; }
  isa::FunctionId id() const { return id_; }
  // The function before allocation.
  const isa::Function& function() const { return module_.runnable().module.functions[id_]; }
  // The register cap that --maxreg gives this kernel.
  std::optional<std::uint32_t> cap() const { return cap_; }

  // Whether it has a loop that may wait for the host or for another stream.
  bool polls();

  // Whether the program's own code is machine code, which cannot be allocated again.
  bool is_machine_code() const { return module_.runnable().module.is_machine_code; }

  // These throw support::Error.
  KernelVersion original();
  // The module's machine code, with this kernel disassembled.
  KernelVersion compiled(bool fuses = true);
  KernelVersion allocated(const HostedLaunch& launch);
  KernelVersion allocated_as_ordinary_ptx(const HostedLaunch& launch);

 private:
  // All that an allocation depends on.
  struct Terms {
    std::uint32_t cap = 0;
    // Both are 0 unless spills go to shared memory.
    std::uint64_t threads = 0;
    std::uint64_t dynamic_shared = 0;

    auto operator<=>(const Terms&) const = default;
  };
  struct Allocated {
    isa::RunnableModule runnable;
    std::optional<emulator::LoadedModule> physical;
    std::optional<emulator::LoadedModule> ordinary;
  };

  Terms terms_for(const HostedLaunch& launch) const;
  Allocated& allocation_for(const HostedLaunch& launch);
  isa::RunnableModule allocate_on(Terms terms) const;

  ModuleOnDevice& module_;
  isa::FunctionId id_;
  std::optional<std::uint32_t> cap_;
  std::once_flag looked_for_polling_;
  bool polls_ = false;
  std::map<Terms, Allocated> allocations_;
  std::mutex compiling_;
  std::array<Allocated, 2> compiled_;  // by whether ptxas may fuse
};

}  // namespace ptxemu::hosting
