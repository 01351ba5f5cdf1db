#include <cstdio>

struct Table {
  const int* values;
  int length;
};

__constant__ int factor;
__device__ const char* digits;

// It has pointers in an argument, in a structure and in a variable.
__global__ void gather(int* out, Table table, float offset) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = table.values[(blockIdx.x * blockDim.x + threadIdx.x) % table.length];
  __syncthreads();
  const int value = staged[blockDim.x - 1 - threadIdx.x] * factor + digits[blockIdx.x] + int(offset);
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
  if (blockIdx.x == 1 && threadIdx.x == 0) printf("%d\n", value);
}

int main() {
  const int values[] = {1, 2, 3, 4, 5}, ten = 10;
  const char two_digits[] = {6, 7};
  int *on_device, *out;
  char* digits_on_device;
  cudaMalloc(&on_device, sizeof(values));
  cudaMalloc(&out, 10 * sizeof(int));
  cudaMalloc(&digits_on_device, sizeof(two_digits));
  cudaMemset(out, 0, 10 * sizeof(int));
  cudaMemcpy(on_device, values, sizeof(values), cudaMemcpyHostToDevice);
  cudaMemcpy(digits_on_device, two_digits, sizeof(two_digits), cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(factor, &ten, sizeof(ten));
  cudaMemcpyToSymbol(digits, &digits_on_device, sizeof(digits_on_device));
  gather<<<2, 4, 4 * sizeof(int)>>>(out + 2, {on_device, 5}, 100.5F);
  return cudaDeviceSynchronize();
}
