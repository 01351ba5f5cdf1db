// The device code that nvcc put in the program, by the addresses that stand for its kernels and variables on the host.
#pragma once

#include <cstddef>

#include "cuda/runtime/toolkit.h"

namespace ptxemu::cuda::runtime {

// Takes a kernel's host function, or a handle from either API. The result may be a CUkernel.
CUfunction function_of(const void* kernel);
// Null unless it is a kernel's host function.
CUkernel registered_kernel(const void* host_function);
// The reverse; a handle that the program got in another way stays as it is.
const void* host_function_of(CUfunction function);

struct Symbol {
  CUdeviceptr address = 0;
  std::size_t size = 0;

  // Throws unless these bytes lie within the variable.
  void* part(std::size_t offset, std::size_t length) const;
};
Symbol symbol_of(const void* host_variable);

// Allocates the managed variables again after a reset, which has freed them.
void rebind_managed_variables();

}  // namespace ptxemu::cuda::runtime
