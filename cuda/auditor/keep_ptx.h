// Makes NVRTC and nvJitLink keep the PTX in their cubins, which they do when given -lineinfo.
//
// Python packages find their own copies of them by path, and the calls by dlsym, so neither the library path nor a
// preloaded definition could add that option.
#pragma once

#include <cstdint>
#include <string_view>

namespace ptxemu::cuda::auditor {

bool is_compiler(std::string_view library);
// The address that a symbol of such a library is to be bound to.
std::uintptr_t bind_keeping_ptx(std::string_view name, std::uintptr_t address);

}  // namespace ptxemu::cuda::auditor
