#!/usr/bin/env python3
"""Times `--sanitize` and `profile` against plain runs on one thread, and gives the profiles' main figures."""

import json
import statistics
from typing import Any

from run import BUILD, cases, fastest, output_of

RUNS = 3


def seconds_of(report: Any) -> float:
    return float(report["launches"][0]["seconds"])


def fastest_report(*arguments: object) -> Any:
    """A finding or a wrong result would fail a run."""
    return min((json.loads(output_of(BUILD / "ptxemu", *arguments, "--json")) for _ in range(RUNS)), key=seconds_of)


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
    sanitizing, profiling, kernels = [], [], []
    print("| kernel | plain ms | `--sanitize`, times that | `profile`, times that |")
    print("|---|--:|--:|--:|")
    for kernel, _, launch_file in cases("kernels.ptx"):
        plain = fastest(launch_file, threads=1).seconds
        profile = fastest_report("profile", launch_file, "--threads", 1)
        kernels += profile["kernels"]
        profiling.append(seconds_of(profile) / plain)
        sanitizing.append(seconds_of(fastest_report("run", launch_file, "--sanitize")) / plain)
        print(f"| {kernel} | {1e3 * plain:.1f} | {sanitizing[-1]:.1f} | {profiling[-1]:.1f} |")
    means = (f"{statistics.geometric_mean(ratios):.1f}" for ratios in (sanitizing, profiling))
    print(f"| geometric mean | | {' | '.join(means)} |\n")
    print_figures(kernels)


if __name__ == "__main__":
    main()
