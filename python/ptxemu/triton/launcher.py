"""Runs the launches of one kernel that Triton has compiled."""

from __future__ import annotations

import re
import sys
import threading
import warnings
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from triton.runtime import _allocation
from triton.runtime.cache import get_cache_manager

from ptxemu.device import Device
from ptxemu.launch import Launch
from ptxemu.module import Module
from ptxemu.results import Error, Fault
from ptxemu.triton import settings
from ptxemu.triton.arguments import Parameters
from ptxemu.triton.lines import with_python_line
from ptxemu.triton.storages import Storage, kept, reachable_from

if TYPE_CHECKING:
    from ptxemu.options import AllocateOptions


@dataclass(frozen=True)
class Call:
    launcher: Launcher
    launch: Launch
    arguments: list[Storage]

    def storages_to_keep(self) -> list[Storage]:
        """A kernel that converts pointers needs the host's addresses. Others get their own, with wide gaps between."""
        if not self.launcher.converts_pointers:
            return []
        return reachable_from(self.arguments, [each for each in self.launch.arguments if isinstance(each, int)])


recording: ContextVar[list[Call] | None] = ContextVar("recording", default=None)
"""If it is set, calls go here and are not run."""


class Launcher:
    """Triton makes one for each compiled kernel, and calls it as it would its own."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self._signature = {str(name): kind for name, kind in source.signature.items()}
        self._metadata = metadata
        files = get_cache_manager(metadata.hash).get_group(f"{source.name[:150]}.json")
        self._files = {Path(name).suffix: Path(path) for name, path in files.items()}
        self._architecture = f"sm_{metadata.target.arch}"
        self._allocations: dict[str, Module] = {}
        self._device = Device()
        self._lock = threading.Lock()

    @cached_property
    def converts_pointers(self) -> bool:
        ir = self._files.get(".ttgir")
        return ir is None or re.search(r"tt\.int_to_ptr|tt\.ptr_to_int|ptr<!tt\.ptr", ir.read_text()) is not None

    @cached_property
    def ptx(self) -> Module:
        return Module.from_file(self._files.get(".ptx", self._files[".cubin"]), architecture=self._architecture)

    @cached_property
    def _machine_code(self) -> Module:
        return Module.from_file(self._files[".cubin"], architecture=self._architecture, machine_code=True)

    @property
    def module(self) -> Module:
        return self._machine_code if settings.current.machine_code else self.ptx

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: int,
        function: object,
        packed_metadata: object,
        launch_metadata: object,
        enter_hook: Any,
        exit_hook: Any,
        *arguments: Any,
    ) -> None:
        __tracebackhide__ = True
        if enter_hook is not None:
            enter_hook(launch_metadata)
        if x * y * z > 0:
            call = self._bind((x, y, z), arguments)
            if (calls := recording.get()) is not None:
                calls.append(call)
            else:
                self._run(call)
        if exit_hook is not None:
            exit_hook(launch_metadata)

    def _bind(self, grid: tuple[int, int, int], arguments: tuple[Any, ...]) -> Call:
        metadata = self._metadata
        parameters = Parameters(getattr(metadata, "tensordesc_meta", None))
        for (name, kind), value in zip(self._signature.items(), arguments, strict=True):
            parameters.add(name, kind, value)
        blocks = grid[0] * grid[1] * grid[2] * metadata.num_ctas
        # The program's allocator may ask for "cuda", so it is called only for its error if there is none.
        if metadata.global_scratch_size and isinstance(_allocation._allocator.get(), _allocation.NullAllocator):
            _allocation._allocator.get()(metadata.global_scratch_size, metadata.global_scratch_align, None)
        parameters.add_scratch("global_scratch", blocks * metadata.global_scratch_size)
        parameters.add_scratch("profile_scratch", blocks * metadata.profile_scratch_size)
        launch = Launch(
            metadata.name,
            grid=(grid[0] * metadata.num_ctas, grid[1], grid[2]),
            block=32 * metadata.num_warps,
            arguments=parameters.values,
            dynamic_shared_bytes=metadata.shared,
            cluster=metadata.num_ctas if metadata.num_ctas > 1 else None,
        )
        return Call(self, launch, parameters.storages)

    def _run(self, call: Call) -> None:
        __tracebackhide__ = True
        chosen = settings.current
        try:
            with self._lock, kept(self._device, call.storages_to_keep()):
                if chosen.verify is not None:
                    self._verify(call.launch, chosen.verify)
                result = self._device.run(
                    self.module, call.launch, sanitize=chosen.sanitize, max_instructions=chosen.max_instructions
                )
        except Fault as fault:
            raise with_python_line(fault) from None
        if result.output:
            sys.stdout.write(result.output)

    def _verify(self, launch: Launch, options: AllocateOptions) -> None:
        __tracebackhide__ = True
        if repr(options) not in self._allocations:
            self._allocations[repr(options)] = self._allocate(launch, options)
        verdict = self._device.verify(
            self.ptx,
            launch,
            against=self._allocations[repr(options)],
            max_instructions=settings.current.max_instructions,
        )
        if verdict.status == "mismatch":
            raise Error(verdict.reason, "mismatch", verdict.reason)
        if not verdict.ok:
            warnings.warn(f"a launch of {launch.kernel} is not verified: {verdict.reason}", stacklevel=1)

    def _allocate(self, launch: Launch, options: AllocateOptions) -> Module:
        """One cap serves a whole test suite, so a kernel that cannot meet it gets a higher one."""
        try:
            return self.ptx.allocate(launch, **options).module
        except Error as error:
            cap = options.get("max_registers") or 255
            if error.kind != "register-cap" or cap >= 255:
                raise
            return self._allocate(launch, {**options, "max_registers": min(cap + 8, 255)})
