#!/usr/bin/env python3
"""Times the kernels of kernels.ptx with --sanitize against plain runs, each on one thread."""

import json
import shutil
import statistics
import tempfile
from pathlib import Path

from run import BUILD, HERE, RUNS, fastest, output_of


def sanitized_seconds(launch_file: Path) -> float:
    """The best of several runs. A finding would fail one."""
    reports = (output_of(BUILD / "ptxemu", "run", launch_file, "--sanitize", "--json") for _ in range(RUNS))
    return min(float(json.loads(report)["launches"][0]["seconds"]) for report in reports)


def main() -> None:
    output_of("cmake", "--build", BUILD, "--target", "ptxemu", "bench_native")
    ratios = []
    print("| kernel | plain ms | sanitized ms | ratio |")
    print("|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(HERE / "kernels.ptx", scratch)
        for kernel, _ in map(str.split, output_of(BUILD / "bench_native", scratch).splitlines()):
            launch_file = Path(scratch, kernel, "launch.json")
            plain, sanitized = fastest(launch_file, 1).seconds, sanitized_seconds(launch_file)
            ratios.append(sanitized / plain)
            print(f"| {kernel} | {1e3 * plain:.1f} | {1e3 * sanitized:.1f} | {ratios[-1]:.1f} |")
    print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.1f} |")


if __name__ == "__main__":
    main()
