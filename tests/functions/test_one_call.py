"""Small calls reuse a configured function. Nothing of one call may show in another."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import acl_mini as am
from acl_mini.functions import one_call
from tests import layers
from tests.strategies import codes
from tests.support import assert_same


def test_each_call_gets_its_own_values_and_keeps_its_result(backend):
    rng, zero_point, pairs = np.random.default_rng(0), np.int8([1, 2]), []
    for dtype, bias, step in [("i1", 1, 0), ("i1", 2, 0), ("u1", 2, 0), ("u1", 0, 0), ("u1", 0, 5)]:
        a, b = codes(rng, (3, 4), dtype), codes(rng, (4, 2), np.int8)
        zero_point += step
        options = {"b_zero_point": zero_point, "bias": np.int32([bias, 9]) if bias else None}
        before = a.copy()
        pairs += [(am.gemmlowp(a, b, **options, backend=backend), layers.gemmlowp(a, b, **options))]
        pairs += [(a, before)]
    for actual, expected in pairs:
        assert_same(actual, expected)


def test_a_repeated_call_is_configured_once(backend, monkeypatch):
    x = np.ones((1, 2, 2, 1), np.int8)
    am.conv2d(x, x, backend=backend)
    monkeypatch.delattr(am.Conv2D, "configure")
    assert_same(am.conv2d(2 * x, 3 * x, backend=backend).ravel(), [24])


def test_an_equal_value_of_the_wrong_type_is_still_refused():
    a = np.int8([[1]])
    am.gemmlowp(a, a, 1)
    for zero_point in (1.0, lambda: 1):
        with pytest.raises(am.ValidationError, match="a_zero_point is"):
            am.gemmlowp(a, a, zero_point)


@pytest.mark.threads
def test_threads_do_not_share_a_function(backend):
    def square(value):
        a = np.full((2, 2), value, np.int8)
        return am.gemmlowp(a, a, backend=backend)[0, 0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(square, range(100))) == [2 * value**2 for value in range(100)]


def test_few_functions_are_kept_and_none_with_a_large_output():
    x = np.ones((1, 1, 1, 1), np.int8)
    for zero_point in range(100):
        am.conv2d(x, x, zero_point)
    am.conv2d(x, x, padding=((0, 2048), (0, 2048)))
    assert 0 < len(one_call._recent) <= one_call.KEPT
    assert max(kept.output.size for kept, _ in one_call._recent.values()) <= one_call.SMALL
