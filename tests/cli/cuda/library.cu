// A library with a static runtime of its own. HOST_ONLY leaves out its device code.
#include <cuda_runtime.h>

#include <cstdio>

#ifndef HOST_ONLY
__global__ void store(int* out, int value) { *out = value; }
#endif

// It is named like a call of the runtime, and names one as those do.
extern "C" __attribute__((noinline)) int cudaCheckOurOwn(cudaError_t error) {
  if (error != cudaSuccess) std::fputs("cudaMalloc", stderr);
  return error == cudaSuccess ? 40 : 0;
}

extern "C" int answer() {
  int* word = nullptr;
  int value = 2;
  const int base = cudaCheckOurOwn(cudaMalloc(&word, sizeof(int)));
#ifdef HOST_ONLY
  cudaMemcpy(word, &value, sizeof(int), cudaMemcpyHostToDevice);
#else
  store<<<1, 1>>>(word, value);
#endif
  value = 0;
  cudaMemcpy(&value, word, sizeof(int), cudaMemcpyDeviceToHost);
  return base + value;
}
