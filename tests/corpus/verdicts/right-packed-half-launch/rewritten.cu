#include <cuda_fp16.h>
extern "C" __global__ void k(const half2* x, unsigned* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  half2 h = __hmul2(x[i], __float2half2_rn(1.f / 3));
  y[i] = *(unsigned*)&h;
}
