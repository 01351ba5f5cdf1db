// Converts the runtime's descriptions of a copy to the driver's.
#pragma once

#include <cstddef>

#include "cuda/runtime/toolkit.h"

namespace ptxemu::cuda::runtime {

CUDA_MEMCPY3D box_copy(const cudaMemcpy3DParms& copy);
// The same, but widths count bytes in an array too, and not its elements.
CUDA_MEMCPY3D box_copy_in_bytes(const cudaMemcpy3DParms& copy);
CUDA_MEMCPY3D linear_copy(void* to, const void* from, std::size_t size, cudaMemcpyKind kind);
CUDA_MEMCPY3D copy_to_symbol(const void* symbol, const void* from, std::size_t size, std::size_t offset,
                             cudaMemcpyKind kind);
CUDA_MEMCPY3D copy_from_symbol(void* to, const void* symbol, std::size_t size, std::size_t offset, cudaMemcpyKind kind);
// The reverse of box_copy.
cudaMemcpy3DParms runtime_copy(const CUDA_MEMCPY3D& copy);

}  // namespace ptxemu::cuda::runtime
