extern "C" __global__ void k(const int* x, volatile int* y, unsigned n) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && x[i] == 7 && *y != 1) *y = 1;
}
