// The implementation of HostedModule: its code, and its variables in memory.
#pragma once

#include <array>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "emulator/loaded_module.h"
#include "hosting/exec_settings.h"
#include "hosting/hosted_memory.h"
#include "hosting/hosted_module.h"
#include "isa/call_graph.h"
#include "isa/runnable_module.h"
#include "support/diagnostic.h"
#include "traces/register_file_model.h"
#include "workload/machine_code.h"
#include "workload/modules.h"

namespace ptxemu::hosting {

// What all of a process's modules share.
struct HostedContext {
  explicit HostedContext(ExecSettings chosen)
      : settings(std::move(chosen)), gpu(settings.gpu.for_target(workload::default_hosted_sm)) {}

  const ExecSettings settings;
  const traces::Gpu& gpu;
  HostedMemory memory;
  // Pending warnings, which the next launch's outcome delivers.
  support::Warnings warnings;
};

class ModuleOnDevice final : public HostedModule {
 public:
  ModuleOnDevice(HostedContext& context, std::string name, std::vector<std::string_view> images,
                 std::optional<std::uint32_t> register_cap);
  ~ModuleOnDevice() override;

  void prepare() override;
  void check_as_driver() override;
  HostedKernel* find_kernel(std::string_view name) override;
  std::optional<HostedVariable> find_variable(std::string_view name) override;
  std::vector<std::string> kernel_names() override;

  // The members below require a module that is prepared.
  HostedContext& context() const { return context_; }
  // If it is machine code, it has no bodies.
  const isa::RunnableModule& runnable() const { return runnable_; }
  // The module's machine code, or what ptxas makes of its PTX on the first call. Throws support::Error.
  const workload::MachineCode& machine_code(bool fuses = true);
  const isa::CallGraph& calls() const { return *calls_; }
  // What the program or its build told the compiler.
  std::optional<std::uint32_t> register_cap() const { return register_cap_; }
  emulator::LoadedModule& loaded() { return *loaded_; }
  // Frees the variables that another version of the module does not share with it.
  void release_own_variables(const emulator::LoadedModule& version);

 private:
  void load();
  void load_ptx();

  HostedContext& context_;
  std::string name_;
  std::vector<std::string_view> images_;
  std::optional<std::uint32_t> register_cap_;

  std::once_flag tried_;
  std::exception_ptr failure_;
  // The PTX that the program loaded, if it runs as machine code.
  std::optional<isa::Module> compiled_ptx_;
  std::array<std::optional<workload::MachineCode>, 2> machine_code_;  // by whether ptxas may fuse
  isa::RunnableModule runnable_;
  std::optional<isa::CallGraph> calls_;
  std::optional<emulator::LoadedModule> loaded_;
  std::map<std::string, HostedKernel, std::less<>> kernels_;
};

}  // namespace ptxemu::hosting
