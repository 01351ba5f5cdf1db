// nvcc -ptx -arch=sm_80
#include <cuda/atomic>
extern "C" __global__ void k(const unsigned* x, int* lock, unsigned* top2) {
  unsigned v = __reduce_max_sync(0xffffffffu, x[blockIdx.x * blockDim.x + threadIdx.x]);
  if (threadIdx.x % 32) return;
  cuda::atomic_ref<int, cuda::thread_scope_device> l(*lock);
  do {
    while (l.load(cuda::memory_order_acquire)) {}
  } while (l.exchange(1, cuda::memory_order_relaxed));
  unsigned a = top2[0], b = top2[1];
  top2[0] = max(a, v);
  top2[1] = max(b, min(a, v));
  l.store(0, cuda::memory_order_release);
}
