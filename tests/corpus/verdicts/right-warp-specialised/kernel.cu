// nvcc -ptx -arch=sm_80
extern "C" __global__ void k(const float* x, float* y, int tiles) {
  __shared__ float s[256];
  int t = threadIdx.x;  // 64 threads
  x += blockIdx.x * tiles * 256;
  float acc = 0.f;
  for (int it = 0; it < tiles; ++it) {
    for (int j = t; j < 256; j += 64) s[j] = x[it * 256 + j];
    __syncthreads();
    for (int j = 0; j < 4; ++j) acc = fmaf(s[j * 64 + t], s[255 - j * 64 - t], acc);
    __syncthreads();
  }
  y[blockIdx.x * 64 + t] = acc;
}
