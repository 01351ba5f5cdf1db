// What generate.cmake lists from the toolkit's headers, for each of the two libraries.
#pragma once

#include <span>
#include <string_view>

namespace ptxemu::cuda {

struct ExportedCall {
  std::string_view symbol;
  int (*address)();  // whatever its true type
};
// Sorted by symbol.
std::span<const ExportedCall> exported_calls();

// The CUDA version that brought a signature of a driver call. The second one has the symbol NAME_v2, and so on.
struct CallVersion {
  std::string_view name;
  int since;
};
std::span<const CallVersion> call_versions();

struct ErrorName {
  int code;
  const char* name;
};
std::span<const ErrorName> error_names();

// The body of every call that has no other: says so, once for each, and returns the error "not supported".
int unimplemented(const char* call) noexcept;
// Lets the runtime keep that as the thread's last error.
int note_unsupported() noexcept;

}  // namespace ptxemu::cuda
