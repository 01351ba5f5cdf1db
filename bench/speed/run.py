#!/usr/bin/env python3
"""Times kernels on ptxemu against the same work in native scalar C++, as they are and after allocation."""

import json
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"
RUNS = 5
# Each module's baseline.
SUITES = {"kernels.ptx": "bench_native", "variety.ptx": "bench_variety_native"}
CAP = 32
# This kernel is there to time spill code.
ALWAYS_CAPPED = {"spills": 24}


class Timing(NamedTuple):
    seconds: float
    thread_instructions: int

    @property
    def rate(self) -> float:
        return self.thread_instructions / self.seconds


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def fastest(launch_file: Path, threads: int, cap: int | None = None, *more: str) -> Timing:
    """The best of several runs. Each also checks the kernel's results against the native ones."""
    flags = ["--threads", threads, "--json", *(["--maxreg", cap] if cap else []), *more]
    launches = [json.loads(output_of(BUILD / "ptxemu", "run", launch_file, *flags))["launches"][0] for _ in range(RUNS)]
    return min(Timing(launch["seconds"], launch["thread_instructions"]) for launch in launches)


def cases(module: str) -> Iterator[tuple[str, float, Path]]:
    """Each kernel's name, its native time in seconds, and its launch file."""
    output_of("cmake", "--build", BUILD, "--target", "ptxemu", SUITES[module])
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(HERE / module, scratch)
        for kernel, seconds in map(str.split, output_of(BUILD / SUITES[module], scratch).splitlines()):
            yield kernel, float(seconds), Path(scratch, kernel, "launch.json")


def print_table(module: str) -> None:
    print("| kernel | native ms | ptxemu ms | ratio | G thread instructions/s | gain from 2 threads | allocated rate |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios, rates = [], []
    for kernel, native, launch_file in cases(module):
        cap = ALWAYS_CAPPED.get(kernel)
        one, two = fastest(launch_file, 1, cap), fastest(launch_file, 2, cap)
        virtual, allocated = (fastest(launch_file, 1), one) if cap else (one, fastest(launch_file, 1, CAP))
        ratios.append(one.seconds / native)
        rates.append(allocated.rate / virtual.rate)
        print(
            f"| {kernel} | {1e3 * native:.1f} | {1e3 * one.seconds:.1f} | {ratios[-1]:.2f} "
            f"| {one.rate / 1e9:.1f} | {one.seconds / two.seconds:.2f} | {rates[-1]:.2f} |"
        )
    print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.2f} | | | {statistics.geometric_mean(rates):.2f} |\n")


if __name__ == "__main__":
    for suite in SUITES:
        print_table(suite)
