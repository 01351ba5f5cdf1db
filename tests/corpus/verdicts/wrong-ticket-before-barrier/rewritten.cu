extern "C" __global__ void k(const unsigned* x, volatile unsigned* p, unsigned* y, unsigned* ticket, int rows) {
  __shared__ bool last;
  unsigned s = 0;
  for (int r = blockIdx.x; r < rows; r += gridDim.x) s += x[r * 128 + threadIdx.x];
  p[blockIdx.x * blockDim.x + threadIdx.x] = s;
  __threadfence();
  if (threadIdx.x == 0) { last = atomicInc(ticket, gridDim.x - 1) == gridDim.x - 1; __threadfence(); }
  __syncthreads();
  if (last) {
    s = 0;
    for (int b = 0; b < gridDim.x; b++) s += p[b * 128 + threadIdx.x];
    y[threadIdx.x] = s;
  }
}
