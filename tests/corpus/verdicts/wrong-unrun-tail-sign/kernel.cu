extern "C" __global__ void k(const signed char* a, const signed char* b, int* out, int n) {
  int s = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) s += a[i] * b[i];
  atomicAdd(out, s);
}
