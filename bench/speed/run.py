#!/usr/bin/env python3
"""Times the kernels of kernels.ptx on ptxemu against the same work in native scalar C++."""

import json
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"
RUNS = 5


class Timing(NamedTuple):
    seconds: float
    thread_instructions: int


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def fastest(launch_file: Path, threads: int) -> Timing:
    """The best of several runs. Each also checks the kernel's results against the native ones."""
    timings = []
    for _ in range(RUNS):
        report = json.loads(output_of(BUILD / "ptxemu", "run", launch_file, "--threads", threads, "--json"))
        launch = report["launches"][0]
        timings.append(Timing(launch["seconds"], launch["thread_instructions"]))
    return min(timings)


def main() -> None:
    output_of("cmake", "--build", BUILD, "--target", "ptxemu", "bench_native")
    ratios = []
    print("| kernel | native ms | ptxemu ms | ratio | G thread instructions/s | gain from 2 threads |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(HERE / "kernels.ptx", scratch)
        for kernel, seconds in map(str.split, output_of(BUILD / "bench_native", scratch).splitlines()):
            native = float(seconds)
            one, two = (fastest(Path(scratch, kernel, "launch.json"), threads) for threads in (1, 2))
            ratios.append(one.seconds / native)
            print(
                f"| {kernel} | {1e3 * native:.1f} | {1e3 * one.seconds:.1f} | {ratios[-1]:.2f} "
                f"| {one.thread_instructions / one.seconds / 1e9:.1f} | {one.seconds / two.seconds:.2f} |"
            )
    print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.2f} | | |")


if __name__ == "__main__":
    main()
