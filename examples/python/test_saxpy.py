from pathlib import Path

import numpy as np

import ptxemu


def test_saxpy() -> None:
    module = ptxemu.Module.from_file(Path(__file__).parent.parent / "saxpy/saxpy.ptx")
    x, y = np.array([1, 2, 3], np.float32), np.array([10, 20, 30], np.float32)
    module.run("saxpy", 1, 32, 3, 2.0, x, y)
    assert y.tolist() == [12, 24, 36]

    verdict = module.verify(ptxemu.Launch("saxpy", grid=1, block=32, arguments=[3, 2.0, x, y]), max_registers=6)
    assert verdict, verdict.reason
