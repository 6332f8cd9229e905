"""Hypothesis strategies for tensors and parameters that lean toward the awkward cases."""

import numpy as np
from hypothesis import strategies as st

import acl_mini as am
from tests.exact import INT32_MAX, INT32_MIN

RULES = ("double", "double-up", "single", "float32", "float64")

generators = st.integers(0, 2**32).map(np.random.default_rng)


def shapes(min_axes=0):
    """Small shapes whose last axis falls on both sides of the vector widths."""
    outer = st.lists(st.integers(0, 3), min_size=max(min_axes - 1, 0), max_size=3)
    last = st.sampled_from([33, 0, 1, 2, 3, 7, 16, 17, 32, 70])
    some = st.builds(lambda outer, last: (*outer, last), outer, last)
    return some if min_axes else st.one_of(some, st.just(()))


def codes(rng, shape, dtype):
    """Values over the whole range of an integer type, a fifth of them at its ends."""
    limits = np.iinfo(dtype)
    anything = rng.integers(limits.min, limits.max, shape, endpoint=True)
    ends = rng.choice([limits.min, limits.max], shape)
    return np.where(rng.random(shape) < 0.2, ends, anything).astype(dtype)


def accumulators(rng, shape):
    """int32 values of every magnitude, with the extremes and the small ones well represented."""
    scaled_down = codes(rng, shape, np.int32) >> rng.integers(0, 32, shape)
    ends = rng.choice([INT32_MIN, INT32_MAX, -1, 0, 1], shape)
    return np.where(rng.random(shape) < 0.1, ends, scaled_down).astype(np.int32)


def multipliers(rng, shape):
    """Half of them have so few bits set that ties are common."""
    round_ones = rng.choice([0, 1, 2**30, 3 * 2**29, INT32_MAX], shape)
    return np.where(rng.random(shape) < 0.5, round_ones, rng.integers(2**30, 2**31, shape))


def stage(rng, channels, rounding, dtype, least_shift=-4):
    """An output stage, with parameters for each channel unless `channels` is None."""
    shape = () if channels is None else (channels,)
    multiplier = multipliers(rng, shape)
    shift = rng.integers(least_shift, rng.choice([4, 32]), shape)
    low, high = np.sort(codes(rng, 2, dtype)).tolist()
    return am.OutputStage(
        multiplier,
        shift,
        int(codes(rng, (), dtype)),
        dtype=dtype,
        bounds=(low, high) if rng.random() < 0.4 else None,
        rounding=rounding,
        scale=multiplier / 2.0 ** (31 + shift),
    )
