// The host's BLAS and LAPACK. It is loaded at the first call of cuBLAS, since it starts threads in every process.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

namespace ptxemu::cuda::blas {

// If not, it says so once.
bool has_host_blas() noexcept;
// Throws support::Error if there is no such routine.
void* host_routine(const std::string& name);

template <class T>
inline constexpr char letter_of = std::same_as<T, float>                 ? 's'
                                  : std::same_as<T, double>              ? 'd'
                                  : std::same_as<T, std::complex<float>> ? 'c'
                                                                         : 'z';

// Calls the routine for elements of type T, such as sgemm for "gemm", as Fortran would: everything by reference, and
// then the length of each letter. A routine that has fewer letters ignores the rest.
template <class T, class... Arguments>
void call_host(std::string_view name, Arguments... arguments) {
  const auto by_reference = []<class Value>(Value& value) -> const void* {
    if constexpr (std::is_pointer_v<Value>) {
      return value;
    } else {
      return &value;
    }
  };
  using Length = std::size_t;
  using Routine = void(decltype(by_reference(arguments))..., Length, Length, Length, Length);
  reinterpret_cast<Routine*>(host_routine(letter_of<T> + std::string(name) + '_'))(by_reference(arguments)..., 1, 1, 1,
                                                                                   1);
}

}  // namespace ptxemu::cuda::blas
