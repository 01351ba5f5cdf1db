extern "C" __global__ void k(const unsigned* x, unsigned* y, unsigned d) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = (unsigned)((double)x[i] / d);
}
