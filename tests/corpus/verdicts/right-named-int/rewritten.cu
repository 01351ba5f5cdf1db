extern "C" __global__ void k(const float* x, int* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i] * 333.4f;
}
