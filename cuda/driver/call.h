// The wrapper around every call of the driver API, and helpers for common kinds of argument.
#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <span>
#include <type_traits>

#include "cuda/core/device.h"

namespace ptxemu::cuda {

std::mutex& lock_for_call();
CUresult result_of_failed_call() noexcept;

// Runs the body under the library's lock, and turns what it throws into a code.
template <class Body>
CUresult call(Body body) noexcept {
  try {
    const std::scoped_lock lock(lock_for_call());
    body();
    return CUDA_SUCCESS;
  } catch (...) {
    return result_of_failed_call();
  }
}

// The same for a body that gives the call's one result.
template <class Result, class Body>
CUresult answer(Result* result, Body body) noexcept {
  return call([&] {
    Result& place = at(result);
    place = body();
  });
}

// Stores an optional result, unless the pointer is null.
template <class Result>
void offer(Result* result, std::type_identity_t<Result> value) {
  if (result != nullptr) *result = value;
}

template <class T>
std::span<T> array_at(T* first, std::size_t count) {
  require(first != nullptr || count == 0);
  return {first, count};
}

// Fills an optional array with as many values as fit, and then with zeros.
template <class T, class Values>
void offer_array(T* first, std::size_t room, const Values& values) {
  for (std::size_t i = 0; first != nullptr && i < room; ++i) first[i] = i < values.size() ? values[i] : T{};
}

inline Context& allocating_context() {
  Context& context = current_context();
  check_safe_during_capture();
  return context;
}

inline void check_flags(unsigned long long flags, unsigned long long known) { require((flags & ~known) == 0); }

}  // namespace ptxemu::cuda
