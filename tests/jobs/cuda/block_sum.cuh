// The kernels in this folder all do one job, each by other means: every thread gets the sum of its block's inputs.
#pragma once

constexpr unsigned threads = 128;

// Defines a kernel around a function that is given its block's inputs and returns the thread's result.
#define BLOCK_SUM(name)                                                \
  __device__ unsigned name##_sum(const unsigned* in);                  \
  extern "C" __global__ void name(const unsigned* in, unsigned* out) { \
    const unsigned first = blockIdx.x * threads;                       \
    out[first + threadIdx.x] = name##_sum(in + first);                 \
  }                                                                    \
  __device__ unsigned name##_sum(const unsigned* in)
