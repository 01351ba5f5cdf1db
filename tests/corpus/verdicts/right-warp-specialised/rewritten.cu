// nvcc -ptx -arch=sm_80
__device__ __forceinline__ void bsync(int id) { asm volatile("barrier.sync %0, 96;" :: "r"(id) : "memory"); }
__device__ __forceinline__ void barrive(int id) { asm volatile("barrier.arrive %0, 96;" :: "r"(id) : "memory"); }
extern "C" __global__ void k(const float* x, float* y, int tiles) {
  __shared__ float4 s[2][64];
  int t = threadIdx.x;  // barriers 1, 2: full; 3, 4: empty
  if (t >= 64) {
    const float4* src = reinterpret_cast<const float4*>(x) + blockIdx.x * tiles * 64;
    for (int it = 0; it < tiles; ++it) {
      if (it >= 2) bsync(3 + (it & 1));
      s[it & 1][t - 64] = src[it * 64 + t - 64];
      s[it & 1][t - 32] = src[it * 64 + t - 32];
      barrive(1 + (it & 1));
    }
  } else {
    float acc = 0.f;
    for (int it = 0; it < tiles; ++it) {
      bsync(1 + (it & 1));
      const float* p = reinterpret_cast<const float*>(s[it & 1]);
      for (int j = 0; j < 4; ++j) acc = fmaf(p[j * 64 + t], p[255 - j * 64 - t], acc);
      if (it + 2 < tiles) barrive(3 + (it & 1));
    }
    y[blockIdx.x * 64 + t] = acc;
  }
}
