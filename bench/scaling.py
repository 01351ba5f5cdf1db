#!/usr/bin/env python3
"""Measures `ptxemu info` on a large module against ptxas, and a launch's time and memory as its grid grows."""

import json
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PTXEMU = HERE.parent / "build" / "ptxemu"
RUNS = 3
COPIES = 60
THREADS = 256


class Run(NamedTuple):
    seconds: float
    peak_mib: float
    output: str


def run(*command: object) -> Run:
    # GNU time is a small parent. A child of this script would inherit its peak.
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], check=True, capture_output=True, text=True)
    return Run(time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024, done.stdout)


def large_module() -> str:
    """The speed kernels over and over, under new names."""
    texts = [(HERE / "speed" / name).read_text().partition(".address_size 64\n") for name in ("kernels.ptx", "variety.ptx")]
    body = "".join(parts[2] for parts in texts)
    names = re.compile(r"\b(" + "|".join(re.findall(r"\.entry (\w+)", body) + [r"_Z\w+?"]) + r")(?=\b|_param_)")
    return texts[0][0] + texts[0][1] + "".join(names.sub(rf"copy{copy}_\1", body) for copy in range(COPIES))


def print_info() -> None:
    if not shutil.which("ptxas"):
        print("There is no ptxas to compare `info` with.\n")
        return
    with tempfile.TemporaryDirectory() as scratch:
        module = Path(scratch, "large.ptx")
        module.write_text(large_module())
        ours = min(run(PTXEMU, "info", module) for _ in range(RUNS))
        theirs = run("ptxas", "-O0", "-arch=sm_80", module, "-o", Path(scratch, "large.cubin"))
        print("| module MB | `info` s | `ptxas -O0` s | ratio |\n|--:|--:|--:|--:|")
        print(
            f"| {module.stat().st_size / 1e6:.1f} | {ours.seconds:.2f} | {theirs.seconds:.1f} "
            f"| {theirs.seconds / ours.seconds:.1f} |\n"
        )


def run_hash(blocks: int, host_threads: int) -> Run:
    """The best of several runs, with the time of executing alone."""
    launch = ["--kernel", "hash", "--grid", blocks, "--block", THREADS, "--arg", 32, "--arg", f"state=u32[{blocks * THREADS}]"]
    command = [PTXEMU, "run", HERE / "speed" / "kernels.ptx", *launch, "--threads", host_threads, "--json"]
    runs = [run(*command) for _ in range(RUNS)]
    return min(each._replace(seconds=json.loads(each.output)["launches"][0]["seconds"]) for each in runs)


def print_grids() -> None:
    print("| blocks | ms | peak MiB | of which the buffer | gain from 2 threads |\n|--:|--:|--:|--:|--:|")
    for blocks in (1_000, 10_000, 100_000):
        one, two = run_hash(blocks, 1), run_hash(blocks, 2)
        print(
            f"| {blocks:,} | {1e3 * one.seconds:.1f} | {one.peak_mib:.1f} | {4 * blocks * THREADS / 2**20:.1f} "
            f"| {one.seconds / two.seconds:.2f} |"
        )


if __name__ == "__main__":
    print_info()
    print_grids()
