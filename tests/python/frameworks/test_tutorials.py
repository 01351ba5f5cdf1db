"""TRITON_TUTORIALS=FOLDER pytest --ptxemu tests/python/frameworks/test_tutorials.py"""

import os
from collections.abc import Callable
from pathlib import Path

import pytest
from tutorials import CASES, Case


@pytest.mark.skipif("TRITON_TUTORIALS" not in os.environ, reason="TRITON_TUTORIALS does not name their folder")
@pytest.mark.parametrize("make", CASES)
def test_a_tutorial_agrees_with_pytorch(make: Callable[[Path], Case]) -> None:
    make(Path(os.environ["TRITON_TUTORIALS"])).check()
