extern "C" __global__ void part(const unsigned* x, unsigned* p, int rows) {
  unsigned s = 0;
  for (int r = blockIdx.x; r < rows; r += gridDim.x) s += x[r * 128 + threadIdx.x];
  p[blockIdx.x * blockDim.x + threadIdx.x] = s;
}
extern "C" __global__ void fin(const unsigned* p, unsigned* y, int nb) {
  unsigned s = 0;
  for (int b = 0; b < nb; b++) s += p[b * 128 + threadIdx.x];
  y[threadIdx.x] = s;
}
