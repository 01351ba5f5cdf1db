#!/usr/bin/env python3
"""Counts how often each value in a register trace is read, as `ptxemu profile` does.

Usage: reads_per_value.py TRACE.npy
"""

import sys

import numpy as np


def main(path: str) -> None:
    trace = np.load(path, mmap_mode="r")

    # Bring each warp's accesses to each register together. The sort is stable, so they stay in order.
    keys = np.stack([trace[name].astype(np.uint64) for name in ("register", "warp", "block", "launch")])
    order = np.lexsort(keys)
    is_write, mask = trace["access"][order] == "W", trace["mask"][order]
    rows = np.arange(len(trace))
    is_first = np.r_[True, np.diff(keys[:, order]).any(axis=0)]
    first_of_register = np.maximum.accumulate(np.where(is_first, rows, 0))

    # A value is a write. In each lane, a read sees the last write to that lane.
    pairs = np.empty(0, np.int64)
    for lane in range(32):
        active = (mask >> lane & 1) == 1
        last_write = np.maximum.accumulate(np.where(is_write & active, rows, -1))
        sees_value = ~is_write & active & (last_write >= first_of_register)
        pairs = np.union1d(pairs, (last_write * len(trace) + rows)[sees_value])
    reads = np.bincount(pairs // len(trace), minlength=len(trace))[is_write]

    counts = np.bincount(np.minimum(reads, 3), minlength=4)
    for name, count in zip(("never read", "read once", "read twice", "read more often"), counts):
        print(f"values {name:<16}{count:>12,}{count / len(reads):>8.1%}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
