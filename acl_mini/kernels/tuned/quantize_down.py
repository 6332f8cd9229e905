"""Choosing a tuned form of the output stage. Each covers the usual rules, shifts and types."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.launch import Launch, ceil_div
from ..stage_parameters import OutputStage
from .channelwise import CHUNK
from .channelwise_gpu import in_fours
from .output_stage_gpu import with_quick_rule

SOURCE = Path(__file__).with_name("quantize_down_avx2.cl")


def tuned_quantize_down(
    plain: Launch, stage: OutputStage, size: int, features: frozenset[str]
) -> Sequence[Launch]:
    """The launch that replaces `plain` for all `size` outputs, if this stage and device suit."""
    if "gpu" in features:
        return [in_fours(replace(plain, program=with_quick_rule(plain.program, stage)), size)]
    rounds_twice = stage.rounding in ("double", "double-up")
    shifts_right = np.min(stage.shift) >= 1
    if not ("avx2" in features and rounds_twice and shifts_right and stage.dtype.itemsize == 1):
        return ()
    pack = "__builtin_ia32_packsswb256" if stage.dtype == np.int8 else "__builtin_ia32_packuswb256"
    ties_up = stage.rounding == "double-up"
    program = plain.program.extended(SOURCE, CHUNK=CHUNK, TIES_UP=ties_up, PACK=pack)
    arguments = (*plain.arguments, int(size))
    return [Launch(program, "in_vectors", arguments, (ceil_div(size, CHUNK),), (1,))]
