"""The memory of tensors. A kernel may reach all of a tensor's storage, as on a GPU, but nothing between storages."""

from __future__ import annotations

import ctypes
import functools
import gc
import itertools
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptxemu.device import Device
from ptxemu.launch import Buffer

_ELEMENT_TYPES = {"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64"} | {
    f"{theirs}{bits}": f"{ours}{bits}" for theirs, ours in (("int", "s"), ("uint", "u")) for bits in (8, 16, 32, 64)
}


@dataclass(frozen=True)
class Storage:
    name: str
    start: int
    size: int
    type: str
    owner: object

    @staticmethod
    def of(tensor: Any, name: str) -> Storage:
        # triton.reinterpret wraps a tensor.
        while not hasattr(tensor, "untyped_storage") and getattr(tensor, "base", None) is not None:
            tensor = tensor.base
        if not hasattr(tensor, "untyped_storage") or tensor.device.type != "cpu":
            raise ValueError(f"ptxemu needs '{name}' to be a tensor on the CPU")
        storage = tensor.untyped_storage()
        element = _ELEMENT_TYPES.get(str(tensor.dtype).removeprefix("torch."), "u8")
        return Storage(name, storage.data_ptr(), storage.nbytes(), element, storage)

    @property
    def end(self) -> int:
        return self.start + self.size

    def bytes(self) -> NDArray[np.uint8]:
        return np.frombuffer(memoryview((ctypes.c_ubyte * self.size).from_address(self.start)), np.uint8)

    def buffer(self, address: int | None = None) -> Buffer:
        is_whole = self.size * 8 % int(self.type.lstrip("bfsu")) == 0
        offset = 0 if address is None else address - self.start
        return Buffer(self.bytes(), self.name, self.type if is_whole else "u8", offset)


@functools.cache
def _is_tensor_class(candidate: type) -> bool:
    return any("untyped_storage" in vars(each) for each in candidate.__mro__)


def _live_storages() -> Iterator[Storage]:
    objects = gc.get_objects()
    for each in itertools.compress(objects, map(_is_tensor_class, map(type, objects))):
        try:
            yield Storage.of(each, "pointed_to")
        except (ValueError, RuntimeError):  # it is elsewhere, or has no memory of its own
            continue


def _disjoint(storages: Iterable[Storage]) -> list[Storage]:
    """Storages overlap if they were made from one NumPy array. Of those that start alike, the first gives the name."""
    merged: list[Storage] = []
    for storage in sorted(storages, key=lambda each: each.start):
        if not merged or storage.start >= merged[-1].end:
            merged += [storage] if storage.size else []
        elif storage.end > merged[-1].end:
            merged[-1] = replace(merged[-1], size=storage.end - merged[-1].start, owner=(merged[-1].owner, storage))
    return merged


def reachable_from(arguments: list[Storage], numbers: list[int]) -> list[Storage]:
    """The arguments, and every tensor that one of the numbers points into, or a word of a tensor that is reached."""
    known = _disjoint([*arguments, *_live_storages()])
    starts = np.array([0, *(each.start for each in known)], np.uint64)
    ends = np.array([0, *(each.end for each in known)], np.uint64)
    reached: dict[np.intp, Storage] = {}
    pointers = [*(each.start for each in arguments), *(number for number in numbers if number > 0)]
    pending = [("", np.array(pointers, np.uint64))]
    while pending:
        holder, words = pending.pop()
        places = np.searchsorted(starts, words, "right") - 1
        hits = np.flatnonzero(words < ends[places])
        for place, first in zip(*np.unique(places[hits], return_index=True), strict=True):
            if place in reached:
                continue
            storage = known[place - 1]
            reached[place] = storage = replace(storage, name=f"{holder}_{hits[first]}") if holder else storage
            if storage.type in ("s64", "u64", "s8", "u8"):
                pending.append((storage.name, storage.bytes()[: storage.size // 8 * 8].view(np.uint64)))
    return list(reached.values())


@contextmanager
def kept(device: Device, storages: Iterable[Storage]) -> Iterator[None]:
    with ExitStack() as stack:
        for storage in _disjoint(storages):
            stack.callback(device.release, device.keep(storage.buffer()))
        yield
