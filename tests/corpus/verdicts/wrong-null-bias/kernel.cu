extern "C" __global__ void k(const float* x, const float* b, float* y, int on) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = on ? x[i] + b[i] : x[i];
}
