"""Windows: boxes of output elements, and the ways to cut them up."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from .checks import integer
from .errors import ValidationError

# A window as NumPy indexes it.
Region: TypeAlias = tuple[slice, ...]


class Range(NamedTuple):
    """One axis of a window: the elements from `start` up to `end`, taken `step` at a time."""

    start: int
    end: int
    step: int = 1


@dataclass(frozen=True, init=False)
class Window:
    """A box of output elements: one `(start, end, step)` for each axis, in NumPy's order.

    It covers every element from `start` up to, but not including, `end`. The step skips
    nothing: it is the size of the blocks in which a kernel works, so a window can be cut only
    between steps. The last block may be short.

    Examples
    --------
    >>> Window((0, 10, 4)).split(2)
    [Window((0, 4, 4)), Window((4, 10, 4))]
    """

    ranges: tuple[Range, ...]

    def __init__(self, *ranges: Sequence[int]) -> None:
        checked = []
        for axis, numbers in enumerate(ranges):
            if not isinstance(numbers, Sequence) or len(numbers) != 3:
                raise ValidationError(
                    f"window axis {axis} is {numbers!r} but must be (start, end, step)."
                )
            start = integer("window start", numbers[0], 0)
            end = integer("window end", numbers[1], start)
            checked.append(Range(start, end, integer("window step", numbers[2], 1)))
        object.__setattr__(self, "ranges", tuple(checked))

    def __repr__(self) -> str:
        return f"Window({', '.join(str(tuple(axis)) for axis in self)})"

    def __iter__(self) -> Iterator[Range]:
        return iter(self.ranges)

    def __len__(self) -> int:
        return len(self.ranges)

    def __getitem__(self, axis: int) -> Range:
        return self.ranges[axis]

    @property
    def shape(self) -> tuple[int, ...]:
        """How many elements it covers along each axis."""
        return tuple(end - start for start, end, _ in self)

    @property
    def size(self) -> int:
        """How many elements it covers."""
        return math.prod(self.shape)

    @property
    def slices(self) -> Region:
        """The index that picks this window out of an array: `output[window.slices]`."""
        return tuple(slice(start, end) for start, end, _ in self)

    def split(self, n: int) -> list["Window"]:
        """Cut into `n` windows that cover this one exactly once; fewer if it has too few steps.

        The cuts go across the outermost axis that has `n` steps, or else the one with most.
        """
        n = integer("n", n, 1)
        if self.size <= 1:
            return [self]
        steps = [len(range(*axis)) for axis in self]
        axis = max(range(len(self)), key=lambda axis: min(steps[axis], n))
        n = min(n, steps[axis])
        start, end, step = self[axis]
        cuts = [start + step * (steps[axis] * part // n) for part in range(n)] + [end]
        return [
            Window(*self.ranges[:axis], (low, high, step), *self.ranges[axis + 1 :])
            for low, high in itertools.pairwise(cuts)
        ]

    def tiles(self, size: int) -> Iterator[Region]:
        """Cut into boxes of about `size` elements, keeping inner axes whole where they fit."""
        cuts = []
        for start, end, step in reversed(self.ranges):
            length = max(min(size, end - start + step - 1) // step, 1) * step
            cuts.append([slice(low, min(low + length, end)) for low in range(start, end, length)])
            size //= length
        return itertools.product(*reversed(cuts))

    def spans(self, shape: tuple[int, ...]) -> Iterator[tuple[int, int]]:
        """The unbroken runs of flat indices, as (start, end), that it covers in such a tensor."""
        partial = [axis for axis, length in enumerate(self.shape) if length != shape[axis]]
        if not partial:
            yield 0, self.size
            return
        last = partial[-1]
        strides = [math.prod(shape[axis + 1 :]) for axis in range(last + 1)]
        for outer in itertools.product(*(range(*axis[:2]) for axis in self.ranges[:last])):
            corner = (*outer, self[last].start)
            start = sum(index * stride for index, stride in zip(corner, strides, strict=True))
            yield start, start + self.shape[last] * strides[last]

    def require_within(self, whole: "Window") -> None:
        """Refuse a window that leaves `whole` or does not keep to its steps."""
        remedy = f"the kernel's is {whole}, and kernel.window.split(n) gives valid parts"
        if len(self) != len(whole):
            raise ValidationError(f"window has {len(self)} axes but needs {len(whole)}; {remedy}.")
        for axis, (part, full) in enumerate(zip(self, whole, strict=True)):
            if part.start < full.start or part.end > full.end:
                problem = f"lie within {full.start} to {full.end}"
            elif part.step != full.step or (part.start - full.start) % full.step:
                problem = f"have step {full.step} and start on a multiple of it"
            else:
                continue
            raise ValidationError(
                f"window axis {axis} is {tuple(part)} but must {problem}; {remedy}."
            )
