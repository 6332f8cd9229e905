"""A model's input from a file, with a sentence that says how it became codes."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from ...core.checks import require_choice
from ...core.errors import ValidationError
from ...core.tensor import Array
from ...kernels.quantize import quantize
from ...kernels.rounding import round_ties_away
from ..graph import ModelTensor
from .arrays import as_stored, is_code, is_text, read_array
from .images import IMAGE_SUFFIXES, read_pixels

MEANINGS = ("codes", "real")


def read_input(
    path: str | PathLike[str],
    tensor: ModelTensor,
    *,
    numbers: str | None = None,
    pixel_range: tuple[float, float] | None = None,
) -> tuple[Array, str]:
    """Read one input of a model from a `.npy` file, raw bytes, text or an image.

    Parameters
    ----------
    path : str or Path
    tensor : ModelTensor
        The input that the file is for, such as `model.inputs[0]`.
    numbers : "codes" or "real", optional
        What the file's numbers are. By default integers are codes, and floats are real values.
    pixel_range : (float, float), optional
        The real values of an image's black and white. By default they are the lowest and the
        highest code, or 0 and 1 for a float input.

    Returns
    -------
    array
        Of the tensor's type and shape.
    str
        What was done to the file's values.
    """
    path = Path(path)
    if numbers is not None:
        require_choice("numbers", numbers, MEANINGS)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return _from_image(path, tensor, pixel_range)
    if pixel_range is not None:
        raise ValidationError(f"{path} is not an image, so it has no pixel range; leave that out.")

    real = numbers == "real"
    values = read_array(path, replace(tensor, dtype=np.dtype(np.float32)) if real else tensor)
    _require_layout(path, values, tensor)
    if tensor.dtype.kind == "f":
        return as_stored(path, values, tensor), f"{tensor.dtype} values, as they are"
    if numbers is None and values.dtype.kind == "f":
        # np.savetxt writes the code -128 as -1.28e+02. As a real value it would be out of range.
        if is_text(path) and is_code(values, tensor).all() and _clamped(values, tensor):
            note = f"whole floats, taken as {tensor.dtype} codes (if not, pass --numbers real)"
            return as_stored(path, values, tensor), note
        if is_text(path) and _clamped(values, tensor) > values.size / 2:
            raise ValidationError(
                f"{path} holds {values[~is_code(values, tensor)][0]}, which is no code, but as "
                "real values most of its numbers are out of range; mend it, or pass --numbers real."
            )
        real = True
    if real:
        return _from_real(path, values, tensor)
    return as_stored(path, values, tensor), f"{tensor.dtype} codes, as they are"


def _require_layout(path: Path, values: Array, tensor: ModelTensor) -> None:
    """Axes of length 1 may come and go, and a flat list has no layout. Nothing else is reshaped."""
    axes = values.squeeze().shape
    if len(axes) > 1 and axes != tuple(length for length in tensor.shape if length != 1):
        raise ValidationError(
            f"{path} has shape {values.shape} but the model takes {tensor.shape}; "
            "if the channels come first, move them last."
        )


def _from_image(
    path: Path, tensor: ModelTensor, pixel_range: tuple[float, float] | None
) -> tuple[Array, str]:
    pixels, note = read_pixels(path, tensor)
    if pixel_range is None and tensor.dtype.kind != "f":
        lowest = np.iinfo(tensor.dtype).min
        codes = (pixels.astype(np.int16) + lowest).astype(tensor.dtype)
        return codes, f"{note}; code = pixel" + (f" - {-lowest}" if lowest else "")
    black, white = pixel_range or (0, 1)
    if not (abs(black) < 2**100 and abs(white) < 2**100):
        raise ValidationError(f"the pixel range is {black} to {white} but must be finite.")
    real = (black + pixels / 255 * (white - black)).astype(np.float32)
    note += f"; black is {black:g} and white is {white:g}"
    if tensor.dtype.kind == "f":
        return real, note
    codes, how = _from_real(path, real, tensor)
    return codes, f"{note}; {how}"


def _from_real(path: Path, values: Array, tensor: ModelTensor) -> tuple[Array, str]:
    if tensor.scale is None:
        raise ValidationError(f"{path} holds real values but the input has no scale; pass codes.")
    if np.isnan(values).any():
        raise ValidationError(f"{path} holds NaN, which has no code; replace it.")
    scale, zero_point = tensor.scale, tensor.zero_point
    real = values.astype(np.float64).reshape(tensor.shape)
    codes = quantize(real, scale, zero_point, dtype=tensor.dtype, ties="away")
    sign = "-" if zero_point < 0 else "+"
    note = f"real values, quantized as round(x / {scale!s}) {sign} {abs(zero_point)}, ties away"
    if clamped := _clamped(real, tensor):
        note += f"; {clamped} of {real.size} were out of range and clamped"
    return codes, note


def _clamped(real: Array, tensor: ModelTensor) -> int:
    """How many of these real values lie beyond the tensor's codes."""
    limits = np.iinfo(tensor.dtype)
    with np.errstate(over="ignore"):
        codes = round_ties_away(real.astype(np.float32) / (tensor.scale or 1)) + tensor.zero_point
    return int(np.count_nonzero((codes < limits.min) | (codes > limits.max)))
