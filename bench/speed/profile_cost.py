#!/usr/bin/env python3
"""Times `ptxemu profile` against a plain run on the kernels of kernels.ptx, and gives the profiles' main figures."""

import json
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

from run import BUILD, HERE, fastest, output_of

RUNS = 3


def fastest_profile(launch_file: Path) -> Any:
    reports = [json.loads(output_of(BUILD / "ptxemu", "profile", launch_file, "--json")) for _ in range(RUNS)]
    return min(reports, key=lambda report: report["launches"][0]["seconds"])


def print_figures(kernels: list[Any]) -> None:
    print("| kernel | read once | and within 3 | reads removed | writes removed | if dead values are dropped |")
    print("|---|--:|--:|--:|--:|--:|")
    for kernel in kernels:
        reads, writes, cache = kernel["reads"], kernel["writes"], kernel["cache"]
        shares = (
            kernel["reads_per_value"][1]["values"] / writes,
            kernel["read_once_within_3"] / writes,
            cache["reads_removed"] / reads,
            cache["writes_removed"] / writes,
            cache["writes_removed_with_liveness"] / writes,
        )
        print(f"| {kernel['name']} | {' | '.join(f'{share:.0%}' for share in shares)} |")


def main() -> None:
    output_of("cmake", "--build", BUILD, "--target", "ptxemu", "bench_native")
    ratios, kernels = [], []
    print("| kernel | run ms | profile ms | ratio | ns a warp instruction |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(HERE / "kernels.ptx", scratch)
        for kernel, _ in map(str.split, output_of(BUILD / "bench_native", scratch).splitlines()):
            launch_file = Path(scratch, kernel, "launch.json")
            plain = fastest(launch_file, threads=1).seconds
            report = fastest_profile(launch_file)
            launch = report["launches"][0]
            ratios.append(launch["seconds"] / plain)
            kernels += report["kernels"]
            print(
                f"| {kernel} | {1e3 * plain:.1f} | {1e3 * launch['seconds']:.1f} | {ratios[-1]:.1f} "
                f"| {1e9 * launch['seconds'] / launch['warp_instructions']:.0f} |"
            )
    print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.1f} | |\n")
    print_figures(kernels)


if __name__ == "__main__":
    main()
