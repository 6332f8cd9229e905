"""Lesson 3's figures and its interactive."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

import acl_mini as am
from acl_mini.course.drawing import bits, stack
from acl_mini.course.plots import Palette, show_figure
from acl_mini.course.widgets import Choice, Slider, show_interactive

Array = NDArray[Any]
Rule = Callable[[Array, int], Array]


def precision(scale: float, shift: int) -> None:
    """The relative error of `scale` as an integer of each width, with and without its shift."""
    widths = np.arange(4, 32)

    def draw(figure: Figure, palette: Palette) -> None:
        axes = figure.subplots()
        for extra, marker, color, label, place in (
            (0, "s-", palette.compared, "multiplier alone", (17, 8e-3)),
            (shift, "o-", palette.integer, "multiplier and shift", (4.5, 1e-7)),
        ):
            exact = scale * 2.0 ** (widths + extra)
            error = np.abs(np.round(exact) - exact) / exact
            axes.semilogy(widths, error, marker, color=color, markersize=4, linewidth=1.2)
            axes.annotate(label, place, color=color)
        axes.set(xlabel="fraction bits in the multiplier", xticks=[4, 7, 15, 23, 31])
        axes.set(ylabel=f"relative error in {scale}")
        axes.grid()

    alt = (
        "Two falling curves of relative error against multiplier width, on a log axis. The curve "
        f"with a shift is the same as the one without, but {shift} bits further left."
    )
    show_figure(f"The shift is worth {shift} more bits of multiplier", alt, draw)


def staircases(rules: Mapping[str, Rule]) -> None:
    """Four ways to divide by 4, around zero."""
    x = np.arange(-8, 9)
    ties = x % 4 == 2

    def draw(figure: Figure, palette: Palette) -> None:
        panels = figure.subplots(2, 2, sharex=True, sharey=True)
        for axes, (name, rule) in zip(panels.flat, rules.items(), strict=True):
            y = rule(x, 2)
            axes.plot(x, x / 4, "--", color=palette.exact, linewidth=1)
            axes.plot(x, y, "o-", color=palette.integer, drawstyle="steps-mid", ms=3.5, lw=1.2)
            axes.plot(x[ties], y[ties], "o", color=palette.exact, markersize=10, fillstyle="none")
            axes.set(title=name, xticks=[-6, -2, 2, 6], yticks=range(-2, 3))
            axes.grid()
        figure.supxlabel("x (ties are ringed; the dashes are exactly x / 4)", size=11)
        figure.supylabel("x / 4 as an integer", size=11)

    alt = (
        "Four staircases beside the line x/4. Floor stays below it, and truncation has a wide step "
        "at zero. The other two straddle the line, and differ only at the ties −6 and −2."
    )
    show_figure("Only two of the four rules round to nearest", alt, draw, height=4.6)


def drift(values: Array, rules: Mapping[str, Rule], shift: int) -> None:
    """The running total of each rule's rounding errors."""

    def draw(figure: Figure, palette: Palette) -> None:
        axes = figure.subplots()
        colors = (palette.error, palette.muted, palette.compared, palette.integer)
        styles = zip(rules.items(), colors, "xdso", (0, 0, 7, -7), strict=True)
        for (name, rule), color, marker, lift in styles:
            total = np.cumsum(rule(values, shift) - values / 2**shift)
            axes.plot(total, color=color, marker=marker, markevery=100, linewidth=1.4)
            end = (len(total), total[-1])
            axes.annotate(
                name, end, (5, lift), textcoords="offset points", color=color, va="center"
            )
        axes.set(xlabel="accumulators rounded so far", ylabel="sum of errors (output steps)")

    alt = (
        "Running sums of rounding error. Floor's falls in a straight line, by half a step a value. "
        "Truncation's falls more slowly. Both round-to-nearest rules stay close to zero."
    )
    show_figure("Flooring's errors add up; rounding's cancel", alt, draw)


def product_bits(product: int, shift: int) -> None:
    """A 64-bit product, with the bits that each step keeps."""
    kept = 31 + shift

    def draw(figure: Figure, palette: Palette) -> None:
        axes = figure.subplots()
        for bit in range(64):
            x, y = 31 - bit % 32, 3.4 * (bit // 32)
            color = palette.integer if bit >= kept else palette.compared
            shaded = 31 <= bit < 63
            fill = {"color": color, "alpha": 0.35} if shaded else {"color": palette.faint}
            axes.add_patch(Rectangle((x + 0.05, y), 0.9, 1, linewidth=0, **fill))
            axes.text(x + 0.5, y + 0.47, str(product >> bit & 1), ha="center", va="center")
            if bit in (63, kept, 32, 31, 0):
                axes.text(x + 0.5, y + 1.15, str(bit), ha="center", size=9, color=palette.muted)
        result = f"bits 62 to {kept}: the whole part, {product >> kept}"
        axes.text(1, 2.7, result, color=palette.integer)
        axes.text(32, 2.0, f"bits {kept - 1} to 31: dropped by the shift", ha="right").set_color(
            palette.compared
        )
        axes.text(32, -0.7, "bits 30 to 0: dropped by the multiply", ha="right")
        axes.set(xlim=(-0.2, 32), ylim=(-1, 5.2))
        axes.axis("off")

    alt = (
        "The 64 bits of a product in two rows. The multiply keeps bits 62 to 31, the shift drops "
        f"the lowest {shift} of those, and what remains is the result's whole part."
    )
    show_figure("The answer is already in the product's high bits", alt, draw, height=2.6)


def steps() -> None:
    """Pick an accumulator and a scale, and step through the arithmetic in binary."""

    def frame(acc: int, scale: float, step: int) -> tuple[str, str]:
        multiplier, shift = map(int, am.quantize_multiplier(scale))
        product = acc * multiplier
        high = int(am.rounding_doubling_high_mul(acc, multiplier))
        result = int(am.rounding_divide_by_pot(high, shift))
        exact = float(acc * Fraction(str(scale)))
        rows = [
            bits(f"1. Multiply: {product:,}", product, 64, range(31, 63)),
            bits(f"2. Nudge: {product + 2**30:,}", product + 2**30, 64, range(31, 63)),
            bits(f"3. Keep bits 62 to 31: {high:,}", high, 32, range(shift, 32)),
            bits(f"4. Rounding shift by {shift}: {result:,}", result, 32),
        ]
        readouts = [
            f"{scale} is multiplier {multiplier:,} and shift {shift}. "
            "The underlined bits are the ones we shall keep.",
            "Adding 2³⁰ changes the underlined bits only if bit 30, just after them, was a 1.",
            f"The product was {product / 2**31:.3f} × 2³¹, which rounds to {high}, ties up.",
            f"{high} / {2**shift} = {high / 2**shift:g}, which rounds to {result}, ties away "
            f"from zero. Exactly, {acc} × {scale} = {exact:g}.",
        ]
        return stack(*rows[:step]), readouts[step - 1]

    show_interactive(
        "Step through one multiplication",
        frame,
        acc=Slider("Accumulator", [-5000, -1000, -6, -3, -1, 1, 3, 6, 1000, 5000], start=5000),
        scale=Choice("Scale", [0.0123, 0.25, 0.5, 0.7]),
        step=Slider("Step", [1, 2, 3, 4], start=4),
    )
