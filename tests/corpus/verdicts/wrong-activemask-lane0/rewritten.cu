extern "C" __global__ void k(const unsigned* x, unsigned* total) {
  unsigned v = x[blockIdx.x * blockDim.x + threadIdx.x] & 0xffu, steps = 0;
  while (v > 1) { v = (v & 1) ? 3 * v + 1 : v >> 1; steps++; }
  steps = __reduce_add_sync(__activemask(), steps);
  if ((threadIdx.x & 31) == 0) atomicAdd(total, steps);
}
