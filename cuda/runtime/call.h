// The runtime is written over the driver API, which uses the same error codes and the same handles. It adds an implicit
// context, the last error, the device code that is linked into the program, and its own argument types.
#pragma once

#include <exception>
#include <type_traits>

#include "cuda/runtime/toolkit.h"

namespace ptxemu::cuda::runtime {

class Failure : public std::exception {
 public:
  explicit Failure(cudaError_t code) : code_(code) {}
  cudaError_t code() const { return code_; }

 private:
  cudaError_t code_;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Failure(otherwise);
}

template <class T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// Converts an argument for the driver. Enumerations have the same values there, and the structures that are passed this
// way have the same layout.
template <class To, class From>
To convert(From from) {
  if constexpr (std::is_convertible_v<From, To>) {
    return from;
  } else if constexpr (std::is_enum_v<From>) {
    return static_cast<To>(from);
  } else if constexpr (std::is_class_v<From>) {
    return __builtin_bit_cast(To, from);
  } else if constexpr (std::is_pointer_v<To> && std::is_pointer_v<From>) {
    static_assert(sizeof(std::remove_pointer_t<To>) == sizeof(std::remove_pointer_t<From>));
    return static_cast<To>(const_cast<void*>(static_cast<const void*>(from)));
  } else {
    return reinterpret_cast<To>(from);
  }
}

// Calls the driver, and throws if that fails.
template <class... Parameters, class... Arguments>
void drive(CUresult (*function)(Parameters...), Arguments... arguments) {
  const CUresult result = function(convert<Parameters>(arguments)...);
  require(result == CUDA_SUCCESS, static_cast<cudaError_t>(result));
}

// Makes the primary context current, unless another is.
void ensure_context();
// The code of the exception that is being handled, which becomes the thread's last error.
cudaError_t result_of_failed_call() noexcept;
// The thread's last error is that of a launch whose result the program was not given.
void note_refused_launch() noexcept;

// Runs the body of a call that needs no context.
template <class Body>
cudaError_t call_without_context(Body body) noexcept {
  try {
    drive(cuInit, 0U);
    body();
    return cudaSuccess;
  } catch (...) {
    return result_of_failed_call();
  }
}

template <class Body>
cudaError_t call(Body body) noexcept {
  try {
    ensure_context();
    body();
    return cudaSuccess;
  } catch (...) {
    return result_of_failed_call();
  }
}

// Runs a call that only forwards to one of the driver's.
template <class Function, class... Arguments>
cudaError_t forward(Function* function, Arguments... arguments) noexcept {
  return call([&] { drive(function, arguments...); });
}

}  // namespace ptxemu::cuda::runtime
