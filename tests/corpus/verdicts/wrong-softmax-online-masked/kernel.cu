extern "C" __global__ void k(const float* x, float* y, int n) {
  if (threadIdx.x) return;
  x += (size_t)blockIdx.x * n;
  y += (size_t)blockIdx.x * n;
  float m = -INFINITY, s = 0;
  for (int j = 0; j < n; j++) m = fmaxf(m, x[j]);
  for (int j = 0; j < n; j++) s += expf(x[j] - m);
  for (int j = 0; j < n; j++) y[j] = expf(x[j] - m) / s;
}
