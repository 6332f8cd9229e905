import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import acl_mini as am

SIDE = 12
ranges = st.builds(
    lambda ends, step: (*sorted(ends), step),
    st.tuples(st.integers(0, SIDE), st.integers(0, SIDE)),
    st.integers(1, 5),
)
windows = st.lists(ranges, max_size=3).map(lambda ranges: am.Window(*ranges))


def visits(window, regions):
    counts = np.zeros((SIDE,) * len(window), int)
    for region in regions:
        counts[region] += 1
    return counts.tolist()


@given(windows, st.integers(1, 20))
def test_a_split_covers_the_window_once_and_keeps_to_its_steps(window, n):
    parts = window.split(n)
    assert 1 <= len(parts) <= n
    assert visits(window, [part.slices for part in parts]) == visits(window, [window.slices])
    for part in parts:
        part.require_within(window)


def test_a_split_is_even():
    assert [part.size for part in am.Window((0, 2, 1), (0, 10, 1)).split(4)] == [4, 6, 4, 6]


@given(windows, st.integers(1, 200))
def test_tiles_cover_the_window_once(window, size):
    assert visits(window, window.tiles(size)) == visits(window, [window.slices])


@given(windows)
def test_spans_are_the_flat_indices_of_the_window(window):
    shape = (SIDE,) * len(window)
    expected = np.arange(SIDE ** len(window)).reshape(shape)[window.slices].ravel()
    assert [i for span in window.spans(shape) for i in range(*span)] == expected.tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: am.Window((0, 4)), r"\(start, end, step\)"),
        (lambda: am.Window((-1, 4, 1)), "start is -1"),
        (lambda: am.Window((4, 3, 1)), "end is 3"),
        (lambda: am.Window((0, 4, 0)), "step is 0"),
        (lambda: am.Window((0, 4.0, 1)), "one integer"),
        (lambda: am.Window((0, 4, 1)).split(0), "n is 0"),
        (lambda: am.TensorInfo((2, -1), np.int8), "negative"),
        (lambda: am.TensorInfo(3, np.int8), "tuple of integers"),
        (lambda: am.TensorInfo((3,), "qasymm8"), "NumPy type"),
    ],
)
def test_bad_descriptions_are_named(call, message):
    with pytest.raises(am.ValidationError, match=message):
        call()
