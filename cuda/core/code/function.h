// A kernel of a loaded module, with the attributes that the program has given it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cuda/core/toolkit.h"
#include "hosting/hosted_module.h"
#include "isa/architecture.h"

namespace ptxemu::cuda {

class Module;

using FunctionSettings = std::map<CUfunction_attribute, int>;

class Function {
 public:
  Function(Module& module, hosting::HostedKernel& hosted);

  // A graph may still hold a function after its module is unloaded. Then module() and hosted() throw.
  bool is_loaded() const { return module_ != nullptr; }
  Module& module() const;
  hosting::HostedKernel& hosted() const;
  void unload() { module_ = nullptr; }

  const std::string& name() const { return hosted().function().name; }
  // Whether the kernel could wait for the host or for another stream.
  bool may_wait() const;

  int attribute(CUfunction_attribute attribute) const;
  // Throws unless the attribute can be set to this.
  void check_setting(CUfunction_attribute attribute, int value) const;
  // The cluster shape that its directives or its attributes require.
  std::optional<isa::Dim3> required_cluster() const;
  std::uint32_t max_cluster_size() const;
  // On one SM, given the kernel's preference between shared memory and cache, or given all the shared memory.
  std::uint32_t resident_blocks(std::uint32_t threads, std::uint64_t dynamic_shared) const;
  std::uint32_t most_resident_blocks(std::uint32_t threads, std::uint64_t dynamic_shared) const;

  FunctionSettings settings;
  CUfunc_cache cache_config = CU_FUNC_CACHE_PREFER_NONE;
  // The settings of the library kernel that this is an instance of. The function's own settings override them.
  std::shared_ptr<const FunctionSettings> inherited_settings;

  // What cuFuncSetBlockShape, cuParamSetv and their like keep for cuLaunchGrid.
  struct PreparedLaunch {
    isa::Dim3 block;
    unsigned dynamic_shared = 0;
    std::vector<std::byte> arguments;
    std::size_t argument_bytes = 0;
  };
  PreparedLaunch prepared;

 private:
  int setting(CUfunction_attribute attribute, int otherwise) const;
  std::uint32_t carveout() const;
  std::uint32_t resident_on(const isa::Architecture& gpu, std::uint32_t threads, std::uint64_t dynamic_shared) const;

  Module* module_;
  hosting::HostedKernel& hosted_;
};

}  // namespace ptxemu::cuda
