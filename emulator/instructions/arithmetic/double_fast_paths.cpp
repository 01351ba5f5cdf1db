#include "emulator/instructions/arithmetic/double_fast_paths.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "emulator/machine/block_state.h"
#include "emulator/machine/host_rows.h"

namespace ptxemu::emulator::fast_path {

#if defined(__x86_64__)
namespace {

// `first` has lanes 0, 1, 4 and 5 of an octet, and `second` has the other four.
struct Doubles {
  __m256d first;
  __m256d second;
};

class DoubleSource {
 public:
  DoubleSource(RegisterFile& file, Slot slot) : low_(file.source(slot)), high_(file.source(slot, 1)) {}

  [[PTXEMU_AVX2]] Doubles operator()(std::uint32_t warp, std::uint32_t octet) const {
    const auto low = reinterpret_cast<__m256>(octets(low_[warp])[octet]);
    const auto high = reinterpret_cast<__m256>(octets(high_[warp])[octet]);
    return {_mm256_castps_pd(_mm256_unpacklo_ps(low, high)), _mm256_castps_pd(_mm256_unpackhi_ps(low, high))};
  }

 private:
  Column low_;
  Column high_;
};

template <DoubleOperation Operation>
[[PTXEMU_AVX2]] __m256d compute(__m256d a, __m256d b, __m256d c) {
  switch (Operation) {
    case DoubleOperation::add: return a + b;
    case DoubleOperation::sub: return a - b;
    case DoubleOperation::mul: return a * b;
    case DoubleOperation::div: return a / b;
    case DoubleOperation::fma: break;
  }
  return _mm256_fmadd_pd(a, b, c);
}

// Writes the results and returns true, unless one of them is a NaN.
template <DoubleOperation Operation>
[[PTXEMU_AVX2]] bool run_warp(const std::array<DoubleSource, 3>& sources, Row& low_result, Row& high_result,
                              std::uint32_t warp, auto mask) {
  Row low;
  Row high;
  __m256d unordered{};
  for (std::uint32_t i = 0; i < octets_per_row; ++i) {
    const Doubles a = sources[0](warp, i);
    const Doubles b = sources[1](warp, i);
    const Doubles c = sources[2](warp, i);
    const __m256d first = compute<Operation>(a.first, b.first, c.first);
    const __m256d second = compute<Operation>(a.second, b.second, c.second);
    unordered = _mm256_or_pd(unordered, _mm256_cmp_pd(first, second, _CMP_UNORD_Q));
    octets(low)[i] =
        reinterpret_cast<Octet>(_mm256_shuffle_ps(_mm256_castpd_ps(first), _mm256_castpd_ps(second), 0x88));
    octets(high)[i] =
        reinterpret_cast<Octet>(_mm256_shuffle_ps(_mm256_castpd_ps(first), _mm256_castpd_ps(second), 0xdd));
  }
  if (_mm256_movemask_pd(unordered) != 0) return false;
  HostRows<HostTarget::avx2>::write(low_result, low, mask);
  HostRows<HostTarget::avx2>::write(high_result, high, mask);
  return true;
}

template <DoubleOperation Operation>
void run(const Op& op, BlockState& block, const LaneSet& lanes) {
  RegisterFile& file = block.registers;
  const auto flags_of = [&](Slot slot) { return file.state_of(slot).flags | file.state_of(slot, 1).flags; };
  const int read = flags_of(op.sources[0]) | flags_of(op.sources[1]) | flags_of(op.sources.back());
  if ((read & RegisterState::varying) == 0) return op.slow_path(op, block, lanes);

  const std::array sources{DoubleSource(file, op.sources[0]), DoubleSource(file, op.sources[1]),
                           DoubleSource(file, op.sources.back())};
  Row* const low = &file.row(0, op.results[0]);
  Row* const high = &file.row(0, op.results[0], 1);
  std::uint32_t with_nans = 0;
  lanes.for_each_warp([&](std::uint32_t warp, auto mask) {
    if (!run_warp<Operation>(sources, low[warp], high[warp], warp, mask)) with_nans |= 1U << warp;
  });
  if (with_nans == 0) return;
  LaneSet rest;
  for (const std::uint32_t warp : SetBits(with_nans)) rest.add(warp, lanes[warp]);
  op.slow_path(op, block, rest);
}

template <DoubleOperation Operation>
Handler wide_copy(HostTarget) {
  return copy_for<&run<Operation>, HostTarget::avx2>;
}

}  // namespace

FastPath on_doubles(DoubleOperation operation, HostTarget host) {
  using enum DoubleOperation;
  constexpr std::array handlers{&wide_copy<add>, &wide_copy<sub>, &wide_copy<mul>, &wide_copy<fma>, &wide_copy<div>};
  return host == HostTarget::portable ? nullptr : handlers[static_cast<std::size_t>(operation)];
}
#else
FastPath on_doubles(DoubleOperation, HostTarget) { return nullptr; }
#endif

}  // namespace ptxemu::emulator::fast_path
