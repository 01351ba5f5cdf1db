extern "C" __global__ void k(const unsigned* x, unsigned* out, unsigned n) {
  if (blockIdx.x || threadIdx.x) return;
  unsigned s = 0;
  for (size_t i = 0; i < n; i++) s += x[i];
  *out = s;
}
