#include <cuda_fp16.h>
extern "C" __global__ void k(const half2* x, unsigned* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float2 v = __half22float2(x[i]);
  half2 h = __floats2half2_rn(v.x / 3, v.y / 3);
  y[i] = *(unsigned*)&h;
}
