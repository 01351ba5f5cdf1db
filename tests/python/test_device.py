import gc
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import MakeKernel

import ptxemu

FOLLOW = "ld.global.u64 %rd0, [%word]; ld.global.u32 %r1, [%rd0]; add.u32 %r1, %r1, {}; st.global.u32 [%rd0], %r1;"


def test_a_kept_buffer_can_be_pointed_to_until_it_is_released(kernel: MakeKernel) -> None:
    device, module, target = ptxemu.Device(), kernel(FOLLOW.format(1)), np.zeros(1, np.uint32)
    table = np.array([device.keep(target)], np.uint64)
    device.run(module, "k", 1, 1, table)
    device.run(module, "k", 1, 1, table)
    assert target[0] == 2
    launch = ptxemu.Launch("k", 1, 1, [table])
    assert device.verify(module, launch, against=kernel(FOLLOW.format(1)))
    assert "kept0[0]" in device.verify(module, launch, against=kernel(FOLLOW.format(2))).reason
    device.release(int(table[0]))
    with pytest.raises(ptxemu.Fault):
        device.run(module, launch)
    assert target[0] == 2


def test_a_device_holds_on_to_what_it_keeps(kernel: MakeKernel) -> None:
    device, out = ptxemu.Device(), np.zeros(1, np.uint32)
    address = device.keep(np.full(1 << 20, 7, np.uint32))
    gc.collect()
    copy = kernel(
        "ld.param.u64 %rd0, [q]; ld.global.u32 %r1, [%rd0]; st.global.u32 [%word], %r1;", ".param .u64 p, .param .u64 q"
    )
    device.run(copy, "k", 1, 1, out, address)
    assert out[0] == 7


def test_variables_last_on_a_device_and_through_a_fault(kernel: MakeKernel) -> None:
    module = kernel(
        "atom.global.add.u32 %r1, [count], 1; st.global.u32 [%word], %r1;", declarations=".global .u32 count;"
    )
    device, out = ptxemu.Device(), np.zeros(1, np.uint32)
    device.run(module, "k", 1, 1, out)
    with pytest.raises(ptxemu.Fault):
        device.run(module, "k", 1, 1, None)
    device.run(module, "k", 1, 1, out)
    assert out[0] == 2


# It counts in the second word until the first is set.
SPIN = "again: red.global.add.u32 [%word+4], 1; ld.volatile.global.u32 %r1, [%word]; setp.eq.u32 %p, %r1, 0; @%p bra again;"


def once_running(words: np.typing.NDArray[np.uint32], action: Callable[[], object]) -> threading.Thread:
    def wait() -> None:
        while words[1] == 0:
            pass
        action()

    thread = threading.Thread(target=wait)
    thread.start()
    return thread


def test_python_runs_during_a_call_on_any_thread(kernel: MakeKernel) -> None:
    def spin_until_told() -> int:
        words = np.zeros(2, np.uint32)
        other = once_running(words, lambda: words.put(0, 1))
        ptxemu.Device().run(kernel(SPIN), "k", 1, 1, words)
        other.join()
        return int(words[0])

    with ThreadPoolExecutor() as pool:
        assert spin_until_told() == pool.submit(spin_until_told).result() == 1


def test_a_forked_child_can_call_too(saxpy: ptxemu.Module) -> None:
    def grows() -> bool:
        y = np.ones(32, np.float32)
        saxpy.run("k", 1000, 32, y, np.ones(32, np.float32), 1)
        return bool(y.min() > 1)

    assert grows()
    if (child := os.fork()) == 0:
        os._exit(0 if grows() else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_ctrl_c_stops_one_call(kernel: MakeKernel) -> None:
    device, module, words = ptxemu.Device(), kernel(SPIN), np.zeros(2, np.uint32)
    other = once_running(words, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        device.run(module, "k", 1, 1, words)
    other.join()
    words[:] = 1, 0
    device.run(module, "k", 1, 1, words)
    assert words[1] == 1


def test_ctrl_c_stops_a_call_that_waits_for_the_device(kernel: MakeKernel) -> None:
    device, module, words = ptxemu.Device(), kernel(SPIN), np.zeros(2, np.uint32)
    with ThreadPoolExecutor() as pool:
        pool.submit(device.run, module, "k", 1, 1, words)
        once_running(words, lambda: None).join()
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            device.run(module, "k", 1, 1, words)
        words[0] = 1
