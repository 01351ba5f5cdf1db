#!/usr/bin/env python3
"""Times Triton's tutorials on ptxemu and on Triton's interpreter. It needs the package installed, and PyTorch.

Usage: bench/triton_tutorials.py FOLDER, which is python/tutorials in a checkout of Triton.
"""

import contextlib
import io
import os
import sys
import timeit
from pathlib import Path

import triton

import ptxemu.triton  # noqa: F401

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests/python/frameworks"))
sys.dont_write_bytecode = True
# The attention tutorial then tries one configuration, and not dozens.
os.environ["PYTEST_VERSION"] = "1"

from tutorials import CASES  # noqa: E402


def milliseconds(index: int, interpret: bool) -> float | None:
    """The best of three, after a first run that compiles, tunes and checks."""
    triton.knobs.runtime.interpret = interpret
    with contextlib.redirect_stdout(io.StringIO()):
        case = CASES[index](Path(sys.argv[1]))
    try:
        case.check()
    except triton.runtime.errors.InterpreterError:
        return None
    return 1000 * min(timeit.repeat(case.run, number=1, repeat=3))


def main() -> None:
    # The interpreter patches Triton's language, so it comes last.
    ours = [milliseconds(index, False) for index in range(len(CASES))]
    print("| tutorial | ptxemu ms | `TRITON_INTERPRET=1` ms | times as long |\n|---|--:|--:|--:|")
    for index, own in enumerate(ours):
        theirs = milliseconds(index, True)
        rest = f"{theirs:.0f} | {theirs / own:.1f}" if theirs and own else "fails |"
        print(f"| {CASES[index].__name__.replace('_', ' ')} | {own:.1f} | {rest} |", flush=True)


if __name__ == "__main__":
    main()
