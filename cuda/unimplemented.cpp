// The answer of a call that is not implemented.
#include <cstdio>
#include <mutex>
#include <set>

#include "cuda/generated.h"

namespace ptxemu::cuda {

int unimplemented(const char* call) noexcept {
  static std::mutex mutex;
  static std::set<std::string_view> named;
  const std::scoped_lock lock(mutex);
  if (named.insert(call).second) std::fprintf(stderr, "ptxemu: error: %s is not implemented\n", call);
  return note_unsupported();
}

}  // namespace ptxemu::cuda
