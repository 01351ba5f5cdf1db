"""Runs PTX on NumPy arrays and DLPack tensors, allocates its registers, and verifies rewrites of it."""

from ptxemu import _core
from ptxemu.device import Device, gpu_named
from ptxemu.launch import Buffer, Launch, TensorMap
from ptxemu.module import Allocation, Module
from ptxemu.results import Error, Fault, Gpu, KernelAllocation, Profile, RunResult, Sweep, SweepRow, Trace, Verdict

__version__ = _core.version()

__all__ = [
    "Allocation",
    "Buffer",
    "Device",
    "Error",
    "Fault",
    "Gpu",
    "KernelAllocation",
    "Launch",
    "Module",
    "Profile",
    "RunResult",
    "Sweep",
    "SweepRow",
    "TensorMap",
    "Trace",
    "Verdict",
    "gpu_named",
]
