// Machine code as a module. Each kernel is disassembled when it is first asked for.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "isa/module.h"

namespace ptxemu::workload {

// Everything throws support::Error.
class MachineCode {
 public:
  // The cubins are for one architecture. `name` stands for them in messages.
  MachineCode(std::string name, std::vector<std::string> cubins);
  // One that was compiled from this module, and takes its types and its lines from it.
  MachineCode(const isa::Module& ptx, std::string cubin);

  // All these modules number their functions alike. This one has no bodies, and needs no disassembler.
  isa::Module declarations() const;
  isa::Module with_kernels(std::span<const std::string> mangled_names) const;
  isa::Module with_all_kernels() const;

 private:
  template <class Predicate>
  isa::Module load(Predicate is_wanted) const;

  std::string name_;
  std::vector<std::shared_ptr<const std::string>> cubins_;
  const isa::Module* ptx_ = nullptr;
};

// A table of function pointers, such as a vtable, holds other addresses in machine code than in PTX.
bool holds_functions(const isa::Module& module, std::string_view name);

// A cubin has no types. This gives its parameters and variables those of their namesakes in PTX, if they are as large.
void adopt_types(isa::Module& machine_code, const isa::Module& ptx);

}  // namespace ptxemu::workload
