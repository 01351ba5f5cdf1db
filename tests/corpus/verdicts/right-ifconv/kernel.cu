extern "C" __global__ void k(const int* m, const float* x, float* y, unsigned n) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = m[i] == 7 ? x[i] : 0;
}
