#!/usr/bin/env python3
"""Compares the default allocator's spills with ptxas's and linear scan's, on tests/corpus/pressure.

ptxas must be on the PATH. Every allocation that is counted is also run, and must give what its launch file expects.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CAPS = (24, 32, 64)
# Under a cap of N, ptxas has N - 3 registers for values, so ours is compared at N - 3.
PTXAS_RESERVED = 3
# Added to both sides of a ratio of spill code, so that it is defined where one side has none.
ADDED_BYTES = 16
# The least that a ratio of executed spill bytes counts as, so that no one kernel carries the mean.
LEAST_RATIO = 0.05


class Executed(NamedTuple):
    spill_bytes: int
    instructions: int


class Row(NamedTuple):
    case: str
    cap: int
    code_bytes: int
    ptxas_code_bytes: int
    default: Executed
    linear_scan: Executed


def report_of(*command: object) -> Any:
    process = subprocess.run([*map(str, command), "--json"], stdout=subprocess.PIPE)
    report = json.loads(process.stdout)
    if process.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))}: {report['error']['message']}")
    return report


def code_bytes(figures: dict[str, int]) -> int:
    return figures["static_spill_store_bytes"] + figures["static_spill_load_bytes"]


def executed(program: Path, case: Path, cap: int, *flags: str) -> Executed:
    launches = report_of(program, "run", case / "launch.json", "--maxreg", cap, *flags)["launches"]
    return Executed(sum(each["local"]["spill_load_bytes"] + each["local"]["spill_store_bytes"] for each in launches),
                    sum(each["warp_instructions"] for each in launches))


def measure(program: Path, case: Path, cap: int) -> Row:
    module = case / "kernel.ptx"
    executed(program, case, cap - PTXAS_RESERVED)
    ours = report_of(program, "alloc", module, "--maxreg", cap - PTXAS_RESERVED)["kernels"]
    theirs = report_of(program, "alloc", module, "--maxreg", cap, "--ptxas")["kernels"]
    return Row(case.name, cap, sum(map(code_bytes, ours)), sum(code_bytes(kernel["ptxas"]) for kernel in theirs),
               executed(program, case, cap), executed(program, case, cap, "--allocator", "linear-scan"))


def print_means(rows: list[Row]) -> None:
    """A row in which neither side spills is left out of a mean of spill bytes."""
    code = [(row.code_bytes + ADDED_BYTES) / (row.ptxas_code_bytes + ADDED_BYTES)
            for row in rows if row.code_bytes or row.ptxas_code_bytes]
    traffic = [max((row.default.spill_bytes + 1) / (row.linear_scan.spill_bytes + 1), LEAST_RATIO)
               for row in rows if row.default.spill_bytes or row.linear_scan.spill_bytes]
    instructions = [row.default.instructions / row.linear_scan.instructions for row in rows]
    print("\n| default allocator's | against | geometric mean | highest |\n|---|---|--:|--:|")
    for what, against, ratios in (("bytes of spill code", "ptxas", code),
                                  ("executed spill bytes", "linear scan", traffic),
                                  ("executed instructions", "linear scan", instructions)):
        print(f"| {what} | {against} | {statistics.geometric_mean(ratios):.2f} | {max(ratios):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/ptxemu", help="default: build/ptxemu")
    program = parser.parse_args().program.resolve()
    print("| kernel | cap | spill code | ptxas's | executed spill bytes | linear scan's | instructions | linear scan's |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    rows = []
    for launch_file in sorted(ROOT.glob("tests/corpus/pressure/*/launch.json")):
        for cap in CAPS:
            row = measure(program, launch_file.parent, cap)
            rows.append(row)
            print(f"| {row.case} | {cap} | {row.code_bytes} | {row.ptxas_code_bytes} "
                  f"| {row.default.spill_bytes} | {row.linear_scan.spill_bytes} "
                  f"| {row.default.instructions} | {row.linear_scan.instructions} |", flush=True)
    print_means(rows)


if __name__ == "__main__":
    main()
