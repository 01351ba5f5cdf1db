extern "C" __global__ void k(const unsigned* x, unsigned* total) {
  unsigned v = x[blockIdx.x * blockDim.x + threadIdx.x] & 0xffu, steps = 0;
  while (v > 1) { v = (v & 1) ? 3 * v + 1 : v >> 1; steps++; }
  atomicAdd(total, steps);
}
