"""The keyword arguments of each call. They are named as the C++ library's options and the program's flags are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict

from ptxemu.launch import Argument, Launches, Shape


class LoadOptions(TypedDict, total=False):
    architecture: str | None
    """The simulated GPU, such as "sm_86". By default the module's .target."""
    machine_code: bool
    """Take a binary's machine code even if it has PTX too."""


class _Variables(TypedDict, total=False):
    variables: Mapping[str, Argument]
    """What the module's .const and .global variables start with. After a run, an array has the last value."""


class _Checks(_Variables, total=False):
    sanitize: bool
    max_instructions: int | None


class RunOptions(_Checks, total=False):
    threads: int
    """Host threads. By default all cores."""


class LaunchAndRunOptions(RunOptions, total=False):
    dynamic_shared_bytes: int
    cluster: Shape | None


class _Allocator(TypedDict, total=False):
    allocator: Literal["ssa", "linear-scan", "ptxas"]
    spill_to: Literal["local", "shared"]


class AllocateOptions(_Allocator, total=False):
    max_registers: int | None


class Criteria(TypedDict, total=False):
    rtol: float | Mapping[str, float]
    """For all floats, or for buffers by their names."""
    atol: float | Mapping[str, float]
    assume: Sequence[Literal["no-alias", "aligned", "small", "finite", "zeroed-outputs"]]
    skip: Sequence[Literal["sanitizer", "order", "rounding", "evidence", "edges"]]


class RewriteOptions(_Checks, Criteria, total=False):
    rewrite_launches: Launches
    """The rewrite's own. A buffer that only these use is scratch, and is not compared."""


class VerifyOptions(RewriteOptions, AllocateOptions, total=False):
    pass


class VerifyAutoOptions(Criteria, AllocateOptions, total=False):
    kernel: str
    rewrite_kernel: str
    grid: Shape
    block: Shape
    pins: Sequence[str]
    """As `ptxemu verify --auto` takes --arg: "0=1024" pins the first parameter."""
    min_coverage: float
    seed: int


class SweepOptions(_Variables, _Allocator, total=False):
    caps: Sequence[int]
    """By default those at which occupancy changes."""


class _Watching(_Variables, AllocateOptions, total=False):
    only_kernels: Sequence[str]
    only_blocks: Sequence[int]
    only_warps: Sequence[int]


class ProfileOptions(_Watching, total=False):
    outputs: Sequence[str | PathLike[str]]
    """Each is a page (.html), the table by line (.csv) or all (.json)."""


class TraceOptions(_Watching, total=False):
    values: bool
    predicates: bool
    uniform: bool
