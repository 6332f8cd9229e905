"""The life cycle, shown on one kernel. tests/test_contract.py holds every kernel to it."""

import numpy as np
import pytest

import acl_mini as am
from tests.support import assert_same, sentinels


@pytest.mark.parametrize(
    ("window", "message"),
    [
        (am.Window((0, 3, 1), (0, 48, 16)), "lie within 0 to 2"),
        (am.Window((0, 2, 1), (8, 48, 16)), "start on a multiple"),
        (am.Window((0, 2, 1), (0, 16, 1)), "have step 16"),
        (am.Window((0, 2, 1)), "has 1 axes but needs 2"),
        ((0, 2, 1), "must be a Window"),
    ],
)
def test_a_bad_window_writes_nothing(backend, window, message):
    kernel, out = am.Transpose1xWKernel(backend), sentinels((2, 48), np.int8)
    kernel.configure(np.ones((3, 20), np.int8), out=out)
    with pytest.raises(am.ValidationError, match=message):
        kernel.run(window)
    assert_same(out, sentinels((2, 48), np.int8))


def test_a_kernel_that_is_not_parallelisable_takes_only_its_whole_window(backend):
    kernel = am.MinMaxKernel(backend)
    kernel.configure([1.0, -2.0])
    with pytest.raises(am.ValidationError, match="not parallelisable"):
        kernel.run(am.Window((0, 1, 1)))
    kernel.run(am.Window((0, 2, 1)))
    assert_same(kernel.output, [-2, 1])


def test_a_kernel_describes_itself():
    kernel = am.MatrixBReductionKernel()
    kernel.configure(np.zeros((2, 3, 5), np.uint8))
    assert kernel.name == "MatrixBReductionKernel"
    assert kernel.window == am.Window((0, 2, 1), (0, 5, 1))
    assert (kernel.is_parallelisable, kernel.border_size) == (True, (0, 0, 0, 0))


def test_an_unknown_backend_is_refused():
    with pytest.raises(am.ValidationError, match="'numpy' or 'opencl'"):
        am.quantize([1.0], 1, backend="cuda")


def test_each_run_reads_what_the_input_holds_then(backend):
    b, kernel = np.zeros((20, 16), np.uint8), am.MatrixBReductionKernel(backend)
    kernel.configure(b)
    for value in range(4):
        b[:] = value
        assert_same(kernel.result(), [20 * value] * 16)


@pytest.mark.parametrize("columns", [np.s_[:], np.s_[::2]])
def test_kernels_that_share_a_program_keep_their_own_device_arrays(opencl, columns):
    inputs = [am.to_device(np.zeros((20, 32), np.uint8)) for _ in range(2)]
    kernels = [am.MatrixBReductionKernel("opencl") for _ in inputs]
    for kernel, b in zip(kernels, inputs, strict=True):
        kernel.configure(b[:, columns])
    for value in range(4):
        for offset, (kernel, b) in enumerate(zip(kernels, inputs, strict=True)):
            b.set(np.full(b.shape, value + offset, np.uint8))
            kernel.run()
        assert [set(kernel.output.get()) for kernel in kernels] == [{20 * value}, {20 * value + 20}]
