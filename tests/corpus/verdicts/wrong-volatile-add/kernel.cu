extern "C" __global__ void k(const int* x, int* y) {
  if (!threadIdx.x) atomicAdd(y, x[blockIdx.x]);
}
