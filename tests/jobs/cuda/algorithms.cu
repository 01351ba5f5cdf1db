// CUB's block algorithms, and Thrust's sequential ones.
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

#include "block_sum.cuh"

BLOCK_SUM(scan) {
  using Scan = cub::BlockScan<double, threads>;
  __shared__ Scan::TempStorage storage;
  double before = 0;
  double total = 0;
  Scan(storage).ExclusiveSum(in[threadIdx.x], before, total);
  return total;
}

// In sorted order, the steps between neighbours are never negative, and each counts once for every later key.
BLOCK_SUM(radix_sort) {
  using Sort = cub::BlockRadixSort<unsigned, threads, 1>;
  __shared__ Sort::TempStorage storage;
  __shared__ unsigned sorted[threads];
  __shared__ unsigned steps[threads];
  const unsigned t = threadIdx.x;
  unsigned key[] = {in[t]};
  Sort(storage).Sort(key);
  sorted[t] = key[0];
  __syncthreads();
  steps[t] = __usad(key[0], t == 0 ? 0 : sorted[t - 1], 0) * (threads - t);
  __syncthreads();
  return thrust::reduce(thrust::seq, steps, steps + threads);
}
