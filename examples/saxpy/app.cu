// A whole program around saxpy, for `ptxemu exec`.
//
//   nvcc app.cu -o app

#include <cstdio>

#include "saxpy.cu"

int main() {
  constexpr int n = 1024;
  float *x = nullptr, *y = nullptr;
  if (cudaMallocManaged(&x, n * sizeof(float)) != cudaSuccess) return 1;
  if (cudaMallocManaged(&y, n * sizeof(float)) != cudaSuccess) return 1;
  for (int i = 0; i < n; ++i) x[i] = i, y[i] = 1;

  saxpy<<<n / 256, 256>>>(n, 2, x, y);
  saxpy<<<n / 256, 256>>>(n, 3, x, y);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  std::printf("y[10] = %g\n", y[10]);
}
