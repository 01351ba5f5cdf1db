// sums[i] = values[i] + ... + values[i + 7], where values past the end count as 0. Blocks have 64 threads.
//
//   nvcc -arch=sm_80 -ptx window_sums.cu

constexpr int block_size = 64;
constexpr int window = 8;

extern "C" __global__ void window_sums(int n, const int* values, int* sums) {
  __shared__ int tile[block_size + window];
  const int t = threadIdx.x;
  const int i = blockIdx.x * block_size + t;
  tile[t] = i < n ? values[i] : 0;
  if (t < window) tile[block_size + t] = i + block_size < n ? values[i + block_size] : 0;
  __syncthreads();

  int sum = 0;
  for (int k = 0; k < window; ++k) sum += tile[t + k];
  if (i < n) sums[i] = sum;
}
