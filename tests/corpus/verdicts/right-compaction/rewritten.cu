extern "C" __global__ void k(const int* x, int* y, int* c) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int v = x[i];
  unsigned m = __ballot_sync(~0u, v > 0);
  int l = threadIdx.x % 32, b = 0;
  if (l == 0) b = atomicAdd(c, __popc(m));
  b = __shfl_sync(~0u, b, 0);
  if (v > 0) y[b + __popc(m & ((1u << l) - 1))] = v;
}
