# mypy: allow-untyped-decorators, disable-error-code="import-not-found,import-untyped"
"""A histogram and a tiled matrix product in Numba, on two streams, held to NumPy."""

from typing import Any

import numpy as np
from numba import cuda

BINS = 256
TILE = 16

DeviceArray = Any


@cuda.jit
def histogram(values: DeviceArray, counts: DeviceArray) -> None:
    """Each block, of one thread a bin, counts in shared memory and then adds its counts to the others'."""
    own = cuda.shared.array(BINS, np.uint32)
    own[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(own, values[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(counts, cuda.threadIdx.x, own[cuda.threadIdx.x])


@cuda.jit
def product(a: DeviceArray, b: DeviceArray, c: DeviceArray) -> None:
    a_tile = cuda.shared.array((TILE, TILE), np.float32)
    b_tile = cuda.shared.array((TILE, TILE), np.float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = np.float32(0)
    for start in range(0, a.shape[1], TILE):
        a_tile[y, x] = a[row, start + x] if row < a.shape[0] and start + x < a.shape[1] else 0
        b_tile[y, x] = b[start + y, column] if start + y < b.shape[0] and column < b.shape[1] else 0
        cuda.syncthreads()
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        cuda.syncthreads()
    if row < c.shape[0] and column < c.shape[1]:
        c[row, column] = total


def main() -> None:
    random = np.random.default_rng(1)
    values = random.integers(0, BINS, 100_000, np.uint8)
    # Small whole numbers, so that the sums are exact in any order.
    a = random.integers(-8, 8, (200, 70)).astype(np.float32)
    b = random.integers(-8, 8, (70, 180)).astype(np.float32)

    first, second = cuda.stream(), cuda.stream()
    counts = cuda.to_device(np.zeros(BINS, np.uint32), first)
    histogram[128, BINS, first](cuda.to_device(values, first), counts)
    c = cuda.device_array((a.shape[0], b.shape[1]), np.float32, stream=second)
    grid = (-(-c.shape[1] // TILE), -(-c.shape[0] // TILE))
    product[grid, (TILE, TILE), second](cuda.to_device(a, second), cuda.to_device(b, second), c)
    host_counts, host_c = counts.copy_to_host(stream=first), c.copy_to_host(stream=second)
    first.synchronize()
    second.synchronize()

    np.testing.assert_array_equal(host_counts, np.bincount(values, minlength=BINS))
    np.testing.assert_array_equal(host_c, a @ b)
    print("Numba: the histogram and the product are right")


if __name__ == "__main__":
    main()
