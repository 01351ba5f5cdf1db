// nvcc -ptx -arch=sm_80
extern "C" __global__ void k(const unsigned* x, int* lock, volatile unsigned* st) {
  unsigned v = x[blockIdx.x * blockDim.x + threadIdx.x];
  while (atomicCAS(lock, 0, 1)) {}
  __threadfence();
  st[0] = min(st[0], v); st[1] = max(st[1], v); st[2] = st[2] + v;
  __threadfence();
  atomicExch(lock, 0);
}
