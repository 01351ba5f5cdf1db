#!/usr/bin/env python3
# mypy: disable-error-code="import-not-found,import-untyped"
"""Writes this example: Triton compiles the kernel, and NumPy computes what it must give. No GPU is needed.

pip install triton numpy ml_dtypes
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kernels
import ml_dtypes
import numpy as np
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

# By Triton's names.
TYPES = {"fp16": np.float16, "bf16": ml_dtypes.bfloat16, "fp32": np.float32, "fp8e4nv": ml_dtypes.float8_e4m3fn,
         "fp8e5": ml_dtypes.float8_e5m2, "i8": np.int8, "i32": np.int32}


@dataclass(frozen=True)
class Product:
    kernel: str
    types: tuple[str, str, str] = ("fp16", "fp16", "fp32")  # of A, B and C
    tile: tuple[int, int, int] = (64, 64, 64)
    size: tuple[int, int, int] = (144, 160, 208)  # M, N and K, which leave the last tiles ragged
    transposed: str = ""  # "a", "b" or "ab"
    warps: int = 4
    stages: int = 3
    blocks_per_cluster: int = 1
    specialize: bool = False

    def stored(self, extents: tuple[int, int, int]) -> dict[str, list[int]]:
        """The shapes of the matrices, or of their tiles, as memory holds them."""
        m, n, k = extents
        shapes = {"a": [m, k], "b": [k, n], "c": [m, n]}
        return {name: shape[::-1] if name in self.transposed else shape for name, shape in shapes.items()}


def compile_kernel(product: Product) -> Any:
    function = getattr(kernels, product.kernel)
    signature = {name: f"*{element}" for name, element in zip("abc", product.types)} | dict.fromkeys("mnk", "i32")
    if product.kernel == "with_host_descriptors":
        for name, element in zip("abc", product.types):
            signature[name] = f"tensordesc<{element}{product.stored(product.tile)[name]}>"
    constants = dict(zip(function.arg_names[len(signature):],
                         [*product.tile, "a" in product.transposed, "b" in product.transposed, product.specialize]))
    aligned = {(i,): [["tt.divisibility", 16]] for i, kind in enumerate(signature.values()) if "<" not in kind}
    source = ASTSource(function, signature | dict.fromkeys(constants, "constexpr"), constants, aligned)
    options = {"num_warps": product.warps, "num_stages": product.stages, "num_ctas": product.blocks_per_cluster,
               "ptx_version": 87, "enable_fp_fusion": False}
    with triton.knobs.compilation.scope():
        triton.knobs.compilation.disable_line_info = True
        return triton.compile(source, target=GPUTarget("cuda", 90, 32), options=options)


def write_data(product: Product, folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the buffers, and what to expect. Small whole numbers make a product exact in any order and type."""
    m, n, k = product.size
    random = np.random.default_rng(1)
    a, b = random.integers(-3, 4, (m, k)), random.integers(-3, 4, (k, n))
    buffers: dict[str, Any] = {}
    for name, matrix, element in zip("ab", (a, b), product.types):
        (matrix.T if name in product.transposed else matrix).astype(TYPES[element]).tofile(folder / f"{name}.bin")
        buffers[name] = {"type": "u8", "file": f"{name}.bin"}

    c: Any = a @ b
    tolerance = {"atol": 0.0}
    if product.kernel == "attention":
        weights = np.exp(c / 16)
        c = weights / weights.sum(1, keepdims=True) @ b.T
        tolerance = {"atol": 3 * float(ml_dtypes.finfo(TYPES[product.types[0]]).eps)}  # the weights are rounded
    np.save(folder / "c.npy", c.astype(TYPES[product.types[2]]))
    buffers["c"] = {"type": product.types[2].replace("fp", "f").replace("i", "s"), "count": c.size, "fill": -777}
    return buffers, {"c": {"file": "c.npy"} | tolerance}


def matrix_arguments(product: Product, metadata: Any) -> list[Any]:
    """Triton passes a descriptor that the host made as a tensor map, and then the matrix's shape and strides."""
    if not metadata.tensordesc_meta:
        return list("abc")
    arguments: list[Any] = []
    for (name, shape), layout in zip(product.stored(product.size).items(), metadata.tensordesc_meta):
        tensor_map = {"buffer": name, "type": f"u{8 * layout['elem_size']}", "dims": shape[::-1],
                      "box": layout["block_size"][::-1], "swizzle": [0, 32, 64, 128][layout["swizzle"]]}
        arguments += [{"tensor_map": tensor_map}, *shape, shape[1], 1]
    return arguments


def write_case(product: Product, folder: Path) -> Path:
    """Writes the PTX, the data and a launch file, whose path it returns."""
    folder.mkdir(parents=True, exist_ok=True)
    compiled = compile_kernel(product)
    metadata = compiled.metadata
    # Triton echoes each asm statement's bounds, and the registers of each wait, in comments.
    (folder / "matmul.ptx").write_text(re.sub(r"(?m)^\s*// (begin|end|wait for) .*\n", "", compiled.asm["ptx"]))

    buffers, expect = write_data(product, folder)
    rows, columns = (-(-size // tile) for size, tile in zip(product.size[:2], product.tile))
    grid = [rows * product.blocks_per_cluster, 1 if product.kernel == "attention" else columns]
    buffers["scratch"] = {"type": "u8", "count": max(1, grid[0] * grid[1] * metadata.global_scratch_size)}
    launch = {"kernel": metadata.name, "grid": grid, "block": [32 * metadata.num_warps], "shared": metadata.shared,
              "args": [*matrix_arguments(product, metadata), *product.size, "scratch", 0]}
    contents = {"note": f"Written by generate.py, with Triton {triton.__version__}.", "module": "matmul.ptx",
                "buffers": buffers, "launches": [launch], "expect": expect}
    lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in contents.items())
    (folder / "launch.json").write_text(f"{{\n{lines}\n}}\n")
    return folder / "launch.json"


if __name__ == "__main__":
    write_case(Product("with_descriptors", size=(80, 48, 208)), Path(__file__).parent)
