extern "C" __global__ void k(const float* x, float* y, int n) {
  for (int k = blockIdx.x * 512 + threadIdx.x; k < min(n, (int)blockIdx.x * 512 + 512); k += 128) y[k] = x[k] + 1;
}
