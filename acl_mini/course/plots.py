"""The lessons' plot style. For the site, every figure is drawn in light and in dark."""

import base64
import io
import os
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure
from PIL import Image

from acl_mini.course.output import publish

# At this width, 11-point text is still 10 pixels high on a phone.
WIDTH_INCHES = 5.4
WIDTH_PIXELS = 600
FOR_SITE = "ACL_MINI_SITE_FIGURES"  # the environment variable that `refresh` sets


@dataclass(frozen=True)
class Palette:
    """Colours by meaning, from the colour-blind-safe Okabe-Ito set. Add a second cue too."""

    exact: str  # real values (thin dashes), and text
    integer: str  # the integer result (solid, circles)
    compared: str  # a result to compare with it (squares)
    error: str  # errors and mismatches (crosses)
    muted: str  # axes, guides and context
    faint: str  # fills behind text
    background: str

    @property
    def signed(self) -> Colormap:
        """A blue-orange map for signed values; centre it on zero."""
        return LinearSegmentedColormap.from_list("signed", [self.integer, self.faint, self.error])


LIGHT = Palette("#1f2328", "#0072B2", "#009E73", "#D55E00", "#6b7280", "#eceef1", "#ffffff")
DARK = Palette("#e2e4e9", "#56B4E9", "#009E73", "#E69F00", "#9ba1ad", "#333844", "#1e2129")

Draw = Callable[[Figure, Palette], None]


def show_figure(
    title: str, alt: str, draw: Draw, *, height: float = 3.2, photo: bool = False
) -> None:
    """Display a figure.

    The notebook shows a PNG, which every viewer accepts and nbval leaves alone. Under `refresh`,
    the site's light and dark pictures go in the metadata. nbval does compare the title, the alt
    text, each panel's title and legend, and every label from ``ax.text`` or ``ax.annotate``.

    Parameters
    ----------
    title : str
        The figure's one claim.
    alt : str
        The finding, for a reader who cannot see it.
    draw : callable
        ``draw(figure, palette)`` fills an empty figure. It is called once for each palette.
    height : float
        In inches. The width is fixed.
    photo : bool
        Gives the site PNG in place of SVG. Use it for photographs and for thousands of marks.
    """
    labels, pictures = _render(title, draw, height, photo)
    publish(
        "figure",
        f"{title}. {alt}\n{labels}".strip(),
        {"image/png": pictures.pop("notebook")},
        title=title,
        alt=alt,
        width=WIDTH_PIXELS,
        height=round(WIDTH_PIXELS * height / WIDTH_INCHES),
        format="png" if photo else "svg",
        **pictures,
    )


def _render(title: str, draw: Draw, height: float, photo: bool) -> tuple[str, dict[str, str]]:
    """Return the figure's labels and its pictures. The site's would triple a reader's wait."""
    for_site = FOR_SITE in os.environ
    pictures = {}
    for palette in (DARK, LIGHT) if for_site else (LIGHT,):
        with matplotlib.style.context(["default", _style(palette)]):
            figure = Figure(figsize=(WIDTH_INCHES, height), layout="constrained")
            figure.suptitle(textwrap.fill(title, 50), x=0.01, ha="left")
            draw(figure, palette)
            if palette is DARK:
                pictures["dark"] = _png(figure, photo) if photo else _svg(figure)
                continue
            if for_site and not photo:
                pictures["light"] = _svg(figure)
            pictures["notebook"] = _png(figure, photo)
    return " | ".join(text for axes in figure.axes for text in _labels(axes) if text), pictures


def _labels(axes: Axes) -> list[str]:
    """The words that we chose. Matplotlib chooses the ticks, and its versions may disagree."""
    legend = axes.get_legend()
    texts = [*axes.texts, *(legend.get_texts() if legend else [])]
    return [axes.get_title("left"), *(text.get_text() for text in texts)]


def _style(palette: Palette) -> dict[str, Any]:
    return {
        "font.size": 11,
        "font.sans-serif": ["DejaVu Sans", "Verdana"],
        "font.monospace": ["DejaVu Sans Mono", "Menlo"],
        "text.color": palette.exact,
        "figure.facecolor": palette.background,
        "figure.titlesize": 12,
        "figure.titleweight": "bold",
        "axes.facecolor": "none",
        "axes.edgecolor": palette.muted,
        "axes.labelcolor": palette.exact,
        "axes.titlesize": 11,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": palette.faint,
        "xtick.color": palette.muted,
        "ytick.color": palette.muted,
        "xtick.labelsize": 10,
        "ytick.labelsize": 10,
        "legend.frameon": False,
        "legend.fontsize": 10,
        "lines.linewidth": 1.8,
        "lines.markersize": 5,
        "image.cmap": "cividis",
        "image.interpolation": "none",  # square pixels, and SVG embeds the array unscaled
        "svg.fonttype": "none",  # text stays text, which is far smaller than outlines
        "svg.hashsalt": "acl_mini",  # the same ids on every run
    }


def _svg(figure: Figure) -> str:
    stream = io.StringIO()
    unstamped = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(stream, format="svg", transparent=True, metadata=unstamped)
    svg = stream.getvalue()
    svg = re.sub(r"\s*\n\s*", " ", svg[svg.index("<svg") :])
    # A hundredth of a point is precise enough for a path.
    return re.sub(r' d="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+", r"\1", path[0]), svg)


def _png(figure: Figure, photo: bool) -> str:
    drawn, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, format="png", dpi=140 if photo else 170)
    image = Image.open(drawn).convert("RGB")
    if not photo:
        image = image.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    image.save(packed, format="png")
    return base64.b64encode(packed.getvalue()).decode()
