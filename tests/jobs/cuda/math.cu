// The math library, narrow floats and SIMD intrinsics, through identities that give each input back.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "block_sum.cuh"

template <class Identity>
__device__ unsigned sum_through(const unsigned* in, Identity identity) {
  __shared__ unsigned sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, static_cast<unsigned>(llround(static_cast<double>(identity(in[threadIdx.x])))));
  __syncthreads();
  return sum;
}

template <class Real>
__device__ Real there_and_back(Real x) {
  x = expm1(log1p(x));
  x = sinh(asinh(cbrt(pow(x, Real(3)))));
  x = 1024 * erfinv(erf(tan(atan2(x, Real(1024)))));
  return x * hypot(sin(x * Real(1e7)), cos(x * Real(1e7))) * tgamma(Real(2) + fmod(Real(2) * rint(x), Real(2)));
}

BLOCK_SUM(single_precision) { return sum_through(in, there_and_back<float>); }
BLOCK_SUM(double_precision) { return sum_through(in, there_and_back<double>); }

BLOCK_SUM(intrinsics) {
  return sum_through(in, [](float x) { return __fdividef(__fmul_ru(__expf(__logf(x + 1)), 3), __fsqrt_rz(9)) - 1; });
}

// The inputs have ten bits, so a half holds one whole, and the narrower types hold pieces.
BLOCK_SUM(narrow_floats) {
  return sum_through(in, [](unsigned x) {
    const __nv_bfloat16 high = __uint2bfloat16_rn(x / 8);
    const __nv_fp8_e4m3 low(x % 8);
    const __half2 both =
        __hfma2(__half2half2(__bfloat162float(high)), __floats2half2_rn(8, 0), __half2half2(__half(low)));
    return __low2float(both);
  });
}

BLOCK_SUM(simd) {
  return sum_through(in, [](unsigned x) { return __vabsdiffu2(__vaddus2(x, 0x10001), __vsetgeu4(x, 0) & 0x10001); });
}
