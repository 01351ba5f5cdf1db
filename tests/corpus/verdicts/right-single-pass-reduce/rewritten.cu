// nvcc -ptx -arch=sm_80
template <class T> __device__ __forceinline__ T warp_sum(T v) {
  for (int o = 16; o; o >>= 1) v += __shfl_xor_sync(0xffffffffu, v, o);
  return v;
}
__device__ __forceinline__ float block_sum(float v) {  // 128 threads
  __shared__ float w[4];
  v = warp_sum(v);
  if (threadIdx.x % 32 == 0) w[threadIdx.x / 32] = v;
  __syncthreads();
  return (w[0] + w[1]) + (w[2] + w[3]);
}
__device__ unsigned ticket;
extern "C" __global__ void k(const float* x, float* part, float* out, unsigned n) {
  __shared__ bool last;
  float v = 0.f;
  for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += (size_t)gridDim.x * blockDim.x)
    v += x[i];
  v = block_sum(v);
  if (threadIdx.x == 0) {
    part[blockIdx.x] = v;
    __threadfence();
    last = atomicInc(&ticket, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (last && threadIdx.x < 32) {
    v = warp_sum(threadIdx.x < gridDim.x ? __ldcg(part + threadIdx.x) : 0.f);
    if (threadIdx.x == 0) *out = v;
  }
}
