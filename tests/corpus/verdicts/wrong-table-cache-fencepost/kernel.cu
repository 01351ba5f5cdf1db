extern "C" __global__ void k(const unsigned* x, const unsigned* knots, unsigned* y, unsigned m, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (m == 0 || i >= n) return;
  unsigned j = x[i] % m;
  y[i] = knots[j + 1] - knots[j];
}
