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

// The body of every unimplemented call. It prints a message, once for each call, and returns "not supported".
int unimplemented(const char* call) noexcept;
// Returns the error "not supported". The runtime also keeps it as the thread's last error.
int note_unsupported() noexcept;

}  // namespace ptxemu::cuda
