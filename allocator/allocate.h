// Register allocation: a module in, an allocated module and a spill report out.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "isa/diagnostic.h"
#include "isa/module.h"

namespace ptxemu::allocator {

enum class Algorithm : std::uint8_t { linear_scan };

struct Options {
  Algorithm algorithm = Algorithm::linear_scan;
  // The most 32-bit registers a thread may use, callees included. A kernel's lower .maxnreg wins.
  std::uint32_t max_registers = 255;
  // In place of max_registers, for these kernels.
  std::map<isa::FunctionId, std::uint32_t> kernel_max_registers;
};

struct SpilledValue {
  std::string function;
  std::string register_name;
  std::uint32_t line = 0;  // of its first definition
};

// Callees are included throughout.
struct KernelReport {
  std::string kernel;
  std::uint32_t cap = 0;
  std::uint32_t registers = 0;
  std::uint32_t max_live = 0;  // of the input
  std::uint64_t frame_bytes = 0;
  std::uint64_t static_spill_store_bytes = 0;
  std::uint64_t static_spill_load_bytes = 0;
  std::vector<SpilledValue> spilled;
};

struct Allocation {
  isa::Module module;
  std::vector<KernelReport> kernels;
};

// A cap that is too small for some instruction.
class CapError : public isa::Error {
 public:
  CapError(isa::Diagnostic diagnostic, std::uint32_t least) : Error(std::move(diagnostic)), least_cap_(least) {}

  // The least cap with which the whole module allocates.
  std::uint32_t least_cap() const { return least_cap_; }

 private:
  std::uint32_t least_cap_;
};

// `module` has been validated. Throws isa::Error.
Allocation allocate(const isa::Module& module, const Options& options);

// The most 32-bit registers that are live at once in a kernel and its callees.
std::uint32_t max_live(const isa::Module& module, isa::FunctionId kernel);

}  // namespace ptxemu::allocator
