// Compiles a function once for each kind of host, and picks among the copies at run time.
#pragma once

#include <cstdint>

namespace ptxemu::emulator {

enum class HostTarget : std::uint8_t { portable, avx2, avx512 };

#if defined(__x86_64__)
#define PTXEMU_AVX2 gnu::target("avx2,fma,bmi,bmi2,popcnt")
#define PTXEMU_AVX512 gnu::target("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512vl,avx512bw,avx512dq,avx512cd")
inline HostTarget best_host_target() {
  const bool capable =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  if (!capable) return HostTarget::portable;
  const bool has_avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd");
  return has_avx512 ? HostTarget::avx512 : HostTarget::avx2;
}
#else
#define PTXEMU_AVX2
#define PTXEMU_AVX512
inline HostTarget best_host_target() { return HostTarget::portable; }
#endif

// Each copy is flattened, so everything that it inlines is compiled for its target. Whatever stays out of line is
// portable, so no shared inline function can leak AVX2 into the portable path.
template <auto Function>
struct HostCopies;

template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct HostCopies<Function> {
  [[gnu::flatten, gnu::noinline]] static Result portable(Arguments... arguments) { return Function(arguments...); }
  [[gnu::flatten, gnu::noinline, PTXEMU_AVX2]] static Result avx2(Arguments... arguments) {
    return Function(arguments...);
  }
  [[gnu::flatten, gnu::noinline, PTXEMU_AVX512]] static Result avx512(Arguments... arguments) {
    return Function(arguments...);
  }
};

template <auto Function, HostTarget Host>
inline constexpr auto copy_for = [] {
  if constexpr (Host == HostTarget::avx512) return &HostCopies<Function>::avx512;
  if constexpr (Host == HostTarget::avx2) return &HostCopies<Function>::avx2;
  if constexpr (Host == HostTarget::portable) return &HostCopies<Function>::portable;
}();

// Returns `pick.operator()<host>()`.
template <class Pick>
auto for_host(HostTarget host, Pick pick) {
  if (host == HostTarget::avx512) return pick.template operator()<HostTarget::avx512>();
  if (host == HostTarget::avx2) return pick.template operator()<HostTarget::avx2>();
  return pick.template operator()<HostTarget::portable>();
}

template <auto Function>
decltype(Function) compiled_for(HostTarget host) {
  return for_host(host, []<HostTarget Host>() { return copy_for<Function, Host>; });
}

}  // namespace ptxemu::emulator
