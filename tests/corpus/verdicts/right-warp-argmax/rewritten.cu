extern "C" __global__ void k(const int* x, int* out, int n) {
  if (n <= 0) return;
  x += (size_t)blockIdx.x * n;
  int best = x[0], at = 0;
  for (unsigned i = threadIdx.x; i < (unsigned)n; i += 32) { int v = x[i]; if (v > best) { best = v; at = i; } }
  int top = __reduce_max_sync(~0u, best);
  at = __reduce_min_sync(~0u, best == top ? at : 0x7fffffff);
  if (threadIdx.x == 0) out[blockIdx.x] = at;
}
