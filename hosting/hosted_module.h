// The device code of a hosted program. Nothing is decompressed, parsed or decoded before it is needed, or twice.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/instruction.h"
#include "isa/module.h"
#include "memory/address_space.h"

namespace ptxemu::hosting {

class KernelVersions;
class ModuleOnDevice;

struct KernelParameter {
  std::uint64_t offset = 0;  // in a buffer that holds them all, each aligned as it is declared
  std::uint64_t size = 0;
};

// What cudaFuncGetAttributes reports.
struct KernelAttributes {
  // What its directives allow. Its registers may allow fewer.
  std::uint32_t max_threads_per_block = 0;
  std::uint64_t static_shared_bytes = 0;
  std::uint64_t constant_bytes = 0;
  std::uint64_t local_bytes = 0;
  std::uint32_t target_sm = 0;  // 80 for .target sm_80
};

// A kernel lasts until its module is unloaded.
class HostedKernel {
 public:
  HostedKernel(ModuleOnDevice& module, isa::FunctionId id);
  ~HostedKernel();

  // The module as it was written, before any allocation.
  const isa::Module& module() const;
  isa::FunctionId id() const;
  // The function has the kernel's name and tuning directives.
  const isa::Function& function() const;
  const std::vector<KernelParameter>& parameters() const { return parameters_; }
  // Worked out at the first call. Throws support::Error.
  const KernelAttributes& attributes();
  // For each thread, within --maxreg: ptxas's count where that is installed, and else an estimate. The first call is
  // slow.
  std::uint32_t registers();
  // Whether its registers leave room for such a block. It asks for the count only if there is a doubt.
  bool has_registers_for(std::uint32_t threads);

  KernelVersions& versions() const { return *versions_; }

 private:
  std::uint32_t estimated_registers();

  std::unique_ptr<KernelVersions> versions_;
  std::vector<KernelParameter> parameters_;
  std::mutex mutex_;
  std::optional<KernelAttributes> attributes_;
  std::optional<std::uint32_t> estimate_;
  std::optional<std::uint32_t> registers_;
  std::uint32_t roomy_block_ = 0;  // the largest that was found to fit beyond doubt
};

struct HostedVariable {
  // The address is generic, for a .const variable too. That of a managed one is also its address on the host.
  memory::Allocation allocation;
  bool is_managed = false;
};

// The first call of any member parses the PTX, and allocates and initialises its variables. If that fails, every call
// throws: isa::NoCodeError if the images hold no code for the GPU, and support::Error otherwise.
// Once it has succeeded, the members, and those of the kernels, may be called during another thread's launch.
class HostedModule {
 public:
  virtual ~HostedModule() = default;

  // For a caller that must report bad PTX at once.
  virtual void prepare() = 0;
  // Throws ErrorKind::invalid_ptx if a driver's compiler would refuse the module, although it could run here.
  virtual void check_as_driver() = 0;
  // These look up names as the PTX spells them, and return null, or nothing, if there is no such name.
  virtual HostedKernel* find_kernel(std::string_view name) = 0;
  virtual std::optional<HostedVariable> find_variable(std::string_view name) = 0;
  virtual std::vector<std::string> kernel_names() = 0;
};

}  // namespace ptxemu::hosting
