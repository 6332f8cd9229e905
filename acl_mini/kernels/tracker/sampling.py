"""Reading an image between its pixels, in fixed point. Twin of sampling.cl."""

import numpy as np

from ...core.tensor import Array
from ..image import pixels
from ..rounding import round_ties_away

# The weights have 14 fraction bits. A gradient drops them all, and a brightness keeps five.
GRADIENT_SHIFT, IMAGE_SHIFT = 14, 9


def inside(position: Array, shape: tuple[int, ...], size: int, extend: bool) -> Array:
    """Whether a window of this size may be centred on each (x, y). A NaN is never inside."""
    last = np.array(shape[::-1]) - 1
    if extend:
        within = (position >= 0) & (position <= last.astype(np.float32))
    else:
        within = (position >= size // 2) & (position < (last - size // 2).astype(np.float32))
    return np.asarray(within.all(axis=-1))


def bilinear_weights(position: Array) -> Array:
    """The shares of the top-left, top-right, bottom-left and bottom-right pixels, out of 2**14."""
    a, b = (position - np.floor(position)).T
    shares = np.stack([(1 - a) * (1 - b), a * (1 - b), (1 - a) * b])
    three = round_ties_away(shares * 2**14).astype(np.int32)
    return np.stack([*three, 2**14 - three.sum(axis=0, dtype=np.int32)])


def blend(p: Array, w: Array, shift: int) -> Array:
    """Each square of four pixels mixed by their weights, rounded with ties up."""
    top = w[0] * p[:, :-1, :-1] + w[1] * p[:, :-1, 1:]
    bottom = w[2] * p[:, 1:, :-1] + w[3] * p[:, 1:, 1:]
    rounded: Array = (top + bottom + (1 << (shift - 1))) >> shift
    return rounded


def sample(image: Array, position: Array, size: int, shift: int) -> Array:
    """The window around each (x, y), as int32 of shape (points, size, size)."""
    start = np.floor(position).astype(np.int64) - size // 2
    steps = np.arange(size + 1)
    p = pixels(image, rows=start[:, 1:] + steps, columns=start[:, :1] + steps)
    return blend(p, bilinear_weights(position)[..., None, None], shift)
