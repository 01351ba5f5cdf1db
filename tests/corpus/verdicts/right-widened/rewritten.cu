extern "C" __global__ void k(const float* x, float* y, int n, int p) {
  long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i * p];
}
