"""What calls give and raise."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Error(Exception):
    """Input that is refused. Its `kind` is spelled as in the program's JSON reports."""

    def __init__(self, text: str, kind: str, message: str, file: str = "", line: int = 0, hint: str = "") -> None:
        super().__init__(text, kind, message, file, line, hint)
        self.kind, self.message, self.file, self.line, self.hint = kind, message, file, line, hint

    def __str__(self) -> str:
        return str(self.args[0])


class Fault(Error):
    """A running kernel's fault, or a finding of the sanitizer."""


@dataclass(frozen=True)
class RunResult:
    """The counts are sums over the launches."""

    output: str
    """What printf wrote."""
    warp_instructions: int
    thread_instructions: int
    spill_load_bytes: int
    spill_store_bytes: int
    warnings: list[str]


@dataclass(frozen=True)
class KernelAllocation:
    kernel: str
    registers: int
    max_live: int
    spilled: list[str]


@dataclass(frozen=True)
class Verdict:
    """It is true only if it is ok."""

    status: Literal["ok", "mismatch", "inconclusive"]
    reason: str
    coverage: float
    """The share of the original's instructions that ran."""
    warnings: list[str]

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class SweepRow:
    kernel: str
    max_registers: int
    registers: int
    blocks_per_sm: int
    occupancy: float
    warp_instructions: int
    spill_load_bytes: int
    spill_store_bytes: int


@dataclass(frozen=True)
class Sweep:
    rows: list[SweepRow]
    warnings: list[str]


@dataclass(frozen=True)
class Profile:
    json: dict[str, Any]
    """What `ptxemu profile` writes to a .json file."""
    warnings: list[str]


@dataclass(frozen=True)
class Trace:
    """The arrays and the description are those that `ptxemu trace -o FILE.npy` writes."""

    registers: NDArray[np.void]
    memory: NDArray[np.void] | None
    description: dict[str, Any]
    run: RunResult


@dataclass(frozen=True)
class Gpu:
    sm: int
    sm_count: int
    registers_per_sm: int
    warps_per_sm: int
    shared_per_sm: int
    max_shared_per_block: int
