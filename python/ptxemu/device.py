"""A GPU that lasts from call to call."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

from ptxemu import _core
from ptxemu.launch import Argument, Buffer, BufferLike, Launches, Shape
from ptxemu.module import Module, launches_in
from ptxemu.results import Gpu, RunResult, Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ptxemu import options as o


def gpu_named(architecture: str) -> Gpu:
    """A built-in GPU, such as "sm_86"."""
    return Gpu(*_core.gpu(architecture))


class Device:
    """It keeps buffers, a heap, and the variables and decoded kernels of each module. Its calls run one at a time."""

    def __init__(self) -> None:
        self._core = _core.Device()
        self._tensors: dict[int, Any] = {}

    def keep(self, buffer: BufferLike) -> int:
        """Lets kernels reach an array until it is released. Returns its address, which is the same as on the host."""
        address = self._core.keep(buffer)
        array = buffer.array if isinstance(buffer, Buffer) else buffer
        if hasattr(array, "data_ptr"):
            self._tensors[address] = array
        return address

    def release(self, address: int) -> None:
        self._core.release(address)
        self._tensors.pop(address, None)

    def _checked_core(self) -> _core.Device:
        """PyTorch, unlike NumPy, frees a tensor's memory to resize it even while that is lent."""
        for address, tensor in list(self._tensors.items()):
            if tensor.data_ptr() != address:
                raise RuntimeError(f"the tensor that is kept at {address:#x} has moved; release it, and keep it again")
        return self._core

    @overload
    def run(
        self,
        module: Module,
        kernel: str,
        grid: Shape,
        block: Shape,
        /,
        *arguments: Argument,
        **options: Unpack[o.LaunchAndRunOptions],
    ) -> RunResult: ...

    @overload
    def run(self, module: Module, launches: Launches, /, **options: Unpack[o.RunOptions]) -> RunResult: ...

    def run(self, module: Module, /, *arguments: Any, **options: Any) -> RunResult:
        """As Module.run, but nothing is copied. After a fault, the arrays hold what was written before it."""
        return RunResult(*module._core.run(self._checked_core(), launches_in(arguments, options), options))

    def verify(
        self, module: Module, launches: Launches, *, against: Module, **options: Unpack[o.RewriteOptions]
    ) -> Verdict:
        """As Module.verify, with copies of the kept buffers too. The variables start afresh."""
        return Verdict(*module._core.verify(self._checked_core(), against._core, launches, options))
