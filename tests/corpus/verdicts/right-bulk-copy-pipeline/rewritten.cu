// nvcc -ptx -arch=sm_90a
__device__ __forceinline__ unsigned sa(const void* p) { return (unsigned)__cvta_generic_to_shared(p); }
__device__ __forceinline__ void load(float* dst, const float* src, unsigned long long* bar) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 1024;" :: "r"(sa(bar)) : "memory");
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 1024, [%2];" :: "r"(sa(dst)), "l"(__cvta_generic_to_global(src)), "r"(sa(bar)) : "memory");
}
__device__ __forceinline__ void wait(unsigned long long* bar, unsigned parity) {
  unsigned ok;
  do asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }" : "=r"(ok) : "r"(sa(bar)), "r"(parity) : "memory");
  while (!ok);
}
extern "C" __global__ void k(const float* x, float* y, int tiles) {
  __shared__ __align__(128) float in[2][256];
  __shared__ __align__(128) float out[256];
  __shared__ unsigned long long full[2];
  bool lead = threadIdx.x == 0;
  x += blockIdx.x * tiles * 256; y += blockIdx.x * tiles * 256;
  if (lead) {
    for (int s = 0; s < 2; ++s) asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" :: "r"(sa(&full[s])) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();
  if (lead && tiles > 0) load(in[0], x, &full[0]);
  for (int it = 0; it < tiles; ++it) {
    if (lead) {
      if (it + 1 < tiles) load(in[(it + 1) & 1], x + (it + 1) * 256, &full[(it + 1) & 1]);
      asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    }
    wait(&full[it & 1], (it >> 1) & 1);
    __syncthreads();
    for (int j = threadIdx.x; j < 256; j += 128) out[j] = in[it & 1][j] - in[it & 1][255 - j];
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (lead) {
      asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 1024;" :: "l"(__cvta_generic_to_global(y + it * 256)), "r"(sa(out)) : "memory");
      asm volatile("cp.async.bulk.commit_group;" ::: "memory");
    }
  }
  if (lead) asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}
