extern "C" __global__ void k(const float* x, float* y, int n) {
  if (threadIdx.x) return;
  x += (size_t)blockIdx.x * n;
  y += (size_t)blockIdx.x * n;
  float m = -INFINITY, s = 0;
  for (int j = 0; j < n; j++) {
    float k = fmaxf(m, x[j]);
    s = s * __expf(m - k) + __expf(x[j] - k);
    m = k;
  }
  s = 1 / s;
  for (int j = 0; j < n; j++) y[j] = __expf(x[j] - m) * s;
}
