"""The tracker on a CPU: a work group for each point, and eight of its pixels at a time."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...core.launch import Launch, Program

SOURCE = Path(__file__).with_name("tracker_cpu.cl")
PROGRAM = Program(SOURCE, SOURCE.parents[1] / "tracker/iterate.cl")
LANES = 8


def one_by_one(plain: Launch, points: int, features: frozenset[str]) -> Sequence[Launch]:
    """Groups of one, so that the compiler vectorises a point's own loop and not across points."""
    return [replace(plain, group=(1,)).over(0, points)] if "cpu" in features else ()


def old_values_by_strips(
    plain: Launch, points: int, shape: tuple[int, int], size: int, features: frozenset[str]
) -> Sequence[Launch]:
    """The launch that fills a whole window in each work item, if a strip fits it and the image."""
    if "cpu" not in features or min(shape[1], size) < LANES:
        return ()
    return [Launch(PROGRAM, "old_values_by_strips", plain.arguments, (int(points),), (1,))]


def iterate_by_strips(
    plain: Launch, points: int, shape: tuple[int, int], size: int, features: frozenset[str]
) -> Sequence[Launch]:
    """The plain search, built with the tuned `mismatch` if a strip fits the window and image."""
    launch = plain if min(shape[1], size) < LANES else replace(plain, program=PROGRAM)
    return one_by_one(launch, int(points), features)
