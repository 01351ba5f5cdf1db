extern "C" __global__ void k(const float* x, float* y, int n) {
  float s = 0;
  for (int k = 0; k < n; k++) s += x[k];
  y[blockIdx.x * blockDim.x + threadIdx.x] = s;
}
