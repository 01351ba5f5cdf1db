"""Compares two Triton kernels."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from triton.compiler import CompiledKernel

from ptxemu.device import Device
from ptxemu.options import Criteria
from ptxemu.results import Fault, Verdict
from ptxemu.triton import settings
from ptxemu.triton.launcher import Call, recording
from ptxemu.triton.lines import with_python_line
from ptxemu.triton.storages import kept


def _without_changes() -> AbstractContextManager[object]:
    """Launches are only recorded, so whatever PyTorch did to a tensor between them would hold for both sides."""
    if "torch" not in sys.modules:
        return nullcontext()
    from torch.utils._python_dispatch import TorchDispatchMode

    class Refusal(TorchDispatchMode):  # type: ignore[misc]
        def __torch_dispatch__(self, operator: Any, types: object, args: Any = (), kwargs: Any = None) -> Any:
            if operator._schema.is_mutable:
                raise RuntimeError(
                    f"a side changes a tensor with {operator}, and only launches can be compared; "
                    "if that is the autotuner's doing, launch the kernel once before"
                )
            return operator(*args, **(kwargs or {}))

    return Refusal()


def _calls_of(side: Callable[..., object], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> list[Call]:
    calls: list[Call] = []
    token = recording.set(calls)
    try:
        with _without_changes():
            result = side(*arguments, **keywords)
    finally:
        recording.reset(token)
    # Only launches are compared, so a function that computes anything else could pass for right.
    if result is not None and not isinstance(result, CompiledKernel):
        raise TypeError("each side must be a launch, such as kernel[grid], and not a function that returns results")
    if len({call.launcher for call in calls}) != 1:
        raise ValueError("each side must launch one kernel, on a grid that is not empty")
    return calls


def compare(
    original: Callable[..., object], rewrite: Callable[..., object], /, *arguments: Any, **keywords: Any
) -> Verdict:
    """Verifies that two launches, such as `a[grid]` and `b[grid]`, do the same with these arguments. No tensor changes.

    The keywords `rtol`, `atol`, `assume` and `skip` are those of Module.verify. The others go to both kernels.
    """
    __tracebackhide__ = True
    criteria = {name: keywords.pop(name) for name in Criteria.__annotations__ if name in keywords}
    before, after = _calls_of(original, arguments, keywords), _calls_of(rewrite, arguments, keywords)
    device = Device()
    try:
        with kept(device, [storage for call in before + after for storage in call.storages_to_keep()]):
            return device.verify(
                before[0].launcher.module,
                [call.launch for call in before],
                against=after[0].launcher.module,
                rewrite_launches=[call.launch for call in after],
                sanitize=settings.current.sanitize,
                max_instructions=settings.current.max_instructions,
                **criteria,
            )
    except Fault as fault:
        raise with_python_line(fault) from None
