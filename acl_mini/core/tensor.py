"""Tensors, which hold data, and their descriptions, which do not."""

import math
import operator
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .checks import as_array, as_dtype, integers, listed, reals
from .errors import ValidationError

Array: TypeAlias = NDArray[Any]
# A NumPy array or a pyopencl.array.Array: a call returns the kind that it was given.
Tensor: TypeAlias = Any

BYTE_TYPES = (np.int8, np.uint8)


@dataclass(frozen=True, init=False)
class TensorInfo:
    """A tensor's shape and type, with no data: all that `validate` gets to see.

    It plays the part of ACL's `ITensorInfo`, with axes in NumPy's order.

    Examples
    --------
    >>> TensorInfo((2, 3), np.int32).nbytes
    24
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __init__(self, shape: Iterable[int], dtype: DTypeLike) -> None:
        try:
            lengths = tuple(map(operator.index, shape))
        except TypeError:
            raise ValidationError(f"shape is {shape!r} but must be a tuple of integers.") from None
        if min(lengths, default=0) < 0:
            raise ValidationError(f"shape is {lengths} but no length may be negative.")
        object.__setattr__(self, "shape", lengths)
        object.__setattr__(self, "dtype", as_dtype("dtype", dtype))

    def __repr__(self) -> str:
        return f"TensorInfo({self.shape}, {self.dtype})"

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The memory that the elements take when they lie side by side."""
        return self.size * self.dtype.itemsize


def is_on_device(tensor: object) -> bool:
    """Whether this is a pyopencl array, without importing pyopencl to find out."""
    return isinstance(tensor, getattr(sys.modules.get("pyopencl.array"), "Array", ()))


def as_tensor(name: str, value: object, list_dtype: DTypeLike | None = None) -> Tensor:
    """Take arrays as they are, and give Python numbers and lists the type `list_dtype`."""
    if is_on_device(value):
        return value
    if list_dtype is None or isinstance(value, np.ndarray | np.generic):
        return as_array(name, value)
    if np.issubdtype(list_dtype, np.floating):
        return reals(name, value, list_dtype)
    limits = np.iinfo(np.dtype(list_dtype).name)
    return integers(name, value, limits.min, limits.max).astype(list_dtype)


def describe(tensor: Tensor) -> TensorInfo:
    """The description of a tensor."""
    return TensorInfo(tensor.shape, tensor.dtype)


def describe_optional(tensor: Tensor) -> TensorInfo | None:
    """The description of a tensor, or None if it is absent."""
    return None if tensor is None else describe(tensor)


def describe_out(out: Tensor) -> TensorInfo | None:
    """The description of an `out=` argument, which must be an array that can be written."""
    if out is None or is_on_device(out):
        return describe_optional(out)
    if not isinstance(out, np.ndarray):
        raise ValidationError(f"out is a {type(out).__name__} but must be an array, or left out.")
    if not out.flags.writeable:
        raise ValidationError("out is read-only; pass a writable array, or leave it out.")
    return describe(out)


def require_dtype(name: str, info: TensorInfo, *allowed: DTypeLike, remedy: str = "") -> None:
    """Refuse a tensor whose type is not among those allowed."""
    if info.dtype not in allowed:
        names = listed(np.dtype(dtype).name for dtype in allowed)
        remedy = remedy or "convert it with astype() if its values fit"
        raise ValidationError(f"{name} is {info.dtype} but must be {names}; {remedy}.")


def require_matrix(name: str, info: TensorInfo) -> None:
    """Refuse a tensor that is neither a matrix nor a batch of them."""
    if info.ndim < 2:
        raise ValidationError(
            f"{name} has shape {info.shape} but needs at least two axes; reshape it to a matrix."
        )


def result_info(shape: Iterable[int], dtype: DTypeLike, out: TensorInfo | None) -> TensorInfo:
    """Describe a kernel's result, and refuse an `out` that differs from it."""
    result = TensorInfo(shape, dtype)
    if out is not None and (out.shape, out.dtype) != (result.shape, result.dtype):
        raise ValidationError(
            f"out is {out.dtype} with shape {out.shape} but must be {result.dtype} with shape "
            f"{result.shape}; pass such an array, or leave it out."
        )
    return result


def overlaps(a: Tensor, b: Tensor) -> bool:
    """Whether writing to one tensor could change the other."""
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return bool(np.shares_memory(a, b))
    if not (is_on_device(a) and is_on_device(b) and a.size and b.size):
        return False
    (a_start, a_end), (b_start, b_end) = _byte_range(a), _byte_range(b)
    return bool(a.base_data == b.base_data and a_start < b_end and b_start < a_end)


def coincides(a: Tensor, b: Tensor) -> bool:
    """Whether two tensors that overlap do so element for element."""
    starts = [x.offset if is_on_device(x) else x.ctypes.data for x in (a, b)]
    same_layout = (a.shape, a.strides, a.dtype) == (b.shape, b.strides, b.dtype)
    return bool(same_layout and starts[0] == starts[1])


def _byte_range(array: Tensor) -> tuple[int, int]:
    reaches = [(n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True)]
    start = array.offset + sum(reach for reach in reaches if reach < 0)
    return start, start + sum(map(abs, reaches)) + array.dtype.itemsize
