__constant__ unsigned scale[2];
__device__ unsigned bias;

struct Pair {
  unsigned first, second;
};
struct alignas(64) TensorMap {
  unsigned long long words[16];
};
__constant__ TensorMap constant_map;

extern "C" __global__ void echo(unsigned* out, const unsigned* word, int negative, float real, float typed,
                                unsigned long long wide, Pair pair) {
  out[0] = *word;
  out[1] = negative;
  out[2] = __float_as_uint(real);
  out[3] = __float_as_uint(typed);
  out[4] = wide >> 32;
  out[5] = pair.first;
  out[6] = pair.second;
}

extern "C" __global__ void variables(unsigned* out, const unsigned* const* pointers) {
  out[0] = scale[0];
  out[1] = scale[1];
  out[2] = *pointers[0];
  out[3] = *pointers[1];
}

extern "C" __global__ void shape(unsigned* out) {
  if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z != 0) return;
  out[0] = gridDim.x * 100 + gridDim.y * 10 + gridDim.z;
  out[1] = blockDim.x * 100 + blockDim.y * 10 + blockDim.z;
  out[2] = __clusterSizeInBlocks();
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[3]));
}

namespace ns {
template <class T>
__global__ void twice(T* x) {
  x[threadIdx.x] *= 2;
}
template __global__ void twice(float*);
}  // namespace ns

// Loads the box at (0, 0), which has eight words.
static __device__ void load_box(const TensorMap* map, unsigned* out) {
  __shared__ alignas(128) unsigned box[8];
  __shared__ unsigned long long barrier;
  const unsigned to = __cvta_generic_to_shared(box), at = __cvta_generic_to_shared(&barrier);
  asm volatile(
      "{ .reg .pred done;\n"
      "mbarrier.init.shared.b64 [%1], 1;\n"
      "fence.proxy.async;\n"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%1], 32;\n"
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2, {0, 0}], [%1];\n"
      "wait: mbarrier.try_wait.parity.shared.b64 done, [%1], 0;\n"
      "@!done bra wait; }" ::"r"(to), "r"(at), "l"(map)
      : "memory");
  for (int i = 0; i < 8; ++i) out[i] = box[i];
}

extern "C" __global__ void map_by_value(unsigned* out, const __grid_constant__ TensorMap map) { load_box(&map, out); }
extern "C" __global__ void map_in_buffer(unsigned* out, const TensorMap* map) { load_box(map, out); }
extern "C" __global__ void map_in_symbol(unsigned* out) { load_box(&constant_map, out); }
