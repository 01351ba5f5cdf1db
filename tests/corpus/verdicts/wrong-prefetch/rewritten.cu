extern "C" __global__ void k(const volatile float* x, float* y, int n) {
  float s = 0, v = n > 0 ? x[0] : 0;
  for (int k = 0; k < n; k++) {
    float w = x[k + 1];
    s += v;
    v = w;
  }
  y[blockIdx.x * blockDim.x + threadIdx.x] = s;
}
