"""A kernel's launch, and what its arguments may be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np


class DLPackTensor(Protocol):
    def __dlpack__(self) -> Any: ...


@dataclass(frozen=True)
class Buffer:
    """An array, with what the array itself does not say."""

    array: Array
    name: str | None = None
    """What messages and tolerances call it. By default "arg0", "arg1" and so on."""
    type: str | None = None
    """The type of its elements, such as "bf16", if that is not the array's."""
    offset: int = 0
    """The kernel gets the address of this byte."""
    is_scratch: bool = False
    """What kernels leave in it is not compared."""


@dataclass(frozen=True)
class TensorMap:
    """A tensor map, which is passed by value. Each list starts with the innermost dimension."""

    tensor: BufferLike
    dims: Sequence[int]
    box: Sequence[int]
    strides: Sequence[int] | None = None
    """In bytes, from the second dimension on. By default those of a packed tensor."""
    element_strides: Sequence[int] | None = None
    type: str | None = None
    interleave: int = 0
    swizzle: int = 0
    fills_with_nan: bool = False


@dataclass(frozen=True)
class Launch:
    kernel: str
    """Its mangled or plain name, or "" for the module's only kernel."""
    grid: Shape
    block: Shape
    arguments: Sequence[Argument] = ()
    dynamic_shared_bytes: int = 0
    cluster: Shape | None = None


Shape: TypeAlias = "int | Sequence[int]"
Array: TypeAlias = "DLPackTensor | memoryview | bytearray"
BufferLike: TypeAlias = "Array | Buffer"
Argument: TypeAlias = "int | float | bytes | np.generic | BufferLike | TensorMap | None"
Launches: TypeAlias = "Launch | Sequence[Launch]"
