extern "C" __global__ void k(const unsigned* x, const unsigned* knots, unsigned* y, unsigned m, unsigned n) {
  __shared__ unsigned s[768];
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (m == 0 || blockIdx.x * blockDim.x >= n) return;
  bool cached = m <= 768;
  if (cached) for (unsigned j = threadIdx.x; j <= m; j += blockDim.x) s[j] = knots[j];
  __syncthreads();
  if (i >= n) return;
  unsigned j = x[i] % m;
  y[i] = cached ? s[j + 1] - s[j] : knots[j + 1] - knots[j];
}
