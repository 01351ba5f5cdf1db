import pickle
from pathlib import Path

import numpy as np
import pytest
from conftest import MakeKernel

import ptxemu
from ptxemu.launch import Argument

VALUES = 24
# It loads that many words, and only then sums them.
PRESSURE = (
    "".join(f"ld.volatile.global.u32 %r{i + 1}, [%word+{4 * i}];" for i in range(VALUES))
    + "".join(f"mad.lo.u32 %r{VALUES}, %r{VALUES}, 3, %r{i};" for i in range(VALUES - 1, 0, -1))
    + f"st.global.u32 [%word], %r{VALUES};"
)


def one_thread(*arguments: Argument) -> ptxemu.Launch:
    return ptxemu.Launch("k", 1, 1, arguments)


def test_bad_ptx_is_an_error_with_its_place() -> None:
    with pytest.raises(ptxemu.Error) as raised:
        ptxemu.Module.from_text(b".version 8.0\n.target sm_80\nnonsense // caf\xe9", "bad.ptx")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.kind, error.file, error.line) == ("syntax", "bad.ptx", 3)
    assert str(error).startswith("bad.ptx:3")


def test_a_file_is_read_by_any_path(tmp_path: Path, saxpy: ptxemu.Module) -> None:
    file = tmp_path / "kérnel 1.ptx"
    file.write_text(saxpy.text)
    assert ptxemu.Module.from_file(file).kernels == ptxemu.Module.from_file(str(file)).kernels == ["k"]
    with pytest.raises(ptxemu.Error, match="absent.ptx"):
        ptxemu.Module.from_file(tmp_path / "absent.ptx")


def test_a_fault_leaves_the_arrays_as_they_were(kernel: MakeKernel) -> None:
    words = np.zeros(1, np.uint32)
    with pytest.raises(ptxemu.Fault) as raised:
        kernel("st.global.u32 [%word], 1; st.global.u32 [%word+4], 1;").run("k", 1, 1, words)
    assert (raised.value.kind, words[0]) == ("out-of-bounds", 0)


def test_launches_run_in_order_and_variables_come_back(kernel: MakeKernel) -> None:
    module = kernel(
        "atom.global.add.u32 %r1, [count], 1; st.global.u32 [%word], %r1;", declarations=".global .u32 count;"
    )
    first, second, count = np.zeros(1, np.uint32), np.zeros(1, np.uint32), np.array([5], np.uint32)
    module.run([one_thread(first), one_thread(second)], variables={"count": count})
    assert (first[0], second[0], count[0]) == (5, 6, 7)


def test_the_sanitizer_finds_a_race(kernel: MakeKernel) -> None:
    racy = kernel("ld.param.u64 %rd0, [p]; st.global.u32 [%rd0], %r0;")
    racy.run("k", 1, 64, np.zeros(1, np.uint32))
    with pytest.raises(ptxemu.Fault) as raised:
        racy.run("k", 1, 64, np.zeros(1, np.uint32), sanitize=True)
    assert raised.value.kind == "race"


def test_an_allocation_spills_and_computes_the_same(kernel: MakeKernel) -> None:
    allocation = kernel(PRESSURE).allocate(max_registers=12)
    words = np.ones(VALUES, np.uint32)
    assert allocation.module.run("k", 1, 1, words).spill_load_bytes > 0
    assert int(words[0]) == (3**VALUES - 1) // 2 % 2**32
    assert allocation.kernels[0].registers <= 12 and allocation.kernels[0].spilled


def test_a_verdict_is_true_only_if_it_is_ok(kernel: MakeKernel) -> None:
    def adding(constant: str) -> ptxemu.Module:
        return kernel(f"ld.global.f32 %f0, [%word]; add.rn.f32 %f0, %f0, {constant}; st.global.f32 [%word], %f0;")

    values = np.array([1], np.float32)
    launch = one_thread(values)
    assert adding("1.0").verify(launch, max_registers=8)
    verdict = adding("1.0").verify(launch, against=adding("1.001"))
    assert not verdict and verdict.status == "mismatch" and "arg0[0]" in verdict.reason
    assert adding("1.0").verify(launch, against=adding("1.001"), atol=0.01)
    assert adding("1.0").verify(launch, against=adding("1.001"), rtol={"arg0": 0.01})
    assert kernel("").verify(launch).status == "inconclusive"
    assert adding("1.0").verify_auto(against=adding("2.0")).status == "mismatch"
    assert adding("1.0").verify_auto(max_registers=8).ok
    assert values[0] == 1
    with pytest.raises(TypeError, match="max_registers"):
        adding("1.0").verify(launch, against=adding("1.0"), max_registers=8)


def test_a_sweep_spills_less_at_a_higher_cap(kernel: MakeKernel) -> None:
    tight, roomy = kernel(PRESSURE).sweep(one_thread(np.ones(VALUES, np.uint32)), caps=[12, 64]).rows
    assert (tight.max_registers, roomy.max_registers, roomy.spill_load_bytes) == (12, 64, 0)
    assert tight.spill_load_bytes >= 4 * (VALUES - 12)


def test_a_profile_is_data_and_a_page(kernel: MakeKernel, tmp_path: Path) -> None:
    profile = kernel(PRESSURE).profile(one_thread(np.ones(VALUES, np.uint32)), outputs=[tmp_path / "page.html"])
    assert [each["kernel"] for each in profile.json["kernels"]] == ["k"]
    assert "<html" in (tmp_path / "page.html").read_text()


def test_a_trace_is_a_structured_array(kernel: MakeKernel) -> None:
    launch = ptxemu.Launch("k", 2, 3, [np.zeros(3, np.uint32)])
    trace = kernel("st.global.u32 [%word], %r0;").trace(launch, values=True, memory=True, only_blocks=[1])
    rows = trace.registers
    thread_numbers = rows[(rows["virtual"] == trace.description["virtual"].index("%r0")) & (rows["access"] == "W")]
    assert thread_numbers[["block", "mask", "value0", "value1", "value2"]].tolist() == [(1, 0b111, 0, 1, 2)]
    assert trace.memory is not None and len(trace.memory) > 0
