extern "C" __global__ void k(const int* x, int* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int v = x[i], o = *y, a;
  do {
    a = o;
    o = atomicCAS(y, a, max(a, v));
  } while (a != o);
}
