#!/usr/bin/env python3
"""Times Triton's tutorials on ptxemu and on Triton's interpreter. It needs the package installed, and PyTorch.

Usage: bench/triton_tutorials.py FOLDER, which is python/tutorials in a checkout of Triton.
"""

import contextlib
import io
import multiprocessing
import os
import sys
import timeit
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests/python/frameworks"))
sys.dont_write_bytecode = True


def milliseconds(folder: Path, interpret: bool) -> dict[str, float | None]:
    """The best of three, after a first run that compiles, tunes and checks. Triton reads its mode as it is imported."""
    # The attention tutorial takes the first to mean one configuration, and not dozens.
    os.environ.update(PYTEST_VERSION="1", TRITON_INTERPRET=str(int(interpret)))
    import triton
    from tutorials import CASES

    # The tutorials ask a driver for their device, even under the interpreter.
    triton.knobs.runtime.interpret = False
    import ptxemu.triton  # noqa: F401

    triton.knobs.runtime.interpret = interpret
    times: dict[str, float | None] = {}
    for make in CASES:
        with contextlib.redirect_stdout(io.StringIO()):
            case = make(folder)
        try:
            case.check()
            times[make.__name__] = 1000 * min(timeit.repeat(case.run, number=1, repeat=3))
        except triton.runtime.errors.InterpreterError as error:
            print(f"{make.__name__}: {error}", file=sys.stderr)
            times[make.__name__] = None
    return times


def main() -> None:
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        ours, theirs = (pool.apply(milliseconds, (Path(sys.argv[1]), interpret)) for interpret in (False, True))
    print("| tutorial | ptxemu ms | `TRITON_INTERPRET=1` ms | times as long |\n|---|--:|--:|--:|")
    for (name, own), other in zip(ours.items(), theirs.values(), strict=True):
        rest = f"{other:.0f} | {other / own:.1f}" if other and own else "fails |"
        print(f"| {name.replace('_', ' ')} | {own:.1f} | {rest} |")


if __name__ == "__main__":
    main()
