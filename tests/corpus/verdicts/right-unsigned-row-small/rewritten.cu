extern "C" __global__ void k(const float* x, float* y, unsigned p) {
  y[blockIdx.x * blockDim.x + threadIdx.x] = x[blockIdx.x * p + threadIdx.x];
}
