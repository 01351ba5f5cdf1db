import array
import struct
from typing import Any

import numpy as np
import pytest
from conftest import MakeKernel

import ptxemu


class OnlyDLPack:
    def __init__(self, held: Any) -> None:
        self.held = held

    def __dlpack__(self, **options: Any) -> Any:
        return self.held.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self.held.__dlpack_device__()


def floats(*values: float) -> Any:
    return np.array(values, np.float32)


def test_arrays_tensors_and_python_buffers_change_in_place(saxpy: ptxemu.Module) -> None:
    x, y, z = floats(1, 2), floats(10, 20), array.array("f", [1, 1])
    saxpy.run("k", 1, 2, y, x, 2.0)
    assert y.tolist() == [12, 24]
    saxpy.run("k", 1, (2, 1), OnlyDLPack(y), OnlyDLPack(x), 2.0)
    assert y.tolist() == [14, 28]
    saxpy.run("k", 1, 2, memoryview(z), x, 2.0)
    assert z.tolist() == [3, 5]


@pytest.mark.parametrize("factor", [3, 3.0, np.float32(3), struct.pack("f", 3)])
def test_a_plain_number_is_converted_and_a_typed_one_gives_its_bits(saxpy: ptxemu.Module, factor: Any) -> None:
    y = floats(1)
    saxpy.run("k", 1, 1, y, floats(2), factor)
    assert y[0] == 7


@pytest.mark.parametrize("factor", [np.float64(3), np.int32(3), b"abc", None])
def test_a_typed_value_must_suit_its_parameter(saxpy: ptxemu.Module, factor: Any) -> None:
    with pytest.raises(ptxemu.Error, match="parameter 3") as raised:
        saxpy.run("k", 1, 1, floats(1), floats(2), factor)
    assert raised.value.kind == "invalid-launch"


@pytest.mark.parametrize(("number", "bits"), [(-1, 2**64 - 1), (2**64 - 2, 2**64 - 2), (True, 1)])
def test_integers_keep_all_64_bits(kernel: MakeKernel, number: int, bits: int) -> None:
    out = np.zeros(1, np.uint64)
    kernel("ld.param.u64 %rd0, [n]; st.global.u64 [%word], %rd0;", ".param .u64 p, .param .u64 n").run(
        "k", 1, 1, out, number
    )
    assert int(out[0]) == bits


@pytest.mark.parametrize("number", [2.5, 2**32, 2**70])
def test_a_number_that_does_not_fit_is_refused(kernel: MakeKernel, number: float) -> None:
    with pytest.raises((ptxemu.Error, ValueError)):
        kernel("", ".param .u32 n").run("k", 1, 1, number)


@pytest.mark.parametrize("wrap", [lambda held: held, OnlyDLPack])
def test_an_array_that_a_kernel_would_misread_is_refused(saxpy: ptxemu.Module, wrap: Any) -> None:
    square = np.ones((2, 2), np.float32)
    for strided in (square.T, square[:, 0], square.ravel()[::-1]):
        with pytest.raises(ValueError, match="C-contiguous"):
            saxpy.run("k", 1, 1, wrap(strided), floats(1), 1)
    with pytest.raises(ptxemu.Error, match="holds f64, but is only ever accessed as f32"):
        saxpy.run("k", 1, 1, floats(1), wrap(np.ones(1)), 1)


@pytest.mark.parametrize("other", [[1.0], "text", np.ones(1, ">f4"), np.array([None])])
def test_what_has_no_bytes_for_a_kernel_is_a_type_error(saxpy: ptxemu.Module, other: Any) -> None:
    with pytest.raises(TypeError):
        saxpy.run("k", 1, 1, floats(1), other, 1)


def test_a_read_only_array_may_be_read_but_not_written(saxpy: ptxemu.Module) -> None:
    fixed = np.frombuffer(struct.pack("f", 2), np.float32)
    y = floats(1)
    for run in (saxpy.run, lambda *launch: ptxemu.Device().run(saxpy, *launch)):
        run("k", 1, 1, y, fixed, 1)
        with pytest.raises(ptxemu.Error, match="const"):
            run("k", 1, 1, fixed, y, 1)
    assert (y[0], fixed[0]) == (5, 2)


def test_a_buffer_has_a_name_a_type_and_an_offset(saxpy: ptxemu.Module) -> None:
    raw = floats(1, 2, 3).view(np.uint8)
    saxpy.run("k", 1, 1, ptxemu.Buffer(raw, type="f32", offset=8), floats(4), 1)
    assert raw.view(np.float32).tolist() == [1, 2, 7]
    with pytest.raises(ptxemu.Fault, match="'weights'"):
        saxpy.run("k", 1, 2, floats(1, 2), ptxemu.Buffer(floats(1), "weights"), 1)


def test_a_tensor_map_moves_a_box(kernel: MakeKernel) -> None:
    module = kernel(
        """.shared .align 128 .b8 box[16]; mov.u64 %rd0, map; cvta.param.u64 %rd0, %rd0;
        st.shared.v4.u32 [box], {1, 2, 3, 4};
        cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%rd0, {4, 1}], [box];
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;""",
        ".param .align 64 .b8 map[128]",
    )
    tensor = np.zeros((2, 8), np.uint32)
    module.run("k", 1, 1, ptxemu.TensorMap(tensor, dims=(8, 2), box=(4, 1)))
    assert tensor.tolist() == [[0] * 8, [0, 0, 0, 0, 1, 2, 3, 4]]


@pytest.mark.parametrize("options", [{"sanitise": True}, {"threads": -1}, {"max_registers": 32}])
def test_an_option_is_never_ignored(saxpy: ptxemu.Module, options: Any) -> None:
    with pytest.raises(TypeError, match=next(iter(options))):
        saxpy.run("k", 1, 1, floats(1), floats(1), 1, **options)


@pytest.mark.parametrize("grid", [-1, (), (1, 1, 1, 1), 1.5, 2**32])
def test_a_shape_is_up_to_three_whole_numbers(saxpy: ptxemu.Module, grid: Any) -> None:
    with pytest.raises(ValueError, match="a shape is"):
        saxpy.run("k", grid, 1, floats(1), floats(1), 1)


def test_int64_is_refused_for_words_but_not_where_a_load_is_only_narrowed(kernel: MakeKernel) -> None:
    with pytest.raises(ptxemu.Error, match="holds s64, but is indexed as 32-bit words"):
        kernel("st.global.u32 [%word], 1;").run("k", 1, 1, np.array([1, 2]))
    narrowed = kernel(
        "ld.param.u64 %rd0, [q]; mov.u32 %r0, %tid.x; mad.wide.u32 %rd0, %r0, 8, %rd0; st.u32 [%rd0], 7;",
        ".param .u64 q",
    )
    numbers = np.array([1, 2])
    narrowed.run("k", 1, 2, numbers)
    assert numbers.tolist() == [7, 7]


def test_a_tensor_whose_memory_is_not_its_values_or_has_moved_is_refused(saxpy: ptxemu.Module) -> None:
    torch = pytest.importorskip("torch")
    with pytest.raises(ValueError, match="resolve_conj"):
        saxpy.run("k", 1, 1, floats(1), torch.tensor([1 + 5j]).conj(), 1)
    device, tensor = ptxemu.Device(), torch.zeros(4)
    address = device.keep(tensor)
    tensor.resize_(1 << 20)
    with pytest.raises(RuntimeError, match="has moved"):
        device.run(saxpy, "k", 1, 1, address, floats(1), 1)
