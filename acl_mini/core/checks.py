"""Checks of parameters: the numbers and names that tell a kernel what to do."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .errors import ValidationError


def listed(names: Iterable[str]) -> str:
    """Join alternatives as a sentence would: "a, b or c"."""
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    """Refuse anything but one of the named choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValidationError(f"{name} is {value!r} but must be {listed(map(repr, choices))}.")


def as_dtype(name: str, value: Any, *allowed: DTypeLike) -> np.dtype[Any]:
    """A dtype in this machine's byte order; one of those allowed, if any are given."""
    try:
        dtype: np.dtype[Any] = np.dtype(value)
    except TypeError:
        raise ValidationError(f"{name} is {value!r} but must be a NumPy type.") from None
    dtype = dtype if dtype.isnative else dtype.newbyteorder("=")
    if allowed and dtype not in allowed:
        names = listed(np.dtype(other).name for other in allowed)
        raise ValidationError(f"{name} is {dtype} but must be {names}.")
    return dtype


def as_array(name: str, value: Any) -> NDArray[Any]:
    """`np.asarray`, with an error that names the argument."""
    if hasattr(value, "base_data"):
        value = value.get()  # A parameter on the device must come home to be checked.
    if hasattr(value, "mask") and np.ma.is_masked(value):
        raise ValidationError(f"{name} has masked values; choose theirs with {name}.filled().")
    try:
        return np.asarray(value)
    except ValueError as error:
        raise ValidationError(f"{name} cannot be read as an array: {error}") from None


def integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    """One whole number from `low` to `high`, both included."""
    try:
        number = operator.index(value)
    except TypeError:
        raise ValidationError(f"{name} is {value!r} but must be one integer.") from None
    if number < low or (high is not None and number > high):
        needed = f"at least {low}" if high is None else f"from {low} to {high}"
        raise ValidationError(f"{name} is {number} but must be {needed}.")
    return number


def integers(name: str, value: object, low: int, high: int) -> NDArray[Any]:
    """An array of whole numbers from `low` to `high`, both included."""
    if isinstance(value, int):
        return np.asarray(integer(name, value, low, high))
    array = as_array(name, value)
    if array.size == 0:
        return array.astype(np.int64)
    if array.dtype.kind not in "iu":
        raise ValidationError(f"{name} is {array.dtype} but must be integers, {low} to {high}.")
    for extreme in (int(array.min()), int(array.max())):
        if not low <= extreme <= high:
            raise ValidationError(f"{name} holds {extreme} but must be from {low} to {high}.")
    return array


def reals(name: str, value: object, dtype: DTypeLike) -> NDArray[Any]:
    """A new array of real numbers, rounded to `dtype`."""
    array = as_array(name, value)
    if array.dtype.kind not in "fiu":
        raise ValidationError(f"{name} is {array.dtype} but must be real numbers.")
    with np.errstate(over="ignore"):
        return array.astype(dtype)


def scales(name: str, value: object, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """One scale or a 1-D array of them, each finite and positive as `dtype`."""
    array = reals(name, value, dtype)
    usable = (array > 0) & (array < np.inf)
    if not usable.all():
        raise ValidationError(
            f"{name} holds {array[~usable][0]} as {array.dtype} but must be finite and above 0; "
            "quantization_parameters() derives a usable scale from data."
        )
    return per_channel(name, array)


def per_channel(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """One value for the whole tensor (0-D), or one for each channel (1-D)."""
    if array.ndim > 1:
        raise ValidationError(
            f"{name} has shape {array.shape} but must be one number or 1-D; flatten it."
        )
    return array.reshape(()) if array.size == 1 else array


def require_channels(name: str, length: int, tensor: str, channels: int) -> None:
    """Refuse per-channel values that are too few or too many."""
    if length != channels:
        raise ValidationError(
            f"{name} has {length} values but {tensor} has {channels} channels; "
            "pass one per channel."
        )
