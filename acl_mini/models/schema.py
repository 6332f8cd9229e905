"""Which of the file format's operators, types and options acl_mini runs, and what they mean."""

from typing import Any

import tflite
from flatbuffers.number_types import Int32Flags

from ..core.checks import integer
from ..core.errors import ValidationError
from .graph import ACTIVATIONS, MOVES, POOLS

BYTES = ("int8", "uint8")
PADDINGS = ("same", "valid")
BUILTIN_CODE_SLOT = 10
OPTIONS = {
    "CONV_2D": "Conv2DOptions",
    "DEPTHWISE_CONV_2D": "DepthwiseConv2DOptions",
    "FULLY_CONNECTED": "FullyConnectedOptions",
    "ADD": "AddOptions",
    "MEAN": "ReducerOptions",
    "SOFTMAX": "SoftmaxOptions",
    **dict.fromkeys(POOLS, "Pool2DOptions"),
}


class UnsupportedError(Exception):
    """A sound operator that acl_mini does not run. The message is its description in a list."""


def kind_of(code: Any) -> str:
    """The name that an entry of the table of operator codes stands for."""
    # There are two fields. Runtimes take the larger; the package would miss the newer one alone.
    number = max(code.DeprecatedBuiltinCode(), code._tab.GetSlot(BUILTIN_CODE_SLOT, 0, Int32Flags))
    kind = name_in(tflite.BuiltinOperator, number)
    custom = (code.CustomCode() or b"")[:80].decode(errors="replace") if kind == "CUSTOM" else ""
    return f"{kind} {custom!r}" if custom else kind


def require_types(kind: str, *types: str) -> None:
    """Refuse the types of an operator's inputs and output, unless a kernel takes them."""
    *inputs, output = types
    if kind == "QUANTIZE":
        supported = inputs[0] in (*BYTES, "float32") and output in BYTES
    elif kind == "DEQUANTIZE":
        supported = inputs[0] in BYTES and output == "float32"
    else:
        allowed = (*BYTES, "float32") if kind in MOVES else BYTES
        supported = len(set(types)) == 1 and output in allowed
    if not supported:
        raise UnsupportedError(f"{kind} on {' and '.join(dict.fromkeys(types))}")


def in_groups(x: tuple[int, ...], weights: tuple[int, ...]) -> bool:
    """Whether, by these shapes, each filter sees only a share of the channels."""
    return len(x) == len(weights) == 4 and x[3] > weights[3] and x[3] % weights[3] == 0


def options_of(kind: str, table: Any) -> dict[str, Any]:
    """The fields of an `Operator` that come from its table of options."""
    if kind not in OPTIONS:
        return {}
    raw = table.BuiltinOptions()
    if raw is None or table.BuiltinOptionsType() != getattr(tflite.BuiltinOptions, OPTIONS[kind]):
        if kind in ("ADD", "MEAN", "FULLY_CONNECTED"):
            return {}
        raise ValidationError(f"{kind} has no options.")
    options = getattr(tflite, OPTIONS[kind])()
    options.Init(raw.Bytes, raw.Pos)
    if kind == "SOFTMAX":
        return {"beta": options.Beta()}
    if kind == "MEAN":
        return {"keep_dims": options.KeepDims()}

    activation = name_in(tflite.ActivationFunctionType, options.FusedActivationFunction())
    if activation not in ACTIVATIONS:
        raise UnsupportedError(f"{kind} with a fused {activation}")
    if kind == "FULLY_CONNECTED" and options.WeightsFormat():
        raise UnsupportedError(f"{kind} with shuffled weights")
    fields: dict[str, Any] = {"activation": activation}
    if kind not in ("ADD", "FULLY_CONNECTED"):
        fields["padding"] = PADDINGS[integer("its padding code", options.Padding(), 0, 1)]
        fields["stride"] = options.StrideH(), options.StrideW()
        if kind in POOLS:
            fields["pool_size"] = options.FilterHeight(), options.FilterWidth()
        else:
            fields["dilation"] = options.DilationHFactor(), options.DilationWFactor()
    return fields


def name_in(enumeration: type, number: int) -> str:
    """The name of a number in one of the schema's enumerations."""
    names = (name for name, value in vars(enumeration).items() if value == number)
    return next(names, f"{enumeration.__name__} {number}")
