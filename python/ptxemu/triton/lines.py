"""The Python lines of a kernel's instructions."""

from __future__ import annotations

import linecache
import re
from typing import Any

from triton.backends.nvidia.compiler import CUDABackend

from ptxemu.results import Fault

_INLINE_ASSEMBLY = re.compile(r"// begin inline asm.*?// end inline asm", re.DOTALL)
_LOCATION = re.compile(r"^\s*\.loc\s.*\n", re.MULTILINE)


def mend_line_information() -> None:
    """LLVM puts the Nth line of inline assembly down to N lines further on in Python. Triton's loads are such."""
    make_ptx = CUDABackend.make_ptx

    def make_mended_ptx(*arguments: Any) -> str:
        return _INLINE_ASSEMBLY.sub(lambda block: _LOCATION.sub("", block[0]), make_ptx(*arguments))

    CUDABackend.make_ptx = make_mended_ptx


def with_python_line(fault: Fault) -> Fault:
    places = re.findall(r", (?:inlined )?at (.+?):(\d+)(?=[,\]])", fault.message)
    lines = [
        f'\n  File "{file}", line {line}\n    {linecache.getline(file, int(line)).strip()}' for file, line in places
    ]
    return Fault(str(fault) + "".join(reversed(lines)), *fault.args[1:])
