extern "C" __global__ void k(const float* x, float* y, size_t n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < (int)n) y[i] = x[i];
}
