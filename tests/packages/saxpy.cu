// A program for `exec`. It prints 42.
#include <cstdio>

__global__ void saxpy(float a, const float* x, float* y) { y[threadIdx.x] += a * x[threadIdx.x]; }

int main() {
  float* values = nullptr;
  if (cudaMallocManaged(&values, 2 * sizeof(float)) != cudaSuccess) return 1;
  values[0] = 4;
  values[1] = 30;
  saxpy<<<1, 1>>>(3, values, values + 1);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  std::printf("%g\n", values[1]);
}
