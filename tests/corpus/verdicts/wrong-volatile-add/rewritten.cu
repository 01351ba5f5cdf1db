extern "C" __global__ void k(const int* x, volatile int* y) {
  if (!threadIdx.x) *y += x[blockIdx.x];
}
