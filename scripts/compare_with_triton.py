#!/usr/bin/env python3
"""Holds matrix products that Triton compiles for sm_90a to NumPy, as written and after each allocator.

It needs build/ptxemu, and: pip install triton numpy ml_dtypes
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "examples" / "triton_matmul"))
sys.dont_write_bytecode = True

from generate import Product, write_case  # noqa: E402

BF16 = ("bf16", "bf16", "fp32")
TF32 = ("fp32", "fp32", "fp32")
FP8 = ("fp8e4nv", "fp8e5", "fp32")
INT8 = ("i8", "i8", "i32")

PRODUCTS = {
    "f16": Product("with_pointers"),
    "f16_ta": Product("with_pointers", tile=(128, 32, 32), transposed="a", stages=2),
    "f16_tb": Product("with_pointers", tile=(64, 16, 16), transposed="b", stages=1),
    "f16_narrow": Product("with_pointers", tile=(64, 16, 128)),
    "f16_sums": Product("with_pointers", ("fp16", "fp16", "fp16"), tile=(64, 128, 32), transposed="ab", stages=4),
    "f16_wide": Product("with_pointers", tile=(128, 256, 64), warps=8),
    "bf16": Product("with_pointers", BF16, tile=(128, 128, 32), transposed="ab"),
    "tf32": Product("with_pointers", TF32, tile=(64, 64, 32), transposed="b"),
    "tf32_ta": Product("with_pointers", TF32, tile=(64, 32, 16), transposed="a"),
    "fp8": Product("with_pointers", FP8, tile=(64, 64, 128), transposed="b"),
    "int8": Product("with_pointers", INT8, tile=(64, 32, 32), transposed="b"),
    "registers_bf16": Product("from_registers", ("i8", "bf16", "fp32")),
    "registers_tf32": Product("from_registers", ("fp16", "fp32", "fp32"), tile=(64, 32, 32), transposed="b"),
    "registers_fp8": Product("from_registers", ("fp16", "fp8e4nv", "fp32"), transposed="b"),
    "registers_int8": Product("from_registers", ("fp16", "i8", "i32"), transposed="b"),
    "attention": Product("attention", size=(144, 256, 64), transposed="b"),
    "attention_bf16": Product("attention", BF16, tile=(128, 32, 128), size=(144, 160, 128), warps=8, stages=2),
    "maps_f16": Product("with_descriptors"),
    "maps_bf16": Product("with_descriptors", BF16, tile=(128, 32, 16), transposed="ab", stages=2),
    "maps_fp8": Product("with_descriptors", FP8, tile=(64, 64, 64), transposed="b"),
    "maps_specialized": Product("with_descriptors", tile=(128, 128, 64), transposed="b", specialize=True),
    "host_maps_f16": Product("with_host_descriptors", tile=(128, 128, 32), transposed="a", warps=8, stages=4),
    "host_maps_tf32": Product("with_host_descriptors", TF32, tile=(64, 64, 32), transposed="b"),
    "host_maps_int8": Product("with_host_descriptors", INT8, tile=(64, 64, 128), transposed="b"),
    "host_maps_cluster": Product("with_host_descriptors", tile=(128, 128, 64), blocks_per_cluster=2),
    "maps_specialized_wide": Product("with_descriptors", tile=(128, 256, 64), specialize=True, stages=2),
}


def ptxemu(*arguments: object) -> Any:
    command = [str(ROOT / "build" / "ptxemu"), *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, text=True, check=False).stdout)


def require_ok(*arguments: object) -> None:
    report = ptxemu(*arguments)
    if report["status"] != "ok":
        raise RuntimeError(f"ptxemu {' '.join(map(str, arguments))}: {report['error']['message']}")


def is_disturbed(module: Path) -> bool:
    """Whether ptxas finds a register touched in flight. It then adds a wait or serializes the products, and says so."""
    result = subprocess.run(["ptxas", "-v", "-arch=sm_90a", str(module), "-o", str(module.with_suffix(".cubin"))],
                            capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"ptxas on {module}: {result.stderr}")
    return re.search("wait is injected|serialized due to (?!insufficient register)", result.stderr) is not None


def compare(launch: Path, assemble: bool) -> str:
    """Returns what was compared, or raises RuntimeError."""
    module = launch.with_name("matmul.ptx")
    shapes = sorted(set(re.findall(r"wgmma\.mma_async\.sync\.aligned\.(\S+)", module.read_text())))
    if not shapes:
        raise RuntimeError("Triton used no wgmma")
    require_ok("run", launch)
    least = ptxemu("alloc", module, "--maxreg", 1)["least_maxreg"]
    caps = [least, min(least + 16, 255), 255]
    for allocator in ("ssa", "linear-scan"):
        for cap in caps:
            require_ok("verify", launch, "--allocator", allocator, "--maxreg", cap)
        if assemble:
            allocated = module.with_name(f"{allocator}.ptx")
            require_ok("alloc", module, "--allocator", allocator, "--maxreg", caps[1], "-o", allocated)
            if is_disturbed(allocated) and not is_disturbed(module):
                raise RuntimeError(f"ptxas finds a register touched in flight in {allocated}")
    return f"{', '.join(shapes)} at caps of {caps}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all: {', '.join(PRODUCTS)}")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "triton", help="where the cases are written")
    parser.add_argument("--ptxas", action="store_true", help="also assemble the allocated code")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(PRODUCTS):
        parser.error(f"no product is called {', '.join(sorted(unknown))}")
    if arguments.ptxas and not shutil.which("ptxas"):
        parser.error("ptxas is not on the path")

    failures = 0
    for name in arguments.names or PRODUCTS:
        try:
            verdict = "ok    " + compare(write_case(PRODUCTS[name], arguments.folder / name), arguments.ptxas)
        except RuntimeError as error:
            verdict = f"FAILS {error}"
            failures += 1
        print(f"{name:22} {verdict}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
