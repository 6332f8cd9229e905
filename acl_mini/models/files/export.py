"""One operator's parameters and test vectors, for a C program or an HDL test bench."""

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.checks import require_choice
from ...core.tensor import Array
from ...kernels.add import add_parameters
from ...kernels.mean import mean_parameters
from ...kernels.softmax import TABLES
from ..diagnose.values import geometry_of, operands, padding_of
from ..graph import POOLS, WEIGHTED, ModelTensor, Operator
from ..model import Model
from ..replay import accumulate
from ..rules import bounds_for, rule_for, split, stage_for
from .folder import write_files
from .vectors import WRITERS, Vectors

FORMATS = tuple(WRITERS)
VERSION = 1


def export(
    model: Model,
    *inputs: ArrayLike,
    op: int,
    format: str = "c",
    folder: str | PathLike[str] = ".",
    runtime: str = "reference",
    backend: str = "numpy",
    force: bool = False,
) -> list[Path]:
    """Write what it takes to test a kernel on one operator, and return the files' paths.

    Parameters
    ----------
    model : Model
    *inputs : arrays
    op : int
        The operator's number, from 0.
    format : "c", "hex" or "npz"
        A C header; `$readmemh` files with a Verilog header; or one NumPy archive.
    folder : str or Path
    runtime, backend : str
        As for `Model.run`.
    force : bool
        Whether to replace files of the same names that hold something else.
    """
    require_choice("format", format, FORMATS)
    operator, arrays, output = operands(model, inputs, op, runtime, backend)
    rule = rule_for(operator, runtime)
    fields: dict[str, Any] = {"format": VERSION}
    roles = ("input", "input1")[: len(arrays)]
    for role, tensor, values in zip(roles, operator.inputs, arrays, strict=True):
        fields |= _tensor(role, tensor, values)
    if operator.kind in WEIGHTED:
        fields |= _layer(operator, arrays[0], runtime, backend)
    fields |= _walk(operator) | _scaling(operator, runtime, rule)
    fields |= _tensor("output", operator.output, output)
    labels = {"kind": operator.kind, "name": operator.output.name, "runtime": runtime, "rule": rule}
    files = WRITERS[format](Vectors(f"op{operator.index}", labels, fields))
    return write_files(Path(folder), files, force=force)


def _tensor(role: str, tensor: ModelTensor, values: Array) -> dict[str, Any]:
    fields = {role: values, f"{role}_shape": tensor.shape}
    if tensor.scale is None:
        return fields
    return fields | {f"{role}_scale": tensor.scale, f"{role}_zero_point": int(tensor.zero_point)}


def _layer(op: Operator, x: Array, runtime: str, backend: str) -> dict[str, Any]:
    """Whatever may vary by channel is given for each channel, so that one bench fits all layers."""
    assert op.weights is not None
    stage = stage_for(op, runtime)

    def each(values: Any, dtype: Any) -> Array:
        return np.full(op.output.shape[-1], values, dtype)

    return {
        "weights": op.weights.data,
        "weights_shape": op.weights.shape,
        "weights_scale": each(op.weights.scale, np.float32),
        "weights_zero_point": each(op.weights.zero_point, np.int32),
        "bias": each(0 if op.bias is None else op.bias.data, np.int32),
        "accumulator": accumulate(op, x, backend=backend),
        "multiplier": each(stage.multiplier, np.int32),
        "shift": each(stage.shift, np.int32),
        "real_multiplier": each(stage.scale, np.float64),
    }


def _walk(op: Operator) -> dict[str, Any]:
    """Where in the input each output comes from."""
    if geometry := geometry_of(op):
        (top, bottom), (left, right) = padding_of(geometry)
        return {
            **_pair("filter", [axis.taps for axis in geometry]),
            **_pair("stride", op.stride),
            **_pair("dilation", op.dilation),
            "pad_top": top,
            "pad_bottom": bottom,
            "pad_left": left,
            "pad_right": right,
        }
    if op.kind == "PAD":
        before, after = zip(*op.padding, strict=True)
        return {"pad_before": before, "pad_after": after}
    return {"axes": op.axes} if op.axes else {}


def _pair(name: str, values: Sequence[int]) -> dict[str, int]:
    return {f"{name}_height": values[0], f"{name}_width": values[1]}


def _scaling(op: Operator, runtime: str, rule: str) -> dict[str, Any]:
    """The bounds, and the integers that stand for the scales of an operator without weights."""
    name, source, result = split(rule, 0)[0], op.inputs[0], op.output
    fields: dict[str, Any] = {}
    if op.kind == "ADD":
        of_a, of_b, of_y = op.quantizations
        p = add_parameters(of_a, of_b, of_y, name)
        fields = {"input_multiplier": p.a_multiplier, "input_shift": p.a_shift}
        fields |= {"input1_multiplier": p.b_multiplier, "input1_shift": p.b_shift}
        fields |= {"multiplier": p.multiplier, "shift": p.shift}
    elif op.kind == "MEAN":
        count = math.prod(source.shape[axis] for axis in op.axes)
        m = mean_parameters(source.quantization, result.quantization, count, name)
        fields = {"bias": m.bias, "multiplier": m.multiplier, "shift": m.shift, "offset": m.offset}
        if name == "float32":
            fields = {"real_multiplier": m.factor, "real_offset": m.real_offset}
    elif op.kind == "SOFTMAX":
        fields = {"beta": np.float32(op.beta), "exponentials": TABLES[name](source.scale, op.beta)}
    elif op.kind == "QUANTIZE" and source.dtype.kind != "f":
        stage = stage_for(op, runtime)
        fields = {"multiplier": stage.multiplier, "shift": stage.shift}
    if op.kind in (*WEIGHTED, *POOLS, "ADD"):
        fields["output_min"], fields["output_max"] = bounds_for(op, runtime)
    return fields
