import triton
import triton.language as tl


@triton.jit
def add(x: tl.tensor, y: tl.tensor, out: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, at < count) + tl.load(y + at, at < count), at < count)


@triton.jit
def add_reading_too_far(x: tl.tensor, y: tl.tensor, out: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    second = tl.load(y + at)
    tl.store(out + at, tl.load(x + at, at < count) + second, at < count)


@triton.jit
def add_but_the_last(x: tl.tensor, y: tl.tensor, out: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    add(x, y, out, count - 1, BLOCK)


@triton.jit
def store_program_ids(out: tl.tensor) -> None:
    tl.store(out, tl.program_id(0))


@triton.jit
def scale_pair(pair: tl.tuple, factor: tl.tensor, wide: tl.float64, absent: tl.tensor) -> None:
    tl.store(pair[1], tl.load(pair[0]) * factor + wide.to(tl.float32))


@triton.jit
def increment_each(table: tl.tensor, at: tl.tensor) -> None:
    target = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.int32)) + at
    tl.store(target, tl.load(target) + 1)


@triton.jit
def print_and_assert(x: tl.tensor) -> None:
    tl.device_print("value", tl.load(x))
    tl.device_assert(tl.load(x) > 0, "it must be positive")


@triton.jit
def multiply(a: tl.tensor_descriptor, b: tl.tensor_descriptor, c: tl.tensor, SIZE: tl.constexpr) -> None:
    """a and b are descriptors from the host, and that of c is made here."""
    result = tl.make_tensor_descriptor(c, [SIZE, SIZE], [SIZE, 1], [SIZE, SIZE])
    result.store([0, 0], tl.dot(a.load([0, 0]), b.load([0, 0])))
