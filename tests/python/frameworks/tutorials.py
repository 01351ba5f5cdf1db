"""Triton's tutorials at small sizes. They are not part of this project: give the folder python/tutorials of Triton's."""

import ast
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
import torch.nn.functional as F
import triton


@dataclass(frozen=True)
class Case:
    """`run` calls the tutorial, and gives what `expected` computes with PyTorch."""

    run: Callable[[], Any]
    expected: Callable[[], Any]
    tolerance: float = 1e-5

    def check(self) -> None:
        torch.testing.assert_close(
            self.run(), self.expected(), rtol=self.tolerance, atol=self.tolerance, check_dtype=False
        )


def load(folder: Path, number: int, last: str) -> Any:
    """Runs a tutorial as far as the definition of `last`. What follows takes a GPU's sizes."""
    [file] = folder.glob(f"{number:02}-*.py")
    tree = ast.parse(file.read_text())
    names = [getattr(each, "name", None) or ast.unparse(each).partition(" =")[0] for each in tree.body]
    del tree.body[names.index(last) + 1 :]
    module = sys.modules[file.stem] = ModuleType(file.stem)
    module.__file__ = str(file)
    exec(compile(tree, file, "exec"), vars(module))
    return module


def with_gradients(function: Callable[..., Any], *inputs: Any, dtype: Any = torch.float16) -> Callable[[], Any]:
    def run() -> Any:
        leaves = [each.detach().to(dtype).requires_grad_() for each in inputs]
        result = function(*leaves)
        weights = torch.randn(result.shape, generator=torch.Generator().manual_seed(0)).half() / 8
        return result.detach(), *torch.autograd.grad(result, leaves, weights.to(dtype))

    return run


def vector_add(folder: Path) -> Case:
    add, (x, y) = load(folder, 1, "add").add, torch.randn(2, 98432)
    return Case(lambda: add(x, y), lambda: x + y, 0)


def softmax(folder: Path) -> Case:
    tutorial, x = load(folder, 2, "softmax"), torch.randn(256, 781)

    # The tutorial's own wrapper asks for a count of registers, which the interpreter lacks.
    def interpreted() -> Any:
        y = torch.empty_like(x)
        tutorial.softmax_kernel[(256,)](y, x, 781, 781, 256, 781, BLOCK_SIZE=1024, num_stages=2)
        return y

    return Case(interpreted if triton.knobs.runtime.interpret else lambda: tutorial.softmax(x), lambda: x.softmax(1))


def matmul(folder: Path) -> Case:
    multiply, (a, b) = load(folder, 3, "matmul").matmul, torch.randn(2, 256, 256).half()
    return Case(lambda: multiply(a, b), lambda: a.float() @ b.float(), 2e-3)


def dropout(folder: Path) -> Case:
    """PyTorch has another generator, so only the values that are kept, and their share, can agree."""
    drop, x = load(folder, 4, "seeded_dropout").seeded_dropout, 1 + torch.rand(50000)

    def run() -> Any:
        y = drop(x, 0.5, 123)
        return torch.where(y == 0, 2 * x, y), (y == 0).float().mean().round(decimals=1)

    return Case(run, lambda: (2 * x, torch.tensor(0.5)))


def layer_norm(folder: Path) -> Case:
    norm, inputs = load(folder, 5, "layer_norm").layer_norm, (torch.randn(64, 1000).half(), *torch.rand(2, 1000).half())
    return Case(
        with_gradients(lambda x, w, b: norm(x, (1000,), w, b, 1e-5), *inputs),
        with_gradients(lambda x, w, b: F.layer_norm(x, (1000,), w, b, 1e-5), *inputs, dtype=torch.float32),
        1e-2,
    )


def attention(folder: Path) -> Case:
    attend, inputs = load(folder, 6, "attention").attention, torch.randn(3, 1, 2, 128, 64).half() / 2
    return Case(
        with_gradients(lambda q, k, v: attend(q, k, v, True, 0.5, False), *inputs),
        with_gradients(
            lambda *qkv: F.scaled_dot_product_attention(*qkv, is_causal=True, scale=0.5), *inputs, dtype=torch.float32
        ),
        1e-2,
    )


def extern_functions(folder: Path) -> Case:
    kernel, x = load(folder, 7, "asin_kernel").asin_kernel, torch.rand(98432)

    def run() -> Any:
        y = torch.empty_like(x)
        kernel[(97,)](x, y, 98432, BLOCK_SIZE=1024)
        return y

    return Case(run, x.asin)


def grouped_gemm(folder: Path) -> Case:
    multiply = load(folder, 8, "group_gemm_fn").group_gemm_fn
    a, b = ([torch.randn(size, size).half() for size in (256, 128)] for _ in range(2))
    return Case(lambda: multiply(a, b), lambda: [x.float() @ y.float() for x, y in zip(a, b, strict=True)], 2e-3)


CASES = [vector_add, softmax, matmul, dropout, layer_norm, attention, extern_functions, grouped_gemm]
