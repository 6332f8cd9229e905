"""An operator computed wrongly on purpose, in each of the ways that people get it wrong.

A fault is a word from causes.py. With no faults, this gives the runtime's own bytes.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from ...core.tensor import Array
from ...kernels.add import add_parameters, add_steps
from ...kernels.mean import mean_code, mean_parameters
from ...kernels.multiplier import quantize_multiplier
from ...kernels.rescale import rescale_steps
from ...kernels.rounding import FLOAT_RULES, INTEGER_RULES, round_ties_away, widen
from ..graph import ACTIVATIONS, WEIGHTED, ModelTensor, Operator
from ..network import batched_shape
from ..replay import accumulate, run_operator
from ..rules import RULES, bounds_for, row_for, rule_for, split, stage_for
from .values import geometry_of, in_tail, padding_of

Faults = Collection[str]
RESCALING = (*WEIGHTED, "ADD", "MEAN", "QUANTIZE")

# Rules that no runtime follows, but a first kernel often does: (x, multiplier, shift, factor).
HOMEMADE: dict[str, Callable[[Array, Array, Array, Array], Array]] = {
    "floor": lambda x, m, shift, _: (x * m) >> (31 + shift),
    "toward-zero": lambda x, m, shift, _: np.sign(x) * ((np.abs(x) * m) >> (31 + shift)),
    "float32-away": lambda x, m, shift, real: round_ties_away(np.float32(x) * np.float32(real)),
}
# The rule from which each of those takes its parameters.
NEAREST_RULE = {"floor": "single", "toward-zero": "single", "float32-away": "float32"}


def rules_for(op: Operator) -> list[str]:
    """Every rule by which this operator might have been computed."""
    rules = [*INTEGER_RULES, *FLOAT_RULES, *HOMEMADE] if op.kind in WEIGHTED else []
    for rule in filter(None, RULES.get(row_for(op), ())):
        rules.append(plain_rule(op, rule))
    return list(dict.fromkeys(rules))


def plain_rule(op: Operator, rule: str) -> str:
    """A layer that is all vectors, or all tail, follows just one half of "double-up/8"."""
    tail = in_tail(op, rule)
    if op.kind not in WEIGHTED or tail.any() != tail.all():
        return rule
    return "double" if tail.any() else split(rule, 0)[0]


def with_faults(op: Operator, inputs: Sequence[Array], runtime: str, faults: Faults) -> Array:
    """The operator's output. A fault that cannot touch this operator changes nothing."""
    chosen = (rule for rule in rules_for(op) if f"rounding:{rule}" in faults)
    rule = next(chosen, rule_for(op, runtime))
    inputs = [_reordered(x, faults) for x in inputs]
    op, inputs[0] = _padded(op, inputs[0], faults)
    if "no-activation" in faults:
        op = replace(op, activation="NONE")

    source = op.inputs[0]
    if op.kind in RESCALING:
        y = _codes(op, _steps(op, inputs, runtime, rule, faults), runtime, faults)
    elif op.kind == "DEQUANTIZE" and _zero_point(source, faults) != source.zero_point:
        y = (inputs[0].astype(np.float32) - _zero_point(source, faults)) * source.scale
    else:
        y = run_operator(op, *inputs, runtime=runtime, rule=rule)
    return y.transpose(0, 3, 1, 2).reshape(y.shape) if "nchw" in faults and y.ndim == 4 else y


def _reordered(x: Array, faults: Faults) -> Array:
    if x.ndim == 4 and "nchw-input" in faults:
        return x.transpose(0, 3, 1, 2).reshape(x.shape)
    return x


def _padded(op: Operator, x: Array, faults: Faults) -> tuple[Operator, Array]:
    """The same operator with its padding written into the input, where it can be made wrong."""
    if op.kind == "PAD" and "zero-padding" in faults:
        return replace(op, output=replace(op.output, zero_point=0)), x
    wrong = {"zero-padding"}
    if op.kind in WEIGHTED:
        wrong |= {"padding-side", "input-zero-point-sign, padding too"}
    if wrong.isdisjoint(faults) or (geometry := geometry_of(op)) is None:
        return op, x
    amounts = [pair[::-1] if "padding-side" in faults else pair for pair in padding_of(geometry)]
    fill = 0 if "zero-padding" in faults else op.inputs[0].zero_point
    x = np.pad(x, [(0, 0), *amounts, (0, 0)], constant_values=fill)
    larger = replace(op.inputs[0], shape=(op.inputs[0].shape[0], *x.shape[1:]))
    return replace(op, inputs=(larger,), padding="valid"), x


def _zero_point(tensor: ModelTensor, faults: Faults) -> int:
    """What is subtracted from an input's codes."""
    flipped = any(fault.startswith("input-zero-point-sign") for fault in faults)
    return 0 if "no-input-zero-point" in faults else (-1 if flipped else 1) * int(tensor.zero_point)


def _steps(op: Operator, inputs: Sequence[Array], runtime: str, rule: str, faults: Faults) -> Array:
    """The output before its zero point and its clamp."""
    if op.kind in WEIGHTED:
        return _scaled(op, _accumulators(op, inputs[0], faults), runtime, rule, faults)
    (name, _), y = split(rule, 0), op.output
    sources = [t.quantization._replace(zero_point=_zero_point(t, faults)) for t in op.inputs]
    x, *other = (a.reshape(-1, *t.shape) for a, t in zip(inputs, op.inputs, strict=True))
    if op.kind == "ADD":
        a, b = (
            t.reshape(len(t), *[1] * (len(y.shape) + 1 - t.ndim), *t.shape[1:]) for t in (x, *other)
        )
        steps = add_steps(a, b, add_parameters(sources[0], sources[1], y.quantization, name), name)
    elif op.kind == "MEAN":
        count = math.prod(x.shape[axis + 1] for axis in op.axes)
        total = x.sum(tuple(axis + 1 for axis in op.axes), np.int64).reshape(-1, *y.shape)
        parameters = mean_parameters(sources[0], y.quantization, count, name)
        steps = mean_code(total, parameters, name, in_tail(op, rule)) - y.zero_point
    elif x.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            divided = round_ties_away(x / y.scale if name == "divide" else x / np.float64(y.scale))
            steps = np.where(
                in_tail(op, rule) | (name == "divide"), divided, np.rint(x * (1 / y.scale))
            )
        steps = np.nan_to_num(steps).clip(-(2**31), 2**31)
    else:
        steps = _scaled(op, widen(x) - sources[0].zero_point, runtime, rule, ())
    return steps.reshape(batched_shape(y, len(steps)))


def _accumulators(op: Operator, x: Array, faults: Faults) -> Array:
    assert op.weights is not None
    if "no-bias" in faults:
        op = replace(op, bias=None)

    def sums(x_zero_point: int, weight_zero_point: object) -> Array:
        source = replace(op.inputs[0], zero_point=x_zero_point)
        weights = op.weights and replace(op.weights, zero_point=weight_zero_point)
        return widen(accumulate(replace(op, inputs=(source,), weights=weights), x))

    # A negated zero point may be no code at all. But the sums are linear in each zero point, so
    # those for -z lie as far beyond those for 0 as those for z lie before them.
    zx, zw = op.inputs[0].zero_point, op.weights.zero_point
    if "weight-zero-point-sign" in faults:
        return 2 * sums(zx, 0) - sums(zx, zw)
    used = _zero_point(op.inputs[0], faults)
    return sums(used, zw) if used in (0, zx) else 2 * sums(0, zw) - sums(zx, zw)


def _scaled(op: Operator, x: Array, runtime: str, rule: str, faults: Faults) -> Array:
    name, _ = split(rule, 0)
    stage = stage_for(op, runtime, NEAREST_RULE.get(name, name))
    multiplier, shift, real = stage.multiplier, stage.shift, stage.scale
    if op.weights is not None:
        sx, sw, sy = op.inputs[0].scale, op.weights.scale, op.output.scale
        narrowed = {
            "float32-multiplier": lambda: sx * sw / sy,
            "float32-multiplier, the product": lambda: np.float64(sx * sw) / sy,
            "float32-multiplier, the result": lambda: np.float32(np.float64(sx) * sw / sy),
            "one-multiplier": lambda: np.ravel(stage.scale)[0],
        }
        for fault in narrowed.keys() & set(faults):
            real = narrowed[fault]()
            multiplier, shift = quantize_multiplier(real)
    multiplier, shift = widen(multiplier), widen(shift)
    if name in HOMEMADE:
        return HOMEMADE[name](x, multiplier, shift, real)
    if name in FLOAT_RULES:
        return FLOAT_RULES[name][0](x.astype(name) * np.asarray(real, name))
    tail = np.resize(in_tail(op, rule), x.shape)
    return rescale_steps(x, multiplier, shift, name, tail)


def _codes(op: Operator, steps: Array, runtime: str, faults: Faults) -> Array:
    y, zero_point = op.output, op.output.zero_point
    if any(fault.startswith("output-zero-point-sign") for fault in faults):
        zero_point = -zero_point
    if "output-zero-point-sign, bounds too" in faults:
        op = replace(op, output=replace(y, zero_point=zero_point))
    if "bounds" in faults:
        runtime = "reference" if runtime == "xnnpack" else "xnnpack"
    low, high = np.array(bounds_for(op, runtime), float)
    if "wrap" in faults or "wrap, no clamp" in faults:
        limits = ACTIVATIONS[op.activation if "wrap" in faults else "NONE"]
        low, high = np.where(np.isinf(limits), limits, (low, high))
    codes: Array = widen(np.clip(steps + zero_point, low, high)).astype(y.dtype)
    return codes
