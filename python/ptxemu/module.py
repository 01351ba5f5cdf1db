"""A module of PTX or machine code, and the jobs on it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

from ptxemu import _core
from ptxemu.launch import Argument, Launch, Launches, Shape
from ptxemu.results import KernelAllocation, Profile, RunResult, Sweep, SweepRow, Trace, Verdict

if TYPE_CHECKING:
    from os import PathLike

    from typing_extensions import Unpack

    from ptxemu import options as o


def launches_in(arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """The launches that a call of `run` gives in either of its forms. It takes a launch's own keys from the options."""
    if len(arguments) == 1 and not isinstance(arguments[0], str):
        return arguments[0]
    if len(arguments) < 3 or not isinstance(arguments[0], str):
        raise TypeError("run takes a kernel's name, a grid, a block and the kernel's arguments; or launches")
    kernel, grid, block, *rest = arguments
    return Launch(kernel, grid, block, rest, options.pop("dynamic_shared_bytes", 0), options.pop("cluster", None))


class Module:
    """It never changes, so threads may share it. Each call starts with a fresh device."""

    def __init__(self, core: _core.Module) -> None:
        self._core = core

    @staticmethod
    def from_text(ptx: str | bytes, name: str = "<text>", **options: Unpack[o.LoadOptions]) -> Module:
        """`name` stands for the file in messages."""
        return Module(_core.from_text(ptx.encode() if isinstance(ptx, str) else ptx, name, options))

    @staticmethod
    def from_file(path: str | PathLike[str], **options: Unpack[o.LoadOptions]) -> Module:
        """Reads PTX, a .cu file, a program, a library, a fat binary or a cubin."""
        return Module(_core.from_file(path, options))

    @property
    def text(self) -> str:
        """Its PTX, or the listing of its machine code."""
        return self._core.text()

    @property
    def cubin(self) -> bytes:
        """Empty unless it is the machine code of one cubin."""
        return self._core.cubin()

    @property
    def kernels(self) -> list[str]:
        return self._core.kernels()

    @property
    def warnings(self) -> list[str]:
        return self._core.warnings()

    @overload
    def run(
        self, kernel: str, grid: Shape, block: Shape, /, *arguments: Argument, **options: Unpack[o.LaunchAndRunOptions]
    ) -> RunResult: ...

    @overload
    def run(self, launches: Launches, /, **options: Unpack[o.RunOptions]) -> RunResult: ...

    def run(self, /, *arguments: Any, **options: Any) -> RunResult:
        """Runs one launch, or several in order. The arrays get their results only if it does not raise."""
        return RunResult(*self._core.run(None, launches_in(arguments, options), options))

    def allocate(self, launches: Launches = (), **options: Unpack[o.AllocateOptions]) -> Allocation:
        """The result suits the blocks and the dynamic shared memory of these launches."""
        module, kernels = self._core.allocate(launches, options)
        return Allocation(Module(module), [KernelAllocation(*kernel) for kernel in kernels])

    def verify(
        self, launches: Launches, *, against: Module | None = None, **options: Unpack[o.VerifyOptions]
    ) -> Verdict:
        """Compares it with a rewrite, or else with its allocation. No array changes."""
        return Verdict(*self._core.verify(None, against._core if against is not None else None, launches, options))

    def verify_auto(self, *, against: Module | None = None, **options: Unpack[o.VerifyAutoOptions]) -> Verdict:
        """The same on launches that it generates."""
        return Verdict(*self._core.verify_auto(against._core if against is not None else None, options))

    def sweep(self, launches: Launches, **options: Unpack[o.SweepOptions]) -> Sweep:
        """Occupancy and spill traffic at each of several register caps. No array changes."""
        rows, warnings = self._core.sweep(launches, options)
        return Sweep([SweepRow(*row) for row in rows], warnings)

    def profile(self, launches: Launches, **options: Unpack[o.ProfileOptions]) -> Profile:
        """Measures the use of the register file. It allocates first, if need be. No array changes."""
        import json

        text, warnings = self._core.profile(launches, options)
        return Profile(json.loads(text), warnings)

    def trace(self, launches: Launches, *, memory: bool = False, **options: Unpack[o.TraceOptions]) -> Trace:
        """Each access to a register, and with `memory` to memory. It allocates first, if need be. No array changes."""
        # The program starts through this package, and should not wait for these.
        import json
        import tempfile
        from pathlib import Path

        import numpy as np

        with tempfile.TemporaryDirectory() as folder:
            registers, accesses = Path(folder, "registers.npy"), Path(folder, "memory.npy")
            run = self._core.trace(launches, registers, {**options, "memory": accesses if memory else None})
            description = json.loads(Path(f"{registers}.json").read_bytes())
            return Trace(np.load(registers), np.load(accesses) if memory else None, description, RunResult(*run))


@dataclass(frozen=True)
class Allocation:
    module: Module
    """It runs on the physical register file."""
    kernels: list[KernelAllocation]
