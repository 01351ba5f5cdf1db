extern "C" __global__ void k(const int* m, const volatile float* x, float* y, unsigned n) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    float v = x[i];
    y[i] = m[i] == 7 ? v : 0;
  }
}
