"""Lesson 9's figures and its interactive. Each names the devices whose timings it shows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from acl_mini.course.drawing import Plot, stack
from acl_mini.course.lessons.fast.recorded import Recording
from acl_mini.course.plots import Palette, show_figure
from acl_mini.course.widgets import Choice, Slider, show_interactive

GIGA = 1e9


def _panels(
    figure: Figure, devices: Sequence[Recording], shared: bool = True
) -> Iterator[tuple[Axes, Recording]]:
    for axes, device in zip(figure.subplots(len(devices), sharex=shared), devices, strict=True):
        axes.set_title(f"{device.kind}: {device.name}")
        yield axes, device


def _bars(axes: Axes, speeds: Mapping[str, float], palette: Palette) -> None:
    """A bar for each speed. The float32 one is hatched."""
    hatched: dict[str, Any] = {"fill": False, "ec": palette.compared, "hatch": "////"}
    for name, speed in speeds.items():
        style = hatched if "float" in name else {}
        bar = axes.barh(name, speed / GIGA, 0.65, color=palette.integer, **style)
        axes.bar_label(bar, [f"{speed / GIGA:,.0f}"], padding=4, size=10)
    axes.set(xlim=(0, 1.2 * max(speeds.values()) / GIGA), xticks=[])
    axes.invert_yaxis()
    axes.tick_params(length=0, labelcolor=palette.exact)
    axes.spines["bottom"].set_visible(False)


def against_float(*devices: Recording) -> None:
    """The plain int8 product beside a library's float32 one."""

    def draw(figure: Figure, palette: Palette) -> None:
        for axes, device in _panels(figure, devices, shared=False):
            speeds = {"plain int8": device.steps["plain"], "library float32": device.float32}
            _bars(axes, speeds, palette)
        axes.set_xlabel("GOPS (each device on its own scale)")

    alt = (
        "Two pairs of bars. On the CPU and on the GPU, a library's float32 product is many "
        "times faster than our plain int8 kernel."
    )
    show_figure("Plain int8 loses to float32 on both devices", alt, draw, height=2.9)


def costs(*devices: Recording) -> None:
    """The four costs of dequantizing, against the size of the tensor."""

    def draw(figure: Figure, palette: Palette) -> None:
        for axes, device in _panels(figure, devices):
            sizes, launch = device.sizes, 1e3 * min(device.run)
            for name, ms in (("build, once", 1e3 * device.build), ("launch alone", launch)):
                axes.axhline(ms, color=palette.muted, linestyle="--", linewidth=1)
                axes.text(sizes[0], ms / 1.4, name, color=palette.muted, va="top", size=10)
            for name, seconds, marker, color in (
                ("transfer", device.transfer, "s-", palette.compared),
                ("launch +\ncompute", device.run, "o-", palette.integer),
            ):
                axes.loglog(sizes, np.multiply(seconds, 1e3), marker, color=color, markersize=4)
                low = name != "transfer"
                at = sizes[-1] * 1.5, 1e3 * seconds[-1] * (0.35 if low else 1.3)
                axes.text(*at, name, color=color, va="center", size=10)
            axes.set(ylabel="milliseconds", xlim=(40, 1e10), ylim=(2e-3, 600))
            axes.yaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
        axes.set(xlabel="codes dequantized", xticks=[1e2, 1e4, 1e6, 1e8])

    alt = (
        "Time against size, on logarithmic axes. Small tensors all take one launch's time. For "
        "large ones, transfer takes longer than computing, on the GPU hundreds of times longer."
    )
    show_figure("Dequantizing costs less than copying its data", alt, draw, height=5.2)


def rooflines(*devices: Recording) -> None:
    """Each device's two ceilings, with dequantization and the plain product beneath them."""

    def draw(figure: Figure, palette: Palette) -> None:
        for axes, device in _panels(figure, devices):
            bandwidth, peak = device.copy_bandwidth / GIGA, max(device.steps.values()) / GIGA
            intensities = np.array([0.1, peak / bandwidth, 1e4])
            roof = np.minimum(bandwidth * intensities, peak)
            axes.loglog(intensities, roof, "--", color=palette.exact, linewidth=1.2)
            axes.text(0.12, 9 * bandwidth, f"memory:\n{bandwidth:,.0f} GB/s", size=10)
            axes.text(9e3, 1.3 * peak, f"arithmetic: {peak:,.0f} GOPS", ha="right", size=10)

            dequantize = 2 * device.sizes[-1] / device.run[-1] / GIGA
            axes.plot(0.4, dequantize, "o", color=palette.integer, markersize=7)
            axes.text(0.55, dequantize, "dequantize", color=palette.integer, va="top", size=10)
            x, plain = device.size / 3, device.steps["plain"] / GIGA
            arrow = {"arrowstyle": "->", "color": palette.error}
            axes.annotate("", (x, peak), (x, plain), arrowprops=arrow)
            axes.plot(x, plain, "x", color=palette.error, markersize=7, markeredgewidth=2)
            label = f"plain GEMM:\n{peak / plain:.0f} × to gain"
            axes.text(x / 1.3, plain, label, color=palette.error, ha="right", size=10)
            axes.set(ylabel="GOPS", xlim=(0.1, 1e4), ylim=(bandwidth / 10, 5 * peak))
            axes.minorticks_off()
        axes.set_xlabel("intensity: operations for each byte moved")
        axes.xaxis.set_major_formatter("{x:,g}")

    alt = (
        "Two rooflines, each a slope that turns flat. Dequantization touches the slope. The "
        "plain product lies under the flat part, more than a hundred times below it."
    )
    show_figure("Dequantize is at its roof; plain GEMM is not", alt, draw, height=5.2)


def ladder(*devices: Recording) -> None:
    """The product's speed after each idea."""

    def draw(figure: Figure, palette: Palette) -> None:
        for axes, device in _panels(figure, devices, shared=False):
            _bars(axes, device.steps | {"library float32": device.float32}, palette)
        axes.set_xlabel("GOPS (each device on its own scale)")

    alt = (
        "Bars of speed after each idea. Tiling and packing leave int8 behind float32. It pulls "
        "ahead only with dot-product instructions: AVX2 and VNNI, or tensor cores."
    )
    show_figure("int8 wins only with dot-product instructions", alt, draw, height=4.8)


def _tile(rows: int, columns: int) -> str:
    """A tile's sums, with the values that they load along two sides."""
    canvas = Plot("columns", [-16, 29], "rows of the tile", [16.5, -2.5], height=152, axes=False)
    down, across = np.indices((rows, columns)).reshape(2, -1)
    canvas.dots(across, down, "compared")
    canvas.dots([-1.5] * rows, range(rows))
    canvas.dots(range(columns), [-1.5] * columns)
    canvas.text(-2.5, 0.5, "loaded from A", "integer", "end")
    canvas.text(columns, -1, "loaded from B", "integer")
    canvas.text(columns, rows + 0.2, "multiplies", "compared")
    return str(canvas)


def tiles(*devices: Recording) -> None:
    """Choose a tile; see what one step of its inner loop loads, and how fast it ran."""
    by_name = {f"{device.kind}: {device.name}": device for device in devices}
    shapes = [tuple(map(int, name.split("x"))) for name in devices[0].tiles]
    heights, widths = (sorted(set(sides)) for sides in zip(*shapes, strict=True))

    def frame(name: str, rows: int, columns: int) -> tuple[str, str]:
        speeds = {tile: speed / GIGA for tile, speed in by_name[name].tiles.items()}
        step = 10 ** int(np.log10(max(speeds.values())))
        ticks = range(0, int(max(speeds.values())) + step, step)
        plot = Plot("loads for each multiply", [0, 0.5, 1, 1.5, 2], "recorded GOPS", ticks)
        plot.dots([1 / r + 1 / c for r, c in shapes], list(speeds.values()), "muted")
        loads, speed = 1 / rows + 1 / columns, speeds[f"{rows}x{columns}"]
        plot.dots(loads, speed, "compared")
        plot.text(min(loads + 0.05, 1.75), speed + step / 10, f"{rows} × {columns}", "compared")
        return stack(_tile(rows, columns), str(plot)), (
            f"Loads: {rows} + {columns} = {rows + columns}. Multiplies: {rows} × {columns} = "
            f"{rows * columns}.\n{loads:.2f} loads for each multiply: {speed:,.0f} GOPS, or "
            f"{speed / speeds['1x1']:.1f} × the speed of a 1 × 1 tile."
        )

    show_interactive(
        "Shape the tile",
        frame,
        name=Choice("Device", list(by_name)),
        rows=Slider("Rows", heights, 4),
        columns=Slider("Columns", widths, 4),
    )
