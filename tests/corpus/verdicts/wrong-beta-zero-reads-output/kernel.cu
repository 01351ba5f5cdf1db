extern "C" __global__ void k(const float* x, float* y, float alpha, float beta, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float old = beta == 0.f ? 0.f : y[i];
  y[i] = fmaf(alpha, x[i], __fmul_rn(beta, old));
}
