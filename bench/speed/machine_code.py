#!/usr/bin/env python3
"""Times what ptxas makes of each kernel against its PTX, on one thread."""

import shutil
import statistics

from run import SUITES, cases, fastest

TARGETS = ("sm_80", "sm_90", "sm_120")


def print_table() -> None:
    print(f"| kernel | PTX ms | instructions on {TARGETS[0]}, times PTX's | " + " | ".join(TARGETS) + " |")
    print("|---|--:|--:|" + "--:|" * len(TARGETS))
    rows = []
    for suite in SUITES:
        for kernel, _, launch_file in cases(suite):
            ptx = fastest(launch_file, 1)
            compiled = [fastest(launch_file, 1, None, "--allocator", "ptxas", "--arch", arch) for arch in TARGETS]
            rows.append([compiled[0].thread_instructions / ptx.thread_instructions])
            rows[-1] += [each.seconds / ptx.seconds for each in compiled]
            print(f"| {kernel} | {1e3 * ptx.seconds:.1f} | " + " | ".join(f"{ratio:.2f}" for ratio in rows[-1]) + " |")
    means = (statistics.geometric_mean(column) for column in zip(*rows, strict=True))
    print("| geometric mean | | " + " | ".join(f"{mean:.2f}" for mean in means) + " |")


if __name__ == "__main__":
    if shutil.which("ptxas"):
        print_table()
    else:
        print("This needs ptxas.")
