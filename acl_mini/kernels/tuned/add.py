"""Choosing the form of ADD for operands of one shape, as every residual connection has."""

from collections.abc import Sequence
from pathlib import Path

from ...core.launch import Launch, ceil_div

SOURCE = Path(__file__).with_name("add_same_shape.cl")
CPU_RUN = 2**12


def tuned_add(plain: Launch, features: frozenset[str]) -> Sequence[Launch]:
    """The launch that replaces `plain`, if nothing is broadcast."""
    a, _, b, _, *parameters, out = plain.arguments
    if not features or a.shape != b.shape:
        return ()
    run, group = (CPU_RUN, (1,)) if "cpu" in features else (1, plain.group)
    program, size = plain.program.extended(SOURCE, RUN=run), int(out.size)
    arguments = (a, b, *parameters, out, size)
    return [Launch(program, "add_same_shape", arguments, (ceil_div(size, run),), group)]
