// A real GPU, through whichever CUDA driver the system has. It is loaded at run time, so building needs no toolkit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emulator/machine/launch.h"
#include "emulator/semantics/tensor_map.h"
#include "isa/module.h"
#include "support/diagnostic.h"

namespace ptxemu::verify {

struct GpuRange {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

// One module on the first device, with its memory. The members throw support::Error.
class RealGpu {
 public:
  explicit RealGpu(const isa::Module& module);
  RealGpu(const RealGpu&) = delete;
  RealGpu& operator=(const RealGpu&) = delete;
  ~RealGpu();

  std::string name() const;
  GpuRange allocate(std::uint64_t size);
  // Returns nothing if the driver's compiler has dropped the variable.
  std::optional<GpuRange> find_variable(const std::string& name) const;
  void write(std::uint64_t address, std::span<const std::byte> bytes) const;
  std::vector<std::byte> read(GpuRange range) const;
  // The map's address must be the GPU's.
  std::vector<std::byte> encode(const emulator::TensorMap& map) const;
  // Waits for the kernel to finish. Returns the driver's name for the error if it faulted.
  std::optional<std::string> launch(const std::string& kernel, emulator::Launch launch, bool is_cooperative) const;

 private:
  void load(const isa::Module& module);

  int device_ = 0;
  void* module_ = nullptr;
  std::vector<std::uint64_t> allocations_;
};

}  // namespace ptxemu::verify
