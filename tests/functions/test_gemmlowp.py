"""The matrix product, in its plain form and in each fused one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import acl_mini as am
from tests import exact, layers, strategies
from tests.exact import INT32_MAX, INT32_MIN
from tests.strategies import codes, generators
from tests.support import Guarded, assert_same, golden_cases, onnx_cases

byte_types = st.sampled_from([np.int8, np.uint8])
QLINEAR = [
    f"test_qlinearmatmul_{rank}_{codes}_{scales}"
    for rank in ("2D", "3D")
    for codes in ("uint8", "int8")
    for scales in ("float32", "float16")
]


@pytest.mark.large
def test_golden_accumulators_and_codes(form):
    for case in golden_cases("gemm"):
        operands = [case[name] for name in ("a", "b", "a_zero_point", "b_zero_point")]
        assert_same(am.gemmlowp(*operands, backend=form), case["acc"])
        if "out" in case:
            parameters = case["multiplier"], case["shift"], case["offset"]
            stage = am.OutputStage(*parameters, dtype=case["out"].dtype, bounds=case.get("bounds"))
            actual = am.gemmlowp(*operands, bias=case.get("bias"), stage=stage, backend=form)
            assert_same(actual, case["out"])


@pytest.mark.large
def test_onnx_cases(backend):
    inputs, (expected,) = onnx_cases()["test_matmulinteger"].data_sets[0]
    assert_same(am.gemmlowp(*inputs, backend=backend), expected)
    for name in QLINEAR:
        inputs, (expected,) = onnx_cases()[name].data_sets[0]
        a, a_scale, a_zero, b, b_scale, b_zero, scale, zero = inputs
        stage = am.OutputStage.from_scales(
            a_scale, b_scale, scale, zero, dtype=expected.dtype, rounding="float32"
        )
        assert_same(am.gemmlowp(a, b, a_zero, b_zero, stage=stage, backend=backend), expected)


@given(
    rng=generators,
    types=st.tuples(byte_types, byte_types),
    batches=st.sampled_from([((), ()), ((2,), ()), ((2,), (2,)), ((2, 2), (1,)), ((2, 1), (2, 1))]),
    m=st.sampled_from([1, 2, 5, 6, 7, 17]),
    n=st.sampled_from([1, 7, 16, 17, 31, 35]),
    k=st.sampled_from([1, 2, 3, 4, 15, 16, 17, 34]),
    staged=st.booleans(),
)
def test_any_shape_matches_exact_integers(form, rng, types, batches, m, n, k, staged):
    a, b = codes(rng, (*batches[0], m, k), types[0]), codes(rng, (*batches[1], k, n), types[1])
    # A zero point of 0 spares a step, and so may 128, once a form has moved it to the other type.
    choices = [[0, np.iinfo(x.dtype).min + 128, codes(rng, (), x.dtype)] for x in (a, b)]
    choices[1] += [codes(rng, n, b.dtype)] * 2
    zero_points = [options[rng.integers(len(options))] for options in choices]
    options = {
        "bias": rng.integers(-5000, 5000, n, np.int32) if rng.random() < 0.7 else None,
        "stage": layers.random_stage(rng, n, k) if staged else None,
    }
    expected = layers.gemmlowp(a, b, *zero_points, **options)
    guarded = Guarded(expected.shape, expected.dtype)
    am.gemmlowp(a, b, *zero_points, **options, backend=form, out=guarded.out)
    guarded.assert_holds(expected)


@pytest.mark.large
@pytest.mark.parametrize(
    ("batch", "m", "n", "k"),
    [((), 151, 530, 70), ((), 25, 50, 2101), ((3,), 77, 270, 515), ((), 1, 1001, 1280)],
)
def test_products_of_many_blocks(form, batch, m, n, k):
    rng = np.random.default_rng(k)
    a, b = codes(rng, (*batch, m, k), np.uint8), codes(rng, (*batch, k, n), np.int8)
    b_zero_point, bias = codes(rng, n, np.int8) // 8, rng.integers(-9999, 9999, n, np.int32)
    # float64 is exact here, since it holds every integer up to 2**53.
    acc = ((a - 120.0) @ (b.astype(np.float64) - b_zero_point) + bias).astype(np.int32)
    assert_same(am.gemmlowp(a, b, 120, b_zero_point, bias=bias, backend=form), acc)
    stage = layers.random_stage(rng, n, k)
    actual = am.gemmlowp(a, b, 120, b_zero_point, bias=bias, stage=stage, backend=form)
    assert_same(actual, am.quantize_down(acc, stage))
    assert np.isin(actual, stage.bounds).mean() < 0.1


@pytest.mark.parametrize(
    ("rounding", "dtype", "least_shift"),
    [
        ("double", np.uint8, 1),
        ("double", np.int8, 0),
        ("double-up", np.int8, 1),
        ("double-up", np.uint8, -4),
        ("single", np.int16, -4),
        ("float32", np.int8, -4),
        ("float64", np.uint8, -4),
    ],
)
@given(rng=generators)
def test_a_fused_stage_rounds_and_saturates_exactly(form, rounding, dtype, least_shift, rng):
    # The bias sets each accumulator's size, and the product steps it across the ties nearby.
    a, b = np.arange(-4, 5, dtype=np.int8)[:, None], np.ones((1, 37), np.int8)
    bias = strategies.accumulators(rng, 37)
    stage = strategies.stage(rng, 37, rounding, dtype, least_shift)
    expected = exact.output_stage(a.astype(np.int32) @ b, stage, bias)
    assert_same(am.gemmlowp(a, b, bias=bias, stage=stage, backend=form), expected)


def test_the_bias_saturates_without_a_stage(form):
    bias = np.int32([INT32_MAX, INT32_MIN] * 9)
    actual = am.gemmlowp(np.int8([[1], [-1]]), np.ones((1, 18), np.int8), bias=bias, backend=form)
    assert_same(actual, [[INT32_MAX, INT32_MIN + 1] * 9, [INT32_MAX - 1, INT32_MIN] * 9])


def test_no_sum_is_rounded_where_float32_runs_out_of_integers(form):
    for k in range(255, 263):
        a = np.full((1, k), 255, np.uint8)
        assert_same(am.gemmlowp(a, a.T, backend=form), [[k * 255 * 255]])


def test_zero_points_are_subtracted(form):
    assert_same(am.gemmlowp(np.uint8([[12, 7]]), np.int8([[5], [1]]), 10, 3, backend=form), [[10]])


def test_pairs_of_products_do_not_saturate_at_16_bits(form):
    a, b = np.uint8([[250, 250]]), np.int8([[100], [100]])
    assert_same(am.gemmlowp(a, b, backend=form), [[50000]])
    lowest = np.full((1, 16), -128, np.int8)
    assert_same(am.gemmlowp(lowest, lowest.T, backend=form), [[262144]])


@pytest.mark.large
@pytest.mark.parametrize(
    ("a_code", "a_zero_point", "b_code", "b_zero_point", "deepest"),
    [
        (np.uint8(255), 0, np.uint8(255), 0, 33025),
        (np.uint8(0), 255, np.int8(127), -128, 33025),
        (np.int8(-128), 0, np.int8(-128), 0, 131071),
        (np.uint8(255), 127, np.uint8(255), 127, 131071),  # The raw product wraps, twice.
    ],
)
def test_the_deepest_sum_is_exact_and_one_more_is_refused(
    form, a_code, a_zero_point, b_code, b_zero_point, deepest
):
    a, b = np.full((1, deepest + 1), a_code), np.full((deepest + 1, 1), b_code)
    product = (int(a_code) - a_zero_point) * (int(b_code) - b_zero_point)
    actual = am.gemmlowp(a[:, 1:], b[1:], a_zero_point, b_zero_point, backend=form)
    assert_same(actual, [[deepest * product]])
    with pytest.raises(am.ValidationError, match=f"more than {deepest:,} products could overflow"):
        am.gemmlowp(a, b, a_zero_point, b_zero_point, backend=form)


@pytest.mark.parametrize(("m", "k", "n"), [(0, 3, 2), (2, 0, 3), (2, 3, 0)])
def test_empty_matrices(backend, m, k, n):
    a, b, bias = np.ones((m, k), np.int8), np.ones((k, n), np.int8), np.arange(n, dtype=np.int32)
    assert_same(am.gemmlowp(a, b, 1, 2, bias=bias, backend=backend), np.tile(bias, (m, 1)))


@pytest.mark.parametrize("constant_weights", [False, True])
def test_a_run_sees_new_weights_unless_they_were_declared_constant(form, constant_weights):
    rng = np.random.default_rng(1)
    a, b, bias = codes(rng, (3, 5), np.uint8), codes(rng, (5, 4), np.int8), np.int32([1, 2, 3, 4])
    first_b, first_bias = b.copy(), bias.copy()
    function = am.GEMMLowp(form)
    function.configure(a, b, 3, -2, bias=bias, constant_weights=constant_weights)
    for _ in range(3):
        for tensor in (a, b, bias):
            tensor += 7
        seen_b, seen_bias = (first_b, first_bias) if constant_weights else (b, bias)
        assert_same(function.result(), layers.gemmlowp(a, seen_b, 3, -2, bias=seen_bias))


@pytest.mark.parametrize(
    ("zero_points", "sums"),
    [((0, 0), ""), ((1, 0), "B"), ((0, 1), "A"), ((1, 1), "BA")],
)
def test_sums_are_made_only_where_a_zero_point_needs_them(zero_points, sums):
    function = am.GEMMLowp()
    function.configure(np.int8([[1]]), np.int8([[1]]), *zero_points)
    reductions = [f"Matrix{matrix}ReductionKernel" for matrix in sums]
    expected = ["MatrixMultiplyKernel", *reductions, "OffsetContributionKernel"]
    assert [kernel.name for kernel in function.kernels] == expected


def test_a_cpu_or_gpu_gets_one_fused_step(opencl):
    function = am.GEMMLowp("opencl")
    function.configure(np.int8([[1]]), np.int8([[1]]), 1, 1)
    is_fused = [kernel.name for kernel in function.kernels] == ["Fused"]
    assert is_fused == bool(opencl.features & {"cpu", "gpu"})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": np.ones((2, 3), np.float32)}, r"a is float32 .* use quantize\(\)"),
        ({"b": np.ones((3, 4), np.int16)}, "b is int16 but must be int8 or uint8"),
        ({"a": np.ones(3, np.uint8)}, "at least two axes"),
        ({"b": np.ones((4, 3), np.int8)}, "a has 3 columns but b has 4 rows"),
        ({"b": np.ones((2, 3, 4), np.int8)}, r"b has batch axes \(2,\) but a has \(\)"),
        ({"a_zero_point": -3}, "a_zero_point is -3 but must be from 0 to 255"),
        ({"a_zero_point": 1.5}, "a_zero_point is float64 but must be integers"),
        ({"a_zero_point": [1, 2]}, "a_zero_point has 2 values but must be one integer"),
        ({"b_zero_point": 128}, "b_zero_point is 128 but must be from -128 to 127"),
        ({"b_zero_point": [1, 2, 3]}, "b_zero_point has 3 values but the output has 4"),
        ({"bias": np.ones(3, np.int32)}, "bias has 3 values but the output has 4"),
        ({"bias": np.ones(4, np.int64)}, "bias is int64 but must be int32"),
        ({"stage": (2**30, 1)}, "must be an OutputStage"),
        ({"stage": am.OutputStage([1, 2], 1)}, "has 2 values but the output has 4"),
        ({"out": np.ones((2, 4), np.int8)}, "out is int8 .* but must be int32"),
    ],
)
def test_bad_arguments_are_refused(backend, change, message):
    arguments = {"a": np.ones((2, 3), np.uint8), "b": np.ones((3, 4), np.int8), **change}
    with pytest.raises(am.ValidationError, match=message):
        am.gemmlowp(**arguments, backend=backend)
