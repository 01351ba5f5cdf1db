extern "C" __global__ void k(const float* x, float* y, int n) {
  long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float s = 0;
  for (int d = -2; d <= 2; d++) s += x[min(max(i + d, 0ll), n - 1ll)];
  y[i] = s * 0.2f;
}
