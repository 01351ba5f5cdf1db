"""Run it under `ptxemu exec`."""

import cupy
import numpy as np
from pycuda import compiler, driver


def test_cupy() -> None:
    x = np.arange(48, dtype=np.float32).reshape(6, 8) % 5
    on_device = cupy.asarray(x)
    assert (2 * on_device + 1).sum().item() == (2 * x + 1).sum()
    assert (on_device @ on_device.T).tolist() == (x @ x.T).tolist()
    assert cupy.sort(on_device.ravel()).tolist() == np.sort(x.ravel()).tolist()


def test_pycuda() -> None:
    import pycuda.autoprimaryctx  # noqa: F401

    triple = compiler.SourceModule("__global__ void triple(int* x) { x[threadIdx.x] *= 3; }").get_function("triple")
    x = np.arange(4, dtype=np.int32)
    triple(driver.InOut(x), block=(4, 1, 1))
    assert x.tolist() == [0, 3, 6, 9]
