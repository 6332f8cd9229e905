"""One tensor's values from a file: `.npy`, text or raw bytes, as the file's suffix says."""

import tokenize
from pathlib import Path

import numpy as np

from ...core.errors import ValidationError
from ...core.tensor import Array
from ..graph import ModelTensor
from .text import read_numbers

HEX_SUFFIXES = (".hex", ".mem")
TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".log", ".h", ".hpp", ".c", ".cc", ".cpp", ".inc")
# The most text that is read for a tensor: so much a value, and room for comments.
TEXT_BYTES_PER_VALUE, TEXT_BYTES_SPARE = 100, 2**20


def is_text(path: Path) -> bool:
    """Whether the file's suffix promises text."""
    return path.suffix.lower() in TEXT_SUFFIXES + HEX_SUFFIXES


def read_array(path: Path, tensor: ModelTensor) -> Array:
    """As many numbers as `tensor` has, in the file's own type and shape."""
    suffix = path.suffix.lower()
    if suffix == ".npz":
        raise ValidationError(f"{path} is an archive; save the one array with np.save().")
    read = _read_npy if suffix == ".npy" else _read_text if is_text(path) else _read_raw
    values = read(path, tensor)
    if values.size != tensor.size:
        has = f"has shape {values.shape}" if suffix == ".npy" else f"holds {values.size} values"
        commas = is_text(path) and tensor.size < values.size <= 2 * tensor.size
        raise ValidationError(
            f"{path} {has} but {_named(tensor)} has shape {tensor.shape}: {tensor.size} values."
            + (" Every number counts, an index too, and a comma parts two." if commas else "")
        )
    return np.array(values)


def is_code(values: Array, tensor: ModelTensor) -> Array:
    """Whether each value is a whole number that the tensor's integer type can hold."""
    limits = np.iinfo(tensor.dtype)
    fits: Array = (values >= limits.min) & (values <= limits.max) & (values == np.rint(values))
    return fits


def as_stored(path: Path, values: Array, tensor: ModelTensor) -> Array:
    """The same numbers in the tensor's own type and shape. No code is rounded or wrapped."""
    if tensor.dtype.kind != "f":
        if values.dtype.itemsize == 1 and values.dtype != tensor.dtype:
            raise ValidationError(
                f"{path} is {values.dtype} but {_named(tensor)} is {tensor.dtype}. Save "
                f"x.view(np.{tensor.dtype}) for the same bits, or move the codes by 128."
            )
        if not is_code(values, tensor).all():
            limits = np.iinfo(tensor.dtype)
            raise ValidationError(
                f"{path} holds {values[~is_code(values, tensor)][0]} but {_named(tensor)} has "
                f"{tensor.dtype} codes: whole numbers from {limits.min} to {limits.max}."
            )
    with np.errstate(over="ignore"):
        return values.astype(tensor.dtype).reshape(tensor.shape)


def _named(tensor: ModelTensor) -> str:
    return f"the tensor {tensor.name[:60]!r}"


def _read_npy(path: Path, tensor: ModelTensor) -> Array:
    try:
        # A map never unpickles, and takes no memory for a shape that the header only claims.
        values: Array = np.lib.format.open_memmap(path, "r")
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        raise ValidationError(
            f"{path} is not a whole .npy file of numbers ({str(error).splitlines()[0][:80]}); "
            "save it again with np.save()."
        ) from None
    if values.dtype.kind not in "fiu":
        raise ValidationError(f"{path} is {values.dtype} but must hold integers or floats.")
    return values


def _read_text(path: Path, tensor: ModelTensor) -> Array:
    size = path.stat().st_size
    if size > TEXT_BYTES_PER_VALUE * tensor.size + TEXT_BYTES_SPARE:
        raise ValidationError(
            f"{path} has {size:,} bytes, far too many for the {tensor.size} values of "
            f"{_named(tensor)}; keep one tensor in each file."
        )
    return read_numbers(path, tensor.dtype, bare_hex=path.suffix.lower() in HEX_SUFFIXES)


def _read_raw(path: Path, tensor: ModelTensor) -> Array:
    size, needed = path.stat().st_size, tensor.size * tensor.dtype.itemsize
    if size != needed:
        raise ValidationError(
            f"{path} has {size} bytes but {_named(tensor)}, {tensor.dtype} of shape "
            f"{tensor.shape}, takes {needed}. If it is not raw bytes, name it .txt or .npy."
        )
    return np.frombuffer(path.read_bytes(), tensor.dtype.newbyteorder("<"))
