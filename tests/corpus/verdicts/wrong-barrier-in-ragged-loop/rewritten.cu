// nvcc -ptx -arch=sm_80
extern "C" __global__ void k(const unsigned* x, unsigned* runs, int n) {
  __shared__ unsigned s[128];
  int t = threadIdx.x; unsigned c = 0;
  if (t == 0) *runs = 0;
  for (int i = t; i < n; i += 128) {
    s[t] = x[i] & 3;
    __syncthreads();
    if (t > 0) c += s[t] != s[t - 1];
    __syncthreads();
  }
  __syncthreads();
  atomicAdd(runs, c);
}
