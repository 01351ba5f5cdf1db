#include <cuda_fp16.h>
extern "C" __global__ void k(const half2* x, unsigned* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float2 v = __half22float2(x[i]);
  y[i] = __half_as_ushort(__float2half(v.x / 3)) | (unsigned)__half_as_ushort(__float2half(v.y / 3)) << 16;
}
