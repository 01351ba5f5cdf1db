// nvcc -ptx -arch=sm_90a
extern "C" __global__ void k(const float* x, float* y, int tiles) {
  for (int it = 0; it < tiles; ++it) {
    int base = (blockIdx.x * tiles + it) * 256;
    for (int j = threadIdx.x; j < 256; j += 128) y[base + j] = x[base + j] - x[base + 255 - j];
  }
}
