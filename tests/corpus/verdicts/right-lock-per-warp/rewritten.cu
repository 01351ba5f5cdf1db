// nvcc -ptx -arch=sm_80
#include <cuda/atomic>
extern "C" __global__ void k(const unsigned* x, int* lock, unsigned* st) {
  unsigned v = x[blockIdx.x * blockDim.x + threadIdx.x];
  unsigned lo = __reduce_min_sync(~0u, v), hi = __reduce_max_sync(~0u, v), sum = __reduce_add_sync(~0u, v);
  if (threadIdx.x % 32) return;
  cuda::atomic_ref<int, cuda::thread_scope_device> l(*lock);
  while (l.load(cuda::memory_order_relaxed) || l.exchange(1, cuda::memory_order_acquire)) {}
  st[0] = min(st[0], lo); st[1] = max(st[1], hi); st[2] += sum;
  l.store(0, cuda::memory_order_release);
}
