"""Run it under `ptxemu exec --allow-faults`. The CPU gives the expected results."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import torch
import torch.nn.functional as F


def compare(function: Callable[..., Any], *inputs: Any, tolerance: float = 1e-4) -> None:
    actual = function(*(each.cuda() for each in inputs))
    torch.testing.assert_close(actual, function(*inputs), rtol=tolerance, atol=tolerance, check_device=False)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "complex64"])
def test_products(dtype: str) -> None:
    a, b, v = (torch.randint(-3, 4, shape).to(getattr(torch, dtype)) for shape in [(2, 8, 16), (2, 16, 8), (16,)])
    compare(lambda a, b, v: (a @ b, a[0] @ b[0], a[0] @ v, v @ v, F.linear(a[0], b[0].T, v[:8])), a, b, v, tolerance=0)


def test_products_of_narrow_integers() -> None:
    compare(
        torch._int_mm,
        torch.randint(-128, 128, (32, 16), dtype=torch.int8),
        torch.randint(-128, 128, (16, 8), dtype=torch.int8),
    )


def test_batches_are_solved() -> None:
    a = torch.randn(40, 4, 4) + 4 * torch.eye(4)
    compare(torch.linalg.solve, a, torch.randn(40, 4, 2))


def test_what_would_take_cudnn_takes_pytorchs_own_kernels() -> None:
    def layers(x: Any, weights: Any) -> Any:
        return F.batch_norm(F.conv2d(x, weights), None, None, training=True)

    compare(layers, torch.randn(2, 3, 8, 8), torch.randn(4, 3, 3, 3))
    compare(F.scaled_dot_product_attention, *torch.randn(3, 1, 2, 16, 64).half(), tolerance=1e-2)
    lstm = torch.nn.LSTM(4, 4)
    compare(lambda x: lstm.to(x.device)(x)[0], torch.randn(3, 1, 4))


def test_a_graph_replays_a_product() -> None:
    x, graph = torch.ones(8, 8, device="cuda"), torch.cuda.CUDAGraph()
    x @ x  # cuBLAS starts outside the capture
    with torch.cuda.graph(graph):
        y = x @ x + 1
    x.fill_(2)
    graph.replay()
    assert y.unique().tolist() == [33]


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_compiled_code(mode: str) -> None:
    def layer(x: Any, weights: Any) -> Any:
        return (x @ weights).relu().sum(1)

    compiled = torch.compile(layer, mode=mode)
    for _ in range(3):
        compare(lambda *inputs: (compiled if inputs[0].is_cuda else layer)(*inputs), *torch.randn(2, 16, 16))


def test_an_extension(tmp_path: Path) -> None:
    from torch.utils.cpp_extension import load_inline

    source = """
        #include <torch/library.h>
        #include <ATen/core/Tensor.h>
        __global__ void triple(float* x) { x[threadIdx.x] *= 3; }
        TORCH_LIBRARY(example, library) {
          library.def("triple", [](at::Tensor x) { triple<<<1, x.numel()>>>(x.data_ptr<float>()); });
        }"""
    load_inline("example", "", source, build_directory=str(tmp_path), is_python_module=False, no_implicit_headers=True)
    x = torch.arange(4.0, device="cuda")
    torch.ops.example.triple(x)
    assert x.tolist() == [0, 3, 6, 9]


@pytest.mark.parametrize(
    ("settings", "code", "message"),
    [
        (
            "expandable_segments:True",
            "assert (torch.ones(3000, 3000).cuda() @ torch.ones(3000).cuda())[-1] == 3000",
            "",
        ),
        ("backend:cudaMallocAsync", "assert torch.ones(4, device='cuda').sum() == 4", ""),
        ("", "with torch.profiler.profile(): torch.ones(4, device='cuda')", "is not implemented"),
        ("", "try: torch.fft.fft(torch.ones(4).cuda())\nexcept RuntimeError: pass", "libcufft.so.12 does not run"),
    ],
)
def test_nothing_crashes_and_what_is_not_there_says_so(settings: str, code: str, message: str) -> None:
    environment = os.environ | {"PYTORCH_CUDA_ALLOC_CONF": settings}
    start = "import torch; torch.ones(1, device='cuda')\n"
    ended = subprocess.run(
        [sys.executable, "-c", start + code], env=environment, capture_output=True, text=True, check=False
    )
    assert ended.returncode == 0 and message in ended.stderr, ended.stderr


def test_the_sanitizer_passes_a_kernel_with_bytes_in_uniform_registers() -> None:
    code = "import torch; torch.nn.functional.scaled_dot_product_attention(*torch.randn(3, 1, 2, 16, 32).cuda())"
    subprocess.run(["ptxemu", "exec", "--sanitize", "--", sys.executable, "-c", code], check=True)
