"""Laying out a channelwise kernel's work so that each GPU work item keeps its channels."""

import math
from pathlib import Path

from ...core.launch import Launch, ceil_div

SOURCE = Path(__file__).with_suffix(".cl")
ROWS, AHEAD = 16, 4
# Neighbouring work items read neighbouring vectors for at least this many values.
LEAST_STRIDE = 512


def in_fours(plain: Launch, size: int) -> Launch:
    """The launch that replaces `plain`, whose arguments end with `channels, inner`."""
    channels, inner = plain.arguments[-2:]
    if channels > 1 and inner % (4 * ROWS) == 0 and inner >= ROWS * LEAST_STRIDE:
        stride = inner // ROWS  # All of a work item's rows lie in one run of one channel.
    else:
        period = math.lcm(channels * inner if channels > 1 else 1, 4)
        stride = ceil_div(LEAST_STRIDE, period) * period
    work_items = ceil_div(size, ROWS * stride) * stride // 4
    program = plain.program.extended(SOURCE, ROWS=ROWS, AHEAD=AHEAD)
    return Launch(program, "in_fours", (*plain.arguments, int(size), stride), (work_items,))
