# The type checker takes this repository's folder cuda/core for the package.
# mypy: disable-error-code="attr-defined,import-not-found,import-untyped"
"""Compiles a reduction at run time with cuda.core, runs it on a stream and in a graph, and holds it to NumPy."""

import numpy as np
from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, ProgramOptions, launch

SOURCE = r"""
template <class T>
__global__ void add_squares(const T* values, int count, unsigned long long* total) {
  extern __shared__ unsigned long long warp_sums[];
  unsigned long long sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    sum += (long long)values[i] * values[i];
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < blockDim.x / 32; ++warp) sum += warp_sums[warp];
  atomicAdd(total, sum);
}
"""
KERNEL = "add_squares<int>"
COUNT = 50_000
WARPS = 4


def main() -> None:
    device = Device()
    device.set_current()
    stream = device.create_stream()
    program = Program(SOURCE, "c++", ProgramOptions(arch=f"sm_{device.arch}"))
    kernel = program.compile("cubin", name_expressions=[KERNEL]).get_kernel(KERNEL)

    pinned = LegacyPinnedMemoryResource()
    staged, total = pinned.allocate(4 * COUNT), pinned.allocate(8)
    values, sums = np.from_dlpack(staged).view(np.int32), np.from_dlpack(total).view(np.uint64)
    values[:] = np.random.default_rng(1).integers(-100_000, 100_000, COUNT)
    sums[0] = 0
    expected = int(np.square(values, dtype=np.int64).sum())

    on_device = device.allocate(staged.size, stream=stream)
    staged.copy_to(on_device, stream=stream)
    config = LaunchConfig(grid=8, block=32 * WARPS, shmem_size=8 * WARPS)
    launch(stream, config, kernel, on_device, np.int32(COUNT), total)
    stream.sync()
    np.testing.assert_equal(int(sums[0]), expected)

    builder = device.create_graph_builder().begin_building()
    launch(builder, config, kernel, on_device, np.int32(COUNT), total)
    graph = builder.end_building().complete()
    for _ in range(2):
        graph.launch(stream)
    stream.sync()
    np.testing.assert_equal(int(sums[0]), 3 * expected)
    print("cuda-python: the sums are right")


if __name__ == "__main__":
    main()
