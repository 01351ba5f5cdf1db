extern "C" __global__ void k(const float* x, float* y, unsigned p) {
  y[blockIdx.x * blockDim.x + threadIdx.x] = x[(size_t)blockIdx.x * p + threadIdx.x];
}
