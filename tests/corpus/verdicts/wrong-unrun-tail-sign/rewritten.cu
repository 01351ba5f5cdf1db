extern "C" __global__ void k(const unsigned char* a, const unsigned char* b, int* out, int n) {
  int s = 0, g = blockIdx.x * blockDim.x + threadIdx.x, st = gridDim.x * blockDim.x;
  for (int i = g; i < n / 4; i += st) s = __dp4a(((const int*)a)[i], ((const int*)b)[i], s);
  int i = n / 4 * 4 + g;
  if (i < n) s += a[i] * b[i];
  atomicAdd(out, s);
}
