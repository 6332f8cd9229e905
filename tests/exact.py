"""The arithmetic again, in Python's unbounded integers and fractions, from its definitions.

It shares no code and no bit tricks with the package, so the two cannot share a mistake.
"""

from fractions import Fraction
from math import floor

import numpy as np

INT32_MIN, INT32_MAX = -(2**31), 2**31 - 1
HALF = Fraction(1, 2)


def clamp(x, low=INT32_MIN, high=INT32_MAX):
    return max(low, min(x, high))


def ties_up(x):
    return floor(x + HALF)


def ties_away(x):
    return ties_up(x) if x >= 0 else -ties_up(-x)


def high_mul(a, b):
    return clamp(ties_up(Fraction(a * b, 2**31)))


def divide_by_pot(x, shift):
    return ties_away(Fraction(x, 2**shift))


def requantize(x, multiplier, shift, rounding="double"):
    if rounding == "single":
        return clamp(ties_up(Fraction(x * multiplier, 2 ** (31 + shift))))
    product = high_mul(clamp(x * 2 ** max(-shift, 0)), multiplier)
    nearest = {"double": ties_away, "double-up": ties_up}[rounding]
    return nearest(Fraction(product, 2 ** max(shift, 0)))


def each(formula, dtype, *operands):
    """Apply a formula to Python numbers, broadcasting the operands."""
    operands = np.broadcast_arrays(*operands)
    values = map(formula, *(x.ravel().tolist() for x in operands))
    return np.array(list(values), dtype).reshape(operands[0].shape)


def output_stage(acc, stage, bias=None):
    """The codes for an array of accumulators, whose channels lie along the last axis."""

    def code(acc, bias, multiplier, shift, scale):
        x = clamp(acc + bias)
        if stage.rounding == "float32":
            steps = round(float(np.float32(x) * np.float32(scale)))
        elif stage.rounding == "float64":
            steps = ties_away(Fraction(x * scale))
        else:
            steps = requantize(x, multiplier, shift, stage.rounding)
        return clamp(steps + stage.zero_point, *stage.bounds)

    parameters = (0 if bias is None else bias, stage.multiplier, stage.shift, stage.scale)
    return each(code, stage.dtype, acc, *parameters)
