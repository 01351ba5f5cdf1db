// Reverses 64 numbers through shared memory. It has a bug for the sanitizer to find: a __syncthreads() is missing.
//
//   nvcc -arch=sm_80 -ptx -lineinfo reverse.cu    # then remove the folder from the .file line

extern "C" __global__ void reverse(int* numbers) {
  __shared__ int tile[64];
  tile[threadIdx.x] = numbers[threadIdx.x];
  numbers[threadIdx.x] = tile[63 - threadIdx.x];
}
