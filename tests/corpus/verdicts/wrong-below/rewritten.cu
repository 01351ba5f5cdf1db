extern "C" __global__ void k(const volatile float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    float p = x[i - 1];
    y[i] = x[i] - (i ? p : 0);
  }
}
