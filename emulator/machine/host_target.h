// Compiles a function once for each kind of host, and picks among the copies at run time.
#pragma once

#include <cstdint>

namespace ptxemu::emulator {

enum class HostTarget : std::uint8_t { portable, avx2 };

#if defined(__x86_64__)
#define PTXEMU_AVX2 gnu::target("avx2,fma,bmi,bmi2,popcnt")
inline HostTarget best_host_target() {
  const bool capable =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  return capable ? HostTarget::avx2 : HostTarget::portable;
}
#else
#define PTXEMU_AVX2
inline HostTarget best_host_target() { return HostTarget::portable; }
#endif

// Each copy inlines all that it can see, and so compiles that for its own target. What stays out of line is portable,
// so no shared inline function can leak AVX2 into the portable path.
template <auto Function>
struct Copies;

template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct Copies<Function> {
  [[gnu::flatten]] static Result portable(Arguments... arguments) { return Function(arguments...); }
  [[gnu::flatten, PTXEMU_AVX2]] static Result avx2(Arguments... arguments) { return Function(arguments...); }
};

template <auto Function>
auto compiled_for(HostTarget target) {
  return target == HostTarget::avx2 ? &Copies<Function>::avx2 : &Copies<Function>::portable;
}

}  // namespace ptxemu::emulator
