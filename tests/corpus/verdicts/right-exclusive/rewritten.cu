extern "C" __global__ void k(const int* x, int* y, unsigned n) {
  __shared__ int s[1024];
  unsigned t = threadIdx.x;
  if (blockIdx.x) return;
  s[t] = t < n ? x[t] : 0;
  __syncthreads();
  int a = 0;
  for (unsigned k = 0; k < t; k++) a += s[k];
  if (t < n) y[t] = a;
}
