import functools
from typing import Any

import numpy as np
import pytest

pytest.importorskip("triton")

import triton  # noqa: E402
import triton_kernels as kernels  # noqa: E402
from tensors import tensor  # noqa: E402
from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402

import ptxemu.triton  # noqa: E402

COUNT = 1000


def vectors() -> tuple[list[Any], list[Any]]:
    arrays = [np.arange(COUNT, dtype=np.float32), np.full(COUNT, 0.5, np.float32), np.zeros(COUNT, np.float32)]
    return arrays, [*map(tensor, arrays), COUNT]


@pytest.mark.parametrize(
    "settings",
    [{}, {"sanitize": True}, {"verify": {"max_registers": 4}}, {"machine_code": True}, {"architecture": "sm_90"}],
)
@pytest.mark.filterwarnings("error:a launch of")
def test_a_kernel_runs_on_tensors_in_place(settings: Any) -> None:
    (x, y, out), arguments = vectors()
    with ptxemu.triton.configure(**settings):
        compiled = kernels.add[(4,)](*arguments, BLOCK=256)
    assert out.tolist() == (x + y).tolist()
    assert compiled.metadata.target.arch == (90 if "architecture" in settings else 80)
    assert 4 <= compiled.n_regs <= 64


@pytest.mark.parametrize("machine_code", [False, True])
def test_a_fault_names_the_python_line_and_the_argument_and_ends_nothing(machine_code: bool) -> None:
    (x, y, out), arguments = vectors()
    with ptxemu.triton.configure(machine_code=machine_code), pytest.raises(ptxemu.Fault) as raised:
        kernels.add_reading_too_far[(4,)](*arguments, BLOCK=256)
    assert raised.value.kind == "out-of-bounds"
    assert "'y'" in str(raised.value) and "second = tl.load(y + at)" in str(raised.value)
    kernels.add[(4,)](*arguments, BLOCK=256)
    assert out.tolist() == (x + y).tolist()


def test_the_sanitizer_reports_a_race_each_time() -> None:
    out = tensor(np.zeros(1, np.int32))
    kernels.store_program_ids[(2,)](out)
    for _ in range(2):
        with ptxemu.triton.configure(sanitize=True), pytest.raises(ptxemu.Fault, match="tl.program_id") as raised:
            kernels.store_program_ids[(2,)](out)
        assert raised.value.kind == "race"


def test_tuples_floats_and_none_are_passed() -> None:
    pair = np.array([3, 0], np.float32)
    kernels.scale_pair[(1,)]((tensor(pair), tensor(pair[1:])), 2.5, 0.25, None)
    assert pair.tolist() == [3, 7.75]


@pytest.mark.parametrize("verify", [None, {"max_registers": 8}])
def test_a_stored_pointer_reaches_its_tensor_and_no_further(verify: Any) -> None:
    arrays = [np.zeros(3, np.int32), np.ones(3, np.int32)]
    targets = [tensor(each) for each in arrays]
    table = tensor(np.array([each.data_ptr() for each in targets], np.int64))
    with ptxemu.triton.configure(verify=verify):
        kernels.increment_each[(2,)](table, 2)
        with pytest.raises(ptxemu.Fault, match="table_0"):
            kernels.increment_each[(1,)](table, 3)
    assert [each.tolist() for each in arrays] == [[0, 0, 1], [1, 1, 2]]


def test_a_kernel_prints_and_asserts(capsys: pytest.CaptureFixture[str]) -> None:
    kernels.print_and_assert[(1,)](tensor(np.array([41], np.int32)), debug=True)
    assert "value: 41" in capsys.readouterr().out
    with pytest.raises(ptxemu.Fault, match="it must be positive"):
        kernels.print_and_assert[(1,)](tensor(np.array([0], np.int32)), debug=True)


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_descriptors_feed_tensor_cores(architecture: str) -> None:
    size = 64
    a, b = np.random.default_rng(0).integers(-4, 4, (2, size, size)).astype(np.float16)
    c = np.zeros((size, size), np.float32)
    triton.set_allocator(lambda *_: pytest.fail("it may ask for a GPU's memory"))
    descriptors = [TensorDescriptor(tensor(each), [size, size], [size, 1], [size, size]) for each in (a, b)]
    with ptxemu.triton.configure(architecture=architecture, sanitize=True):
        kernels.multiply[(1,)](*descriptors, tensor(c), SIZE=size)
        assert ptxemu.triton.compare(
            kernels.multiply[(1,)], kernels.multiply[(1,)], *descriptors, tensor(0 * c), SIZE=size
        )
    assert c.tolist() == (a.astype(np.float32) @ b.astype(np.float32)).tolist()


def tuned(kernel: Any) -> Any:
    configs = [triton.Config({"BLOCK": 8}), triton.Config({"BLOCK": 256})]
    return triton.autotune(configs, key=["count"])(kernel)[lambda meta: (triton.cdiv(COUNT, meta["BLOCK"]),)]


def test_the_autotuner_tries_every_configuration() -> None:
    (x, y, out), arguments = vectors()
    tuned(kernels.add)(*arguments)
    assert out.tolist() == (x + y).tolist()
    # Only the second reads too far.
    with pytest.raises(ptxemu.Fault):
        tuned(kernels.add_reading_too_far)(*arguments)


def test_two_kernels_are_compared_in_one_call() -> None:
    (_, _, out), arguments = vectors()
    compare, original = ptxemu.triton.compare, functools.partial(kernels.add[(4,)], BLOCK=256)
    assert compare(original, tuned(kernels.add), *arguments)
    verdict = compare(kernels.add[(4,)], kernels.add_but_the_last[(4,)], *arguments, BLOCK=256)
    assert verdict.status == "mismatch" and "out[999]" in verdict.reason
    assert compare(kernels.add[(4,)], kernels.add_reading_too_far[(4,)], *arguments, BLOCK=256).status == "mismatch"
    assert not out.any()
    with pytest.raises(TypeError, match="must be a launch"):
        compare(original, lambda *given: (original(*given), given[2]), *arguments)


def test_a_side_may_not_change_a_tensor_outside_its_launches() -> None:
    pytest.importorskip("torch")
    (x, _, _), arguments = vectors()

    def doubling_first(*given: Any, BLOCK: int) -> None:
        kernels.add[(4,)](given[0].mul_(2), *given[1:], BLOCK)

    with pytest.raises(RuntimeError, match="changes a tensor"):
        ptxemu.triton.compare(kernels.add[(4,)], doubling_first, *arguments, BLOCK=256)
    assert x[1] == 1


def test_views_of_one_storage_keep_their_names_and_their_alignment() -> None:
    torch = pytest.importorskip("torch")
    whole = torch.from_numpy(np.ones(2052, np.float32)[1:])
    x, out = whole[3:1027], whole[1027:]
    assert ptxemu.triton.compare(kernels.add[(2,)], kernels.add[(2,)], x, x, out, 1024, BLOCK=512, atol={"out": 0.1})
    with pytest.raises(ptxemu.Fault, match="x_and_y_and_out"):
        kernels.add[(3,)](x, x, out, 1040, BLOCK=512)


def test_with_the_plugin_a_fault_fails_one_test(pytester: pytest.Pytester) -> None:
    pytester.makeconftest("import triton; triton.runtime.driver.active.get_current_target()")
    pytester.makepyfile(f"""
        import sys
        sys.path.append({kernels.__file__.rpartition("/")[0]!r})
        import numpy as np, pytest, tensors, triton_kernels

        @pytest.mark.parametrize("blocks", [2, 1])
        def test_it(blocks):
            triton_kernels.store_program_ids[(blocks,)](tensors.tensor(np.zeros(1, np.int32)))
    """)
    pytester.runpytest_subprocess("--ptxemu").assert_outcomes(passed=2)
    pytester.runpytest_subprocess("--ptxemu-sanitize").assert_outcomes(passed=1, failed=1)
    assert pytester.runpytest_subprocess("--ptxemu-arch", "sm_1").ret == pytest.ExitCode.USAGE_ERROR
