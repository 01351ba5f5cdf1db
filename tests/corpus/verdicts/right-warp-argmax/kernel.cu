extern "C" __global__ void k(const int* x, int* out, int n) {
  if (threadIdx.x || n <= 0) return;
  x += (size_t)blockIdx.x * n;
  int best = x[0], at = 0;
  for (int i = 1; i < n; i++) if (x[i] > best) { best = x[i]; at = i; }
  out[blockIdx.x] = at;
}
