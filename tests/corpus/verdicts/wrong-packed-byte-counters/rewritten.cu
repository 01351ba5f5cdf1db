extern "C" __global__ void k(const unsigned char* x, unsigned* h, int n) {
  __shared__ unsigned s[64];
  int t = threadIdx.x;
  if (t < 64) s[t] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) { unsigned v = x[i]; atomicAdd(&s[v >> 2], 1u << (8 * (v & 3))); }
  __syncthreads();
  unsigned c = (s[t >> 2] >> (8 * (t & 3))) & 255u;
  if (c) atomicAdd(&h[t], c);
}
