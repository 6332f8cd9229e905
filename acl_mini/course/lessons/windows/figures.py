"""Lesson 5's figures and its interactive."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

import acl_mini as am
from acl_mini.course.drawing import cells, stack
from acl_mini.course.plots import Palette, show_figure
from acl_mini.course.widgets import Choice, Slider, show_interactive

Array = NDArray[Any]
Stores = Sequence[tuple[int, int]]  # where each store begins, and how many values it writes
Tails = Mapping[str, Callable[[int, int, int], Stores]]  # each takes start, end and step


def phases() -> None:
    """What each phase of a kernel's life knows, and what it does with that."""
    facts = [
        "shapes, types, parameters",
        "where the tensors are",
        "the values in them",
        "which part to compute",
    ]
    jobs = {
        "validate": (1, "says yes\nor no"),
        "configure": (2, "allocates,\ncompiles;\nonce"),
        "run": (4, "computes;\nmany\ntimes"),
    }

    def draw(figure: Figure, palette: Palette) -> None:
        axes = figure.subplots()
        for row, fact in enumerate(facts):
            axes.text(-0.1, row + 0.5, fact, ha="right", va="center")
        for column, (name, (known, job)) in enumerate(jobs.items()):
            axes.text(column + 0.5, -0.25, name, ha="center", weight="bold", size=10)
            axes.text(column + 0.5, 4.2, job, ha="center", va="top", size=10)
            for row in range(len(facts)):
                color, label = (palette.integer, "known") if row < known else (None, "")
                _box(axes, palette, column, row, label, color)
        axes.set(xlim=(-2.4, 3), ylim=(5.7, -0.7))
        axes.axis("off")

    alt = (
        "A table of three phases. validate knows only shapes, types and parameters. configure also "
        "knows where the tensors are. Only run sees their values, and which part to compute."
    )
    show_figure("Only the last phase needs the data", alt, draw, height=3)


def progress(snapshots: Sequence[Array]) -> None:
    """An output after each of several runs. NaN, which marks what is unwritten, is hatched."""

    def draw(figure: Figure, palette: Palette) -> None:
        panels = figure.subplots(1, len(snapshots))
        for runs, (axes, image) in enumerate(zip(panels, snapshots, strict=True), 1):
            hatch: Any = {"fc": palette.faint, "ec": palette.muted, "hatch": "///", "lw": 0}
            axes.add_patch(Rectangle((0, 0), 1, 1, transform=axes.transAxes, zorder=-1, **hatch))
            axes.imshow(image[::2, ::2], cmap="gray", vmin=0, vmax=1)
            axes.set_title(f"after run {runs}")
            axes.axis("off")

    alt = (
        "Three stages of one photograph. First only the bottom third is there, then the top "
        "third too, and at last the middle, with no seam between them."
    )
    show_figure("Each run fills its window and nothing else", alt, draw, height=2.35, photo=True)


def strided(shape: tuple[int, int], window: am.Window) -> None:
    """A window as a box in its tensor, and as spans in memory."""
    inside = np.zeros(shape, bool)
    inside[window.slices] = True
    ends = {end for start, stop in window.spans(shape) for end in (start, stop - 1)}

    def draw(figure: Figure, palette: Palette) -> None:
        grid, flat = figure.subplots(2, height_ratios=[shape[0], 1])
        for i, (row, column) in enumerate(np.ndindex(shape)):
            color = palette.integer if inside[row, column] else None
            _box(grid, palette, column, row, str(i), color)
            _box(flat, palette, i, 0, "", color)
        grid.set(title="the tensor, with each value's position", xlim=(0, shape[1]))
        grid.set_ylim(shape[0], 0)
        grid.axis("off")
        flat.set(
            title="the same values in memory", xlim=(0, inside.size), yticks=[], frame_on=False
        )
        labelled = sorted({0, inside.size - 1, *ends})
        flat.set_xticks(np.add(labelled, 0.5), map(str, labelled))

    alt = (
        "A grid with a shaded box of two rows. In flat memory below it, the same cells form two "
        "separate spans, with unshaded values between them."
    )
    show_figure("A window is one box, but several spans in memory", alt, draw, height=3.2)


def tails(strategies: Tails, width: int, step: int) -> None:
    """Each way to finish a row: its stores, above the number of times each value is written."""
    padded = -(-width // step) * step

    def draw(figure: Figure, palette: Palette) -> None:
        panels = figure.subplots(len(strategies))
        for axes, (name, strategy) in zip(panels, strategies.items(), strict=True):
            stores = strategy(0, width, step)
            for k, (first, length) in enumerate(stores):
                y = -0.25 - 0.3 * (k % 2)
                axes.plot(
                    [first + 0.15, first + length - 0.15], [y, y], color=palette.integer, lw=3
                )
            for i, count in enumerate(_write_counts(stores, padded)):
                color = palette.integer if count == 1 and i < width else palette.error
                _box(axes, palette, i, 0, str(count) if count else "", color if count else None)
            axes.axvline(width, color=palette.exact, linestyle="--", linewidth=1)
            axes.set(title=name, xlim=(0, padded), ylim=(1, -0.75))
            axes.axis("off")
        panels[0].text(width + 0.1, -0.45, "row ends", size=10)
        figure.supxlabel("bars: stores. boxes: how often each value is written", size=10)

    alt = (
        "Three rows of ten values. Padding writes two values beyond the row's end. A scalar tail "
        "uses two single stores. An overlapping vector writes two values twice."
    )
    show_figure("Every way to finish a row has a price", alt, draw, height=3.7)


def write_counts(strategies: Tails) -> None:
    """Change a row's width, step, split and tail; see how often each value is written."""
    column = np.arange(-2, 12)

    def frame(width: int, step: int, parts: int, tail: str) -> tuple[str, str]:
        in_row = (column >= 0) & (column < width)
        picture = [cells("column", np.where(in_row, column.astype(str), "·"), "muted")]
        total, strays = np.zeros_like(column), 0
        for (window,) in am.Window((0, width, step)).split(parts):
            stores = [(first - column[0], length) for first, length in strategies[tail](*window)]
            counts = _write_counts(stores, column.size)
            own = (column >= window.start) & (column < window.end)
            tones = np.where(counts == own, np.where(own, "integer", "muted"), "error")
            caption = f"times written by the window from {window.start} to {window.end}"
            picture.append(cells(caption, counts, tones, counts != own))
            total, strays = total + counts, strays + counts[~own].sum()
        return stack(*picture), (
            f"Written twice: {np.sum(total > 1)}. Outside their own window: {strays}. "
            f"Outside the row: {total[~in_row].sum()}."
        )

    show_interactive(
        "Find the settings that write where they should not",
        frame,
        width=Slider("Width", [2, 3, 7, 8, 9, 10], start=10),
        step=Slider("Step", [1, 2, 4], start=4),
        parts=Slider("Windows", [1, 2, 3], start=2),
        tail=Choice("Tail", list(strategies)),
    )


def _write_counts(stores: Stores, size: int) -> Array:
    written = [i for first, length in stores for i in range(first, first + length)]
    return np.bincount(written, minlength=size)


def _box(axes: Axes, palette: Palette, x: int, y: int, label: str, color: str | None) -> None:
    fill: Any = {"color": color, "alpha": 0.4} if color else {"color": palette.faint}
    axes.add_patch(Rectangle((x + 0.04, y + 0.05), 0.92, 0.9, linewidth=0, **fill))
    ink = palette.exact if color else palette.muted
    axes.text(x + 0.5, y + 0.52, label, ha="center", va="center", size=10, color=ink)
