extern "C" __global__ void k(const float* __restrict__ x, float* __restrict__ y, int n) {
  __shared__ float t[132];
  long long base = blockIdx.x * 128ll, i = base + threadIdx.x;
  if (base >= n) return;
  for (int j = threadIdx.x; j < 132; j += 128) t[j] = x[min(max(base + j - 2, 0ll), n - 1ll)];
  __syncthreads();
  if (i >= n) return;
  float s = 0;
  for (int d = 0; d < 5; d++) s += t[threadIdx.x + d];
  y[i] = s * 0.2f;
}
