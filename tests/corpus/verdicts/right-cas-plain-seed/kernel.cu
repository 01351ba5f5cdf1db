extern "C" __global__ void k(const int* x, int* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicMax(y, x[i]);
}
