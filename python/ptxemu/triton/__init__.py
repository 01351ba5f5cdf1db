"""Importing this makes Triton run its kernels on ptxemu, with tensors on the CPU."""

from ptxemu.triton.comparison import compare
from ptxemu.triton.driver import activate
from ptxemu.triton.settings import configure

__all__ = ["compare", "configure"]

activate()
