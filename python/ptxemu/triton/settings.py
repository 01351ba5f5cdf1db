"""How Triton's launches are run."""

from __future__ import annotations

from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypedDict

from ptxemu.device import gpu_named
from ptxemu.results import Gpu

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ptxemu.options import AllocateOptions


class Changes(TypedDict, total=False):
    architecture: str
    sanitize: bool
    verify: AllocateOptions | None
    """Also compare each launch with this allocation of its kernel, such as {"max_registers": 32}."""
    machine_code: bool
    """Run the cubin that Triton built, and not its PTX."""
    max_instructions: int | None


@dataclass(frozen=True)
class Settings:
    architecture: str = "sm_80"
    sanitize: bool = False
    verify: AllocateOptions | None = None
    machine_code: bool = False
    max_instructions: int | None = None


current = Settings()
gpu: Gpu = gpu_named(current.architecture)


def _apply(settings: Settings) -> None:
    global current, gpu
    gpu, current = gpu_named(settings.architecture), settings


def configure(**changes: Unpack[Changes]) -> AbstractContextManager[object]:
    """Changes the settings of all threads. In a `with` statement, the change lasts until its end."""
    undo = ExitStack()
    undo.callback(_apply, current)
    _apply(replace(current, **changes))
    return undo
