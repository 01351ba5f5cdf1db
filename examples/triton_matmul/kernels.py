# mypy: allow-untyped-decorators, disable-error-code="import-not-found,import-untyped"
"""Matrix products in Triton. A is M by K and B is K by N; with TA or TB, memory holds the transpose."""

import triton
import triton.language as tl


@triton.jit
def tile(matrix: tl.tensor, rows: tl.tensor, columns: tl.tensor, height: tl.tensor, width: tl.tensor,
         TRANSPOSED: tl.constexpr) -> tl.tensor:
    rows, columns = rows[:, None], columns[None, :]
    offsets = columns * height + rows if TRANSPOSED else rows * width + columns
    return tl.load(matrix + offsets, mask=(rows < height) & (columns < width), other=0.0)


@triton.jit
def store_tile(c: tl.tensor, rows: tl.tensor, columns: tl.tensor, m: tl.tensor, n: tl.tensor, sums: tl.tensor) -> None:
    rows, columns = rows[:, None], columns[None, :]
    tl.store(c + rows * n + columns, sums, mask=(rows < m) & (columns < n))


@triton.jit
def with_pointers(a: tl.tensor, b: tl.tensor, c: tl.tensor, m: tl.tensor, n: tl.tensor, k: tl.tensor,
                  BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, TA: tl.constexpr, TB: tl.constexpr) -> None:
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    columns = tl.program_id(1) * BN + tl.arange(0, BN)
    sums = tl.zeros([BM, BN], c.dtype.element_ty)
    for start in range(0, k, BK):
        ks = start + tl.arange(0, BK)
        sums = tl.dot(tile(a, rows, ks, m, k, TA), tile(b, ks, columns, k, n, TB), sums, out_dtype=sums.dtype)
    store_tile(c, rows, columns, m, n, sums)


@triton.jit
def from_registers(a: tl.tensor, b: tl.tensor, c: tl.tensor, m: tl.tensor, n: tl.tensor, k: tl.tensor,
                   BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, TA: tl.constexpr, TB: tl.constexpr) -> None:
    """A is stored in another type than B, so it passes through registers to be converted."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    columns = tl.program_id(1) * BN + tl.arange(0, BN)
    sums = tl.zeros([BM, BN], c.dtype.element_ty)
    for start in range(0, k, BK):
        ks = start + tl.arange(0, BK)
        left = tile(a, rows, ks, m, k, TA).to(b.dtype.element_ty)
        sums = tl.dot(left, tile(b, ks, columns, k, n, TB), sums, out_dtype=sums.dtype)
    store_tile(c, rows, columns, m, n, sums)


@triton.jit
def attention(a: tl.tensor, b: tl.tensor, c: tl.tensor, m: tl.tensor, n: tl.tensor, k: tl.tensor,
              BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, TA: tl.constexpr, TB: tl.constexpr) -> None:
    """softmax(A B / 16) B', a block of B's columns at a time. K is BK, and the result is M by K."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    ks = tl.arange(0, BK)
    queries = tile(a, rows, ks, m, k, TA)
    peak = tl.full([BM], float("-inf"), tl.float32)
    total = tl.zeros([BM], tl.float32)
    sums = tl.zeros([BM, BK], tl.float32)
    for start in range(0, n, BN):
        columns = start + tl.arange(0, BN)
        scores = tl.dot(queries, tile(b, ks, columns, k, n, TB)) / 16
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp(scores - new_peak[:, None])
        decay = tl.exp(peak - new_peak)
        total = total * decay + tl.sum(weights, 1)
        sums = tl.dot(weights.to(queries.dtype), tile(b, columns, ks, n, k, not TB), sums * decay[:, None])
        peak = new_peak
    store_tile(c, rows, ks, m, k, sums / total[:, None])


@triton.jit
def with_host_descriptors(a: tl.tensor_descriptor, b: tl.tensor_descriptor, c: tl.tensor_descriptor, m: tl.tensor,
                          n: tl.tensor, k: tl.tensor, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr,
                          TA: tl.constexpr, TB: tl.constexpr, SPECIALIZE: tl.constexpr) -> None:
    row = tl.program_id(0) * BM
    column = tl.program_id(1) * BN
    sums = tl.zeros([BM, BN], c.dtype)
    for start in tl.range(0, k, BK, warp_specialize=SPECIALIZE):
        left = a.load([start, row]).T if TA else a.load([row, start])
        right = b.load([column, start]).T if TB else b.load([start, column])
        sums = tl.dot(left, right, sums, out_dtype=sums.dtype)
    c.store([row, column], sums)


@triton.jit
def describe(matrix: tl.tensor, height: tl.tensor, width: tl.tensor, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
             TRANSPOSED: tl.constexpr) -> tl.tensor_descriptor:
    if TRANSPOSED:
        descriptor = tl.make_tensor_descriptor(matrix, [width, height], [height, 1], [COLUMNS, ROWS])
    else:
        descriptor = tl.make_tensor_descriptor(matrix, [height, width], [width, 1], [ROWS, COLUMNS])
    return descriptor


@triton.jit
def with_descriptors(a: tl.tensor, b: tl.tensor, c: tl.tensor, m: tl.tensor, n: tl.tensor, k: tl.tensor,
                     BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, TA: tl.constexpr, TB: tl.constexpr,
                     SPECIALIZE: tl.constexpr) -> None:
    """The kernel writes its own tensor maps."""
    with_host_descriptors(describe(a, m, k, BM, BK, TA), describe(b, k, n, BK, BN, TB),
                          describe(c, m, n, BM, BN, False), m, n, k, BM, BN, BK, TA, TB, SPECIALIZE)
