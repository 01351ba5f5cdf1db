#!/usr/bin/env python3
"""Measures how fast `ptxemu trace` writes, against what the disk allows, and whether a longer trace needs more memory.

Usage: trace_speed.py [DIRECTORY], which is on the disk to measure and needs 2 GB. The default is the build folder.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
RUNS = 3
SHORT_ROUNDS = 100
PIECE = 1 << 18


class Run(NamedTuple):
    seconds: float
    rows: int
    size: int
    peak_kib: int


def trace(output: Path, rounds: int) -> Run:
    """Times the whole command. Only the length of the kernel's loop varies, so its buffer stays the same."""
    launch = ["--kernel", "hash", "--grid", "128", "--block", "256", "--arg", str(rounds), "--arg", "state=u32[32768]"]
    command = [str(BUILD / "ptxemu"), "trace", str(HERE / "speed" / "kernels.ptx"), *launch, "-o", str(output), "--json"]
    # GNU time is a small parent. A child of this script would inherit its peak.
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], check=True, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    run = Run(seconds, json.loads(done.stdout)["rows"], output.stat().st_size, int(done.stderr.split()[-1]))
    output.unlink()
    return run


def plain_write(output: Path, size: int) -> float:
    """Seconds to write as many bytes in pieces as large as ptxemu's. Like ptxemu, it does not wait for fsync."""
    piece = os.urandom(PIECE)
    start = time.perf_counter()
    with output.open("wb", buffering=0) as file:
        for _ in range(size // PIECE):
            file.write(piece)
    seconds = time.perf_counter() - start
    output.unlink()
    return seconds


def main() -> None:
    print("| format | million rows | bytes a row | million rows/s | a plain write's | peak MiB | at a tenth the length |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=sys.argv[1] if len(sys.argv) > 1 else BUILD) as scratch:
        for ending in (".npy", ".csv", ".csv.zst"):
            output = Path(scratch, "trace" + ending)
            short = trace(output, SHORT_ROUNDS)
            long = min(trace(output, 10 * SHORT_ROUNDS) for _ in range(RUNS))
            disk = min(plain_write(output, long.size) for _ in range(RUNS))
            print(
                f"| `{ending}` | {long.rows / 1e6:.1f} | {long.size / long.rows:.1f} "
                f"| {long.rows / long.seconds / 1e6:.1f} | {long.rows / disk / 1e6:.1f} "
                f"| {long.peak_kib / 1024:.1f} | {short.peak_kib / 1024:.1f} |"
            )


if __name__ == "__main__":
    main()
