extern "C" __global__ void k(const float* x, float* y, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) { float e = __expf(2.f * x[i]); y[i] = __fdividef(e - 1.f, e + 1.f); }
}
