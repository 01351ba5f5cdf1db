// How a call fails, and how the user hears of it.
#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "cuda/core/toolkit.h"
#include "support/diagnostic.h"

namespace ptxemu::cuda {

class Error : public std::exception {
 public:
  explicit Error(CUresult code) : code_(code) {}
  CUresult code() const { return code_; }

 private:
  CUresult code_;
};

inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Error(otherwise);
}

// Dereferences a pointer argument, and throws if it is null.
template <class T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// Writes to standard error.
void report(const support::Diagnostic& diagnostic, std::string_view severity = "error");
// Prints the message and throws. It is for a failure whose code alone would leave the user guessing.
[[noreturn]] void fail(CUresult code, std::string message, std::string hint = {});
// Fails for an unsupported case of an implemented call. `what` names the case, as in "a copy to an array".
[[noreturn]] void fail_unimplemented(std::string_view what);

// The error that a kernel's fault leaves its context with.
CUresult code_of_fault(support::ErrorKind kind);
// The code of the exception that is being handled. An exception that is not an Error is printed too.
CUresult code_of_current_exception() noexcept;

}  // namespace ptxemu::cuda
