#!/usr/bin/env python3
"""Times saxpy through the Python package, which must be installed."""

import functools
import timeit
from pathlib import Path

import numpy as np

import ptxemu


def main() -> None:
    module = ptxemu.Module.from_file(Path(__file__).resolve().parent.parent / "examples/saxpy/saxpy.ptx")
    print("| elements | `Module.run` ms | `Device.run` ms | NumPy ms |\n|--:|--:|--:|--:|")
    for count in (1 << 5, 1 << 16, 1 << 24):
        x, y = np.ones(count, np.float32), np.ones(count, np.float32)
        launch = ptxemu.Launch("saxpy", -(-count // 256), 256, [count, 2.0, x, y])
        calls = [
            functools.partial(module.run, launch),
            functools.partial(ptxemu.Device().run, module, launch),
            functools.partial(lambda x, y: np.add(2 * x, y, out=y), x, y),
        ]
        number = 1 if count > 1 << 16 else 100
        times = [1000 * min(timeit.repeat(call, number=number, repeat=7)) / number for call in calls]
        print(f"| {count:,} | " + " | ".join(f"{time:.3g}" for time in times) + " |")


if __name__ == "__main__":
    main()
