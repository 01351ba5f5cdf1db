extern "C" __global__ void k(const float* x, float* y, unsigned n) {
  __shared__ float s;
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (!threadIdx.x) s = 0;
  __syncthreads();
  if (i < n) atomicAdd(&s, x[i]);
  __syncthreads();
  if (!threadIdx.x && i < n) atomicAdd(y, s);
}
