// Clusters and the tensor memory accelerator, through cooperative groups and libcu++.
#include <cooperative_groups.h>
#include <cuda.h>

#include <cuda/barrier>
#include <cuda/ptx>

#include "block_sum.cuh"

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

constexpr unsigned blocks = 3;
constexpr unsigned bytes = threads * sizeof(unsigned);

#define CLUSTER_SUM(name)                                                                       \
  __device__ unsigned name##_of(const unsigned* in);                                            \
  extern "C" __global__ void __cluster_dims__(blocks) name(const unsigned* in, unsigned* out) { \
    out[blockIdx.x * threads + threadIdx.x] = name##_of(in + blockIdx.x * threads);             \
  }                                                                                             \
  __device__ unsigned name##_of(const unsigned* in)

__device__ unsigned serial_sum(const unsigned* values) {
  unsigned sum = 0;
  for (unsigned i = 0; i < threads; ++i) sum += values[i];
  return sum;
}

// Readies an mbarrier, all over the cluster, for one phase of that many bytes.
__device__ void expect(uint64_t* barrier, unsigned count) {
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(barrier, 1);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_shared, barrier, count);
  }
  ptx::fence_proxy_async();
  cg::this_cluster().sync();
}

__device__ void await(uint64_t* barrier) {
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, barrier, 0)) {
  }
}

template <class T>
__device__ T* in_next_block(T* own) {
  const cg::cluster_group cluster = cg::this_cluster();
  return cluster.map_shared_rank(own, (cluster.block_rank() + 1) % cluster.num_blocks());
}

CLUSTER_SUM(remote_atomics) {
  __shared__ unsigned total;
  const cg::cluster_group cluster = cg::this_cluster();
  if (threadIdx.x == 0) total = 0;
  cluster.sync();
  unsigned* const remote = in_next_block(&total);
  atomicAdd(remote, in[threadIdx.x]);
  cluster.barrier_wait(cluster.barrier_arrive());
  const unsigned sum = *remote;
  cluster.sync();
  const bool knows_its_place =
      __isClusterShared(remote) && cluster.query_shared_rank(remote) == (blockIdx.x + 1) % blocks;
  return knows_its_place ? sum : 0;
}

CLUSTER_SUM(remote_stores_and_reductions) {
  __shared__ unsigned values[threads], total;
  __shared__ uint64_t stored, reduced;
  if (threadIdx.x == 0) total = 0;
  expect(&stored, bytes);
  expect(&reduced, bytes);
  ptx::st_async(in_next_block(&values[threadIdx.x]), in[threadIdx.x], in_next_block(&stored));
  await(&stored);
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned before = (cluster.block_rank() + blocks - 1) % blocks;
  ptx::red_async(ptx::op_add, cluster.map_shared_rank(&total, before), values[threadIdx.x],
                 cluster.map_shared_rank(&reduced, before));
  await(&reduced);
  cluster.sync();
  return total;
}

CLUSTER_SUM(multicast) {
  __shared__ alignas(16) unsigned values[blocks][threads];
  __shared__ uint64_t landed;
  expect(&landed, blocks * bytes);
  const uint16_t everyone = (1 << blocks) - 1;
  if (threadIdx.x == 0) {
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, values[(blockIdx.x + 1) % blocks], in, +bytes, &landed,
                       everyone);
  }
  await(&landed);
  cg::this_cluster().sync();
  const unsigned sum = serial_sum(in_next_block(values[(blockIdx.x + 1) % blocks]));
  cg::this_cluster().sync();
  return sum;
}

BLOCK_SUM(memcpy_async_on_a_barrier) {
  __shared__ alignas(16) unsigned values[threads];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ Barrier landed;
  const cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&landed, threads);
  block.sync();
  cuda::memcpy_async(block, values, in, cuda::aligned_size_t<16>(bytes), landed);
  landed.arrive_and_wait();
  return serial_sum(values);
}

__device__ alignas(16) unsigned partial_sums[blocks][4];

BLOCK_SUM(bulk_reductions) {
  __shared__ alignas(16) unsigned values[threads];
  values[threadIdx.x] = in[threadIdx.x];
  ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  unsigned* const sums = partial_sums[blockIdx.x];
  if (threadIdx.x % 4 == 0) {
    ptx::cp_reduce_async_bulk(ptx::space_global, ptx::space_shared, ptx::op_add, sums, &values[threadIdx.x], 16);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
  }
  __syncthreads();
  return sums[0] + sums[1] + sums[2] + sums[3];
}

__device__ CUtensorMap maps[blocks];

// The box has two rows of zeros above the tensor's four of 32 values, and two below.
BLOCK_SUM(swizzled_box_through_a_map_of_its_own) {
  __shared__ alignas(128) CUtensorMap map;
  __shared__ alignas(1024) unsigned box[8][32];
  __shared__ uint64_t landed;
  if (threadIdx.x < 32) {
    reinterpret_cast<unsigned*>(&map)[threadIdx.x] = 0;
    __syncwarp();
    if (threadIdx.x == 0) {
      ptx::tensormap_replace_global_address(ptx::space_shared, &map, in);
      ptx::tensormap_replace_rank(ptx::space_shared, &map, 1);
      ptx::tensormap_replace_elemtype(ptx::space_shared, &map, ptx::n32_t<2>());
      ptx::tensormap_replace_global_dim(ptx::space_shared, &map, ptx::n32_t<0>(), 32);
      ptx::tensormap_replace_global_dim(ptx::space_shared, &map, ptx::n32_t<1>(), 4);
      ptx::tensormap_replace_global_stride(ptx::space_shared, &map, ptx::n32_t<0>(), uint64_t{128});
      ptx::tensormap_replace_box_dim(ptx::space_shared, &map, ptx::n32_t<0>(), 32);
      ptx::tensormap_replace_box_dim(ptx::space_shared, &map, ptx::n32_t<1>(), 8);
      ptx::tensormap_replace_swizzle_mode(ptx::space_shared, &map, ptx::n32_t<3>());
    }
    __syncwarp();
    ptx::tensormap_cp_fenceproxy(ptx::sem_release, ptx::scope_gpu, &maps[blockIdx.x], &map, ptx::n32_t<128>());
  }
  expect(&landed, sizeof(box));
  if (threadIdx.x == 0) {
    ptx::fence_proxy_tensormap_generic(ptx::sem_acquire, ptx::scope_gpu, &maps[blockIdx.x], ptx::n32_t<128>());
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, box, &maps[blockIdx.x], {0, -2}, &landed);
  }
  await(&landed);
  const unsigned row = threadIdx.x / 32 + 2, column = threadIdx.x % 32;
  const bool in_place = box[row][(column / 4 ^ row) * 4 + column % 4] == in[threadIdx.x];
  return in_place ? serial_sum(box[0]) + serial_sum(box[4]) : 0;
}
