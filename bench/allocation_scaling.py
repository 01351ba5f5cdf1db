#!/usr/bin/env python3
"""Times `ptxemu alloc` on generated functions of 10,000 and 100,000 instructions, and reports its peak memory."""

import argparse
import os
import random
import subprocess
import tempfile
from pathlib import Path

LIVE = 48
HEAD = f""".version 8.0
.target sm_80
.address_size 64
.entry big(.param .u64 data) {{
.reg .pred %p; .reg .b32 %r<{LIVE}>; .reg .b64 %base;
ld.param.u64 %base, [data];"""


def arithmetic(rng: random.Random, count: int) -> list[str]:
    def register() -> str:
        return f"%r{rng.randrange(LIVE)}"

    return [
        f"ld.global.u32 {register()}, [%base+{4 * rng.randrange(256)}];"
        if rng.random() < 0.1
        else "mad.lo.u32 {0}, {1}, {2}, {0};".format(register(), register(), register())
        for _ in range(count)
    ]


def kernel(instructions: int, branches: bool) -> str:
    """One long block, or a run of loops that each hold a conditional block."""
    rng = random.Random(1)
    lines = [f"ld.global.u32 %r{i}, [%base+{4 * i}];" for i in range(LIVE)]
    while len(lines) < instructions:
        if not branches:
            lines += arithmetic(rng, 100)
            continue
        n = len(lines)
        lines += [f"loop{n}: setp.eq.u32 %p, %r0, 0;", f"@%p bra join{n};", *arithmetic(rng, 15)]
        lines += [f"join{n}: setp.ne.u32 %p, %r1, 0;", *arithmetic(rng, 15), f"@%p bra loop{n};"]
    lines += [f"st.global.u32 [%base+{4 * i}], %r{i};" for i in range(LIVE)]
    return "\n".join([HEAD, *lines, "}\n"])


def kernel_of_shape(build: Path, shape: str, instructions: int) -> str:
    if shape != "random":
        return kernel(instructions, branches=shape == "loops")
    return subprocess.check_output([build / "tests" / "random_kernel", "1", str(instructions)], text=True)


def measure(program: Path, text: str, allocator: str) -> tuple[float, float]:
    """Processor seconds, and the peak of resident memory in MiB."""
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "in.ptx"), Path(scratch, "out.ptx")
        source.write_text(text)
        command = [str(program), "alloc", str(source), "--maxreg", "32", "--allocator", allocator, "-o", str(output)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=Path("build"), help="the build directory")
    build = parser.parse_args().build
    program = build / "ptxemu"
    print(f"{'allocator':13}{'shape':11}{'10,000':>9}{'100,000':>10}{'ratio':>7}{'memory':>10}")
    for allocator in ("ssa", "linear-scan"):
        for shape in ("one block", "loops", "random"):
            small, _ = measure(program, kernel_of_shape(build, shape, 10_000), allocator)
            large, memory = measure(program, kernel_of_shape(build, shape, 100_000), allocator)
            print(f"{allocator:13}{shape:11}{small:7.2f} s{large:8.2f} s{large / small:7.1f}{memory:6.0f} MiB")


if __name__ == "__main__":
    main()
