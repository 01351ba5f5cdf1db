extern "C" __global__ void k(const int* x, int* d, volatile int* f, int* y) {
  if (threadIdx.x) return;
  if (!blockIdx.x) {
    __stcg(d, *x);
    __threadfence();
    *f = 1;
  } else if (blockIdx.x == 1) {
    while (!*f);
    __threadfence();
    *y = __ldcg(d);
  }
}
