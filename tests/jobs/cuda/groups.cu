// Cooperative groups, and libcu++'s atomics, barriers and pipelines.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "block_sum.cuh"

namespace cg = cooperative_groups;

__device__ unsigned serial_sum(const unsigned* values) {
  unsigned sum = 0;
  for (unsigned i = 0; i < threads; ++i) sum += values[i];
  return sum;
}

BLOCK_SUM(tile_of_four_warps) {
  __shared__ cg::block_tile_memory<threads> scratch;
  const auto tile = cg::tiled_partition<threads>(cg::this_thread_block(scratch));
  return cg::reduce(tile, in[threadIdx.x], cg::plus<unsigned>());
}

BLOCK_SUM(labeled_partitions) {
  __shared__ cuda::atomic<unsigned, cuda::thread_scope_block> sum;
  const cg::thread_block block = cg::this_thread_block();
  cg::invoke_one(block, [&] { sum = 0; });
  block.sync();
  const auto group = cg::labeled_partition(cg::tiled_partition<32>(block), in[threadIdx.x] % 5);
  const unsigned part = cg::reduce(group, in[threadIdx.x], cg::plus<unsigned>());
  cg::invoke_one(group, [&] { sum += part; });
  block.sync();
  return sum;
}

__device__ unsigned sums_for_others[16];

// Each block does the work of the one before it.
BLOCK_SUM(grid_barrier) {
  const unsigned other = (blockIdx.x + gridDim.x - 1) % gridDim.x;
  if (threadIdx.x == 0) sums_for_others[other] = serial_sum(in - blockIdx.x * threads + other * threads);
  cg::this_grid().sync();
  return sums_for_others[blockIdx.x];
}

BLOCK_SUM(copy_with_a_barrier) {
  __shared__ alignas(16) unsigned copy[threads];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, threads);
  __syncthreads();
  cuda::memcpy_async(cg::this_thread_block(), copy, in, cuda::aligned_size_t<16>(sizeof(copy)), barrier);
  barrier.arrive_and_wait();
  return serial_sum(copy);
}

BLOCK_SUM(copy_with_a_pipeline) {
  __shared__ unsigned copy[threads];
  auto pipeline = cuda::make_pipeline();
  pipeline.producer_acquire();
  cuda::memcpy_async(copy + threadIdx.x, in + threadIdx.x, sizeof(unsigned), pipeline);
  pipeline.producer_commit();
  pipeline.consumer_wait();
  __syncthreads();
  return serial_sum(copy);
}
