"""Tensors for the tests of Triton: PyTorch's where it is installed, and else the little of them that Triton needs."""

import importlib.util
from types import SimpleNamespace
from typing import Any


class _Tensor:
    device = SimpleNamespace(type="cpu")

    def __init__(self, array: Any) -> None:
        self.array, self.dtype = array, array.dtype

    def data_ptr(self) -> int:
        return int(self.array.ctypes.data)

    def untyped_storage(self) -> object:
        return SimpleNamespace(data_ptr=self.data_ptr, nbytes=lambda: self.array.nbytes)


def tensor(array: Any) -> Any:
    """It shares the array's memory."""
    if importlib.util.find_spec("torch") is None:
        return _Tensor(array)
    import torch

    return torch.from_numpy(array)
