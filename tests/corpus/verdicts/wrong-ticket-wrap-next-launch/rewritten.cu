__device__ unsigned ticket, acc;
extern "C" __global__ void k(const unsigned* x, unsigned* out, unsigned n) {
  unsigned s = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) s += x[i];
  s = __reduce_add_sync(~0u, s);
  if (threadIdx.x == 0) {
    atomicAdd(&acc, s);
    __threadfence();
    if (atomicInc(&ticket, gridDim.x) == gridDim.x - 1) { __threadfence(); *out = atomicExch(&acc, 0u); }
  }
}
