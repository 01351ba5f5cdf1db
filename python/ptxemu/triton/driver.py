"""What Triton, and code that is written for it, ask of a GPU's driver."""

from __future__ import annotations

import importlib.util
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import ty_to_cpp

from ptxemu.triton import settings
from ptxemu.triton.launcher import Launcher, recording
from ptxemu.triton.lines import mend_line_information

_NOMINAL_KILOHERTZ = 1_000_000


class Utils:
    def get_device_properties(self, device: object = None) -> dict[str, int]:
        return {
            "max_shared_mem": settings.gpu.max_shared_per_block,
            "max_num_regs": settings.gpu.registers_per_sm,
            "multiprocessor_count": settings.gpu.sm_count,
            "warpSize": 32,
            "sm_clock_rate": _NOMINAL_KILOHERTZ,
            "mem_clock_rate": _NOMINAL_KILOHERTZ,
            "mem_bus_width": 4096,
        }

    def load_binary(self, name: str, cubin: bytes, shared: int, device: int) -> tuple[object, object, int, int, int]:
        """Gives two handles, the registers, the words of local memory, and the most threads that fit."""
        with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
            file.write(cubin)
            file.flush()
            usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "-res-usage", file.name], text=True)
        [(registers, stack)] = re.findall(rf"Function {re.escape(name)}:\s+REG:(\d+) STACK:(\d+|UNKNOWN)", usage)
        # Triton tells ptxas the size of the block, so its registers always fit.
        return name, name, int(registers), int(stack) // 4 if stack.isdigit() else 0, 1024

    def unload_module(self, module: object) -> None:
        pass

    def set_printf_fifo_size(self, size: int) -> None:
        pass


class Event:
    """It measures the emulator's wall time."""

    def __init__(self, enable_timing: bool = False) -> None:
        self._seconds = 0.0

    def record(self) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end: Event) -> float:
        return 1000 * (end._seconds - self._seconds)


def _synchronize(device: object = None) -> None:
    """A launch has ended when its call returns."""


def _try_once(launch: Callable[[], object], *, quantiles: Sequence[float], **_: object) -> list[float]:
    """The autotuner runs each configuration, as on a GPU. They all take the same time, so the first that fits wins."""
    token = recording.set(None if recording.get() is None else [])
    try:
        launch()
    finally:
        recording.reset(token)
    return [1.0 for _ in quantiles]


class Driver:
    launcher_cls = Launcher
    utils = Utils()

    @staticmethod
    def is_active() -> bool:
        return True

    def get_current_device(self) -> int:
        """Triton keeps its kernels by device, so each architecture has a number of its own."""
        return settings.gpu.sm

    def set_current_device(self, device: object) -> None:
        pass

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_device_capability(self, device: object = None) -> tuple[int, int]:
        return divmod(settings.gpu.sm, 10)

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", settings.gpu.sm, 32)

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_device_interface(self) -> object:
        return SimpleNamespace(Event=Event, synchronize=_synchronize)

    def get_benchmarker(self) -> Callable[..., list[float]]:
        return _try_once

    def get_empty_cache_for_benchmark(self) -> None:
        return None

    def clear_cache(self, cache: None) -> None:
        pass

    def map_python_to_cpp_type(self, kind: str) -> str:
        return str(ty_to_cpp(kind))


def _torch_properties(device: object = None) -> object:
    gpu = settings.gpu
    return SimpleNamespace(
        name=f"ptxemu sm_{gpu.sm}",
        major=gpu.sm // 10,
        minor=gpu.sm % 10,
        multi_processor_count=gpu.sm_count,
        regs_per_multiprocessor=gpu.registers_per_sm,
        max_threads_per_multi_processor=32 * gpu.warps_per_sm,
        shared_memory_per_multiprocessor=gpu.shared_per_sm,
        shared_memory_per_block_optin=gpu.max_shared_per_block,
        warp_size=32,
    )


def activate() -> None:
    if triton.knobs.runtime.interpret:
        raise RuntimeError("TRITON_INTERPRET is set, so no kernel would reach ptxemu")
    driver = Driver()
    triton.runtime.driver.set_active(driver)
    # The autotuner may store its choices, which a real GPU must not inherit.
    triton.knobs.cache.dir = os.path.join(triton.knobs.cache.dir, "ptxemu")
    mend_line_information()
    # Kernels' wrappers choose their tiles and instructions by these.
    if importlib.util.find_spec("torch") is not None:
        import torch

        if not torch.cuda.is_available():
            torch.cuda.get_device_capability = driver.get_device_capability
            torch.cuda.get_device_properties = _torch_properties
            torch.cuda.synchronize = _synchronize
