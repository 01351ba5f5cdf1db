#include "cuda/blas/host_blas.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "cuda/core/error.h"

namespace ptxemu::cuda::blas {
namespace {

void* library() {
  static void* const opened = [] {
    void* const handle = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) {
      report({.message = fmt::format("cuBLAS needs OpenBLAS here: {}", dlerror()),
              .hint = "install it; Debian's package is libopenblas0"});
    }
    return handle;
  }();
  return opened;
}

}  // namespace

bool has_host_blas() noexcept { return library() != nullptr; }

void* host_routine(const std::string& name) {
  void* const routine = dlsym(library(), name.c_str());
  if (routine == nullptr)
    throw support::Error(support::ErrorKind::unsupported, "this OpenBLAS was built without " + name);
  return routine;
}

}  // namespace ptxemu::cuda::blas
