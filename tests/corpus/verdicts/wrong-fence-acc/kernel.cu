extern "C" __global__ void k(const int* x, int* a, unsigned* c, int* y) {
  if (threadIdx.x) return;
  atomicAdd(a, x[blockIdx.x]);
  __threadfence();
  if (atomicInc(c, gridDim.x - 1) == gridDim.x - 1) {
    __threadfence();
    *y = atomicAdd(a, 0);
  }
}
