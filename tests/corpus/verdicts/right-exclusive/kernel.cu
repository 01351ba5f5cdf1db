extern "C" __global__ void k(const int* x, int* y, unsigned n) {
  unsigned t = threadIdx.x;
  if (blockIdx.x || t >= n) return;
  int s = 0;
  for (unsigned k = 0; k < t; k++) s += x[k];
  y[t] = s;
}
