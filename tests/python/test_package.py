"""What the wheel brings beside the module."""

import json
import subprocess
import sys
from pathlib import Path

import ptxemu

PROGRAM = str(Path(sys.executable).with_name("ptxemu"))


def under_exec(script: str, *flags: str) -> str:
    command = [PROGRAM, "exec", *flags, "--", sys.executable, "-c", "from ctypes import *\n" + script]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_program_runs_a_kernel(tmp_path: Path, saxpy: ptxemu.Module) -> None:
    (tmp_path / "k.ptx").write_text(saxpy.text)
    words = ["run", "k.ptx", "--arg", "y=f32[1]", "--arg", "x=f32[1]", "--arg", "2", "--json"]
    assert json.loads(subprocess.check_output([PROGRAM, *words], cwd=tmp_path))["status"] == "ok"
    assert subprocess.check_output([PROGRAM, "--version"], text=True) == f"ptxemu {ptxemu.__version__}\n"


def test_a_program_finds_the_device_through_each_library() -> None:
    script = """
count, name, device = c_int(), create_string_buffer(64), c_void_p()
CDLL("libcudart.so.13").cudaGetDeviceCount(byref(count))
nvml = CDLL("libnvidia-ml.so.1")
nvml.nvmlInit_v2(), nvml.nvmlDeviceGetHandleByIndex_v2(0, byref(device)), nvml.nvmlDeviceGetName(device, name, 64)
print(count.value, name.value.decode(), CDLL(None).cublasCreate_v2(byref(device)))
"""
    assert under_exec(script, "--arch", "sm_90") == "1 ptxemu sm_90 0\n"


def test_it_needs_no_library_of_the_systems_but_those_of_c_and_cpp() -> None:
    maps = under_exec("CDLL(None).cublasCreate_v2(byref(c_void_p())); print(open('/proc/self/maps').read())")
    package = str(Path(ptxemu.__file__).parent.resolve())
    for library in ("libtbb", "libfmt", "liblz4", "libzstd", "libopenblas"):
        assert {package in line for line in maps.splitlines() if library in line} == {True}, library


def test_a_program_gets_the_usual_signals() -> None:
    command = [PROGRAM, "exec", "--", "sh", "-c", "kill -PIPE $$"]
    assert subprocess.run(command, check=False).returncode == 128 + 13
