#include <cuda/atomic>
typedef unsigned long long u64;
typedef cuda::atomic_ref<u64, cuda::thread_scope_device> ref;
extern "C" __global__ void clear(u64* state, unsigned* ticket, int tiles) { if (threadIdx.x < tiles) state[threadIdx.x] = 0; if (threadIdx.x == 0) *ticket = 0; }
extern "C" __global__ void k(const unsigned* x, unsigned* y, u64* state, unsigned* ticket, int n) {
  __shared__ unsigned tile, prefix, w[4];
  int t = threadIdx.x, l = t & 31;
  if (t == 0) tile = atomicAdd(ticket, 1u);
  __syncthreads();
  int b = tile, i = b * 128 + t;
  unsigned v = i < n ? x[i] : 0;
  for (int o = 1; o < 32; o <<= 1) { unsigned u = __shfl_up_sync(~0u, v, o); if (l >= o) v += u; }
  if (l == 31) w[t >> 5] = v;
  __syncthreads();
  for (int j = 0; j < (t >> 5); j++) v += w[j];
  if (t == 127) {
    unsigned p = 0;
    if (b) ref(state[b]).store(1ull << 32 | v, cuda::memory_order_relaxed);
    for (int j = b - 1; j >= 0; j--) {
      u64 s;
      do s = ref(state[j]).load(cuda::memory_order_relaxed); while (s >> 32 == 0);
      p += (unsigned)s;
      if (s >> 32 == 2) break;
    }
    ref(state[b]).store(2ull << 32 | (p + v), cuda::memory_order_relaxed);
    prefix = p;
  }
  __syncthreads();
  if (i < n) y[i] = prefix + v;
}
