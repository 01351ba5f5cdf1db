"""A Triton kernel's arguments as the parameters of its PTX."""

from __future__ import annotations

import ctypes
import re
import struct
from typing import Any

import numpy as np
from triton.backends.driver import decompose_descriptor, expand_signature

from ptxemu.launch import Argument, Buffer, TensorMap
from ptxemu.results import Error
from ptxemu.triton.storages import Storage

# As the compiler's metadata numbers them.
_MAP_TYPES = ["u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f32_ftz", "f64", "bf16", "tf32", "tf32_ftz"]
_SWIZZLES = [0, 32, 64, 128]


def _number(kind: str, value: Any) -> int | bytes:
    match kind:
        case "fp16":
            return struct.pack("e", value)
        case "bf16":  # Triton truncates
            return bytes(ctypes.c_float(value))[2:]
        case "fp32" | "f32":
            return bytes(ctypes.c_float(value))
        case "fp64":
            return struct.pack("d", value)
    return int(value)


class Parameters:
    def __init__(self, descriptor_layouts: list[dict[str, Any]] | None) -> None:
        self.values: list[Argument] = []
        self.storages: list[Storage] = []
        self._layouts = iter(descriptor_layouts or ())

    def add(self, name: str, kind: Any, value: Any) -> None:
        if isinstance(kind, tuple):
            for index, (each, part) in enumerate(zip(kind, value, strict=True)):
                self.add(f"{name}_{index}", each, part)
        elif kind.startswith("*"):
            self.values.append(value if value is None or isinstance(value, int) else self._pointer(name, value))
        elif kind.startswith("tensordesc"):
            self._add_descriptor(name, kind, value)
        elif kind != "constexpr":
            self.values.append(_number(kind, value))

    def add_scratch(self, name: str, size: int) -> None:
        self.values.append(Buffer(np.zeros(size, np.uint8), name, is_scratch=True) if size else None)

    def _pointer(self, name: str, tensor: Any) -> Buffer | None:
        storage = Storage.of(tensor, re.sub(r"\W", "_", name, flags=re.ASCII))
        if storage.size == 0 or tensor.data_ptr() == 0:
            return None
        self.storages.append(storage)
        return storage.buffer(tensor.data_ptr())

    def _add_descriptor(self, name: str, kind: str, descriptor: Any) -> None:
        layout = next(self._layouts, None)
        kinds = expand_signature([kind], layout, "map")
        if layout is None:  # before Hopper, it is a pointer and numbers
            parts = decompose_descriptor(descriptor)
        else:
            self.values.append(self._tensor_map(name, descriptor, layout))
            kinds, parts = kinds[1:], [*descriptor.shape, *descriptor.strides]
        for each, part in zip(kinds, parts, strict=True):
            self.add(name, each, part)

    def _tensor_map(self, name: str, descriptor: Any, layout: dict[str, Any]) -> TensorMap:
        tensor = self._pointer(name, descriptor.base)
        if tensor is None or layout["fp4_padded"] or layout.get("is_im2col"):
            message = f"'{name}' needs a kind of tensor map that is not implemented"
            raise Error(message, "unsupported", message)
        return TensorMap(
            tensor,
            dims=descriptor.shape[::-1],
            box=layout["block_size"][::-1],
            strides=[stride * layout["elem_size"] for stride in descriptor.strides[-2::-1]],
            type="tf32" if descriptor.round_f32_to_tf32 else _MAP_TYPES[layout["elem_type"]],
            swizzle=_SWIZZLES[layout["swizzle"]],
            fills_with_nan=descriptor.padding == "nan",
        )
