// nvcc -ptx -arch=sm_80
extern "C" __global__ void k(const unsigned char* seq, uint4* counts, int reads, int len) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= reads) return;
  uint4 c = {0, 0, 0, 0};
  for (int base = 0; base < len; base += 256) {
    unsigned p = 0;
    int end = min(len, base + 256);
    for (int j = base; j < end; ++j) p += 1u << (8 * (seq[(size_t)r * len + j] & 3));
    c.x += p & 255; c.y += (p >> 8) & 255; c.z += (p >> 16) & 255; c.w += p >> 24;
  }
  counts[r] = c;
}
