// Kernels of the kinds that kernels.cu lacks. variety_native.cpp does the same work in scalar C++.
#include <cuda_fp16.h>
#include <mma.h>

#include "variety.h"

static __device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void doubles(int steps, double* x) { x[thread_index()] = lorenz(x[thread_index()], steps); }

extern "C" __global__ void longs(int rounds, std::uint64_t* x) { x[thread_index()] = dice(x[thread_index()], rounds); }

extern "C" __global__ void halves(int degree, const __half* coefficients, __half2* x) {
  const __half2 at = x[thread_index()];
  __half2 sum = __float2half2_rn(0);
  for (int i = 0; i < degree; ++i) sum = __hadd2_rn(__hmul2_rn(sum, at), __half2half2(coefficients[i]));
  x[thread_index()] = sum;
}

// A warp for each 16 x 16 tile.
extern "C" __global__ void tensor(int n, const __half* a, const __half* b, float* c) {
  using namespace nvcuda::wmma;
  const int tile = thread_index() / 32, row = tile / (n / 16) * 16, column = tile % (n / 16) * 16;
  fragment<matrix_a, 16, 16, 16, __half, row_major> left;
  fragment<matrix_b, 16, 16, 16, __half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.0f);
  for (int k = 0; k < n; k += 16) {
    load_matrix_sync(left, a + row * n + k, n);
    load_matrix_sync(right, b + column * n + k, n);
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(c + row * n + column, sum, n, mem_row_major);
}

// Each warp sorts its 32 keys with a bitonic network.
extern "C" __global__ void shuffles(unsigned* keys) {
  const int lane = threadIdx.x % 32;
  unsigned key = keys[thread_index()];
  for (int size = 2; size <= 32; size *= 2) {
    for (int distance = size / 2; distance > 0; distance /= 2) {
      key = exchanged(key, __shfl_xor_sync(~0u, key, distance), lane, size, distance);
    }
  }
  keys[thread_index()] = key;
}

extern "C" __global__ void locals(int rounds, unsigned* x) {
  x[thread_index()] = table_walk(x[thread_index()], rounds);
}

extern "C" __global__ void calls(int rounds, float* x) { x[thread_index()] = newton(x[thread_index()], rounds); }

extern "C" __global__ void divergence(int rounds, unsigned* x) {
  x[thread_index()] = automaton(x[thread_index()], rounds);
}

// Run with a cap of 24 registers.
extern "C" __global__ void spills(int steps, float* x) { x[thread_index()] = ring(x[thread_index()], steps); }
