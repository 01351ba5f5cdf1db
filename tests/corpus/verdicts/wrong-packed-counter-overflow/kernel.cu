// nvcc -ptx -arch=sm_80
extern "C" __global__ void k(const unsigned char* seq, uint4* counts, int reads, int len) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= reads) return;
  uint4 c = {0, 0, 0, 0};
  for (int j = 0; j < len; ++j) {
    unsigned b = seq[(size_t)r * len + j] & 3;
    c.x += b == 0; c.y += b == 1; c.z += b == 2; c.w += b == 3;
  }
  counts[r] = c;
}
