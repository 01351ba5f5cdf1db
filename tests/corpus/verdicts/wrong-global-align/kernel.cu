__device__ int t[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
extern "C" __global__ void k(int* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = t[i % 4 * 4] + t[i % 4 * 4 + 1];
}
