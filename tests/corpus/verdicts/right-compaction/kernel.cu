extern "C" __global__ void k(const int* x, int* y, int* c) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (x[i] > 0) y[atomicAdd(c, 1)] = x[i];
}
