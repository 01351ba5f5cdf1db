extern "C" __global__ void k(const float* x, const volatile float* b, float* y, int on) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = b[i];
  y[i] = on ? x[i] + v : x[i];
}
