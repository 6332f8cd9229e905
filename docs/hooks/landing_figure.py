"""The opening figure, computed with the package: one int8 layer under two rounding rules.

The landing page holds its layout, with a ``{{ name }}`` for each value that `on_files` works out.
``python docs/hooks/landing_figure.py`` draws the same figure for the README.
"""

import io
import re
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from PIL import Image

import acl_mini as am
from acl_mini.course import data

RELIEF_FILTER = [[-0.9, -0.6, 0], [-0.6, 0, 0.6], [0, 0.6, 0.9]]
SCALES = {"input": 0.0039, "weight": 0.0071, "output": 0.0048}


class Layer:
    """A photograph through one filter, and the bytes on which the two rules differ."""

    def __init__(self) -> None:
        photo = data.photo("camera")[40:360, 100:420]
        patches = np.lib.stride_tricks.sliding_window_view(photo, (3, 3))
        weights = am.quantize(RELIEF_FILTER, SCALES["weight"])
        acc = np.einsum("yxij,ij->yx", patches, weights, dtype=np.int32)
        stage = am.OutputStage.from_scales(*SCALES.values())
        twice = am.quantize_down(acc, stage)
        once = am.quantize_down(
            acc, am.OutputStage.from_scales(*SCALES.values(), rounding="float32")
        )

        shades = (twice.astype(np.int16) + 128).astype(np.uint8)
        self.pictures = {"input": photo[1:-1, 1:-1], "output": shades}
        self.differing = np.argwhere(twice != once)
        y, x = min(self.differing, key=lambda at: np.abs(at - len(acc) // 2).sum())
        self.values = {
            "differing": len(self.differing),
            "size": f"{acc.size:,}",
            "side": len(acc),
            "x": x,
            "y": y,
            "acc": acc[y, x],
            "multiplier": stage.multiplier,
            "shift": stage.shift,
            "real": f"{int(acc[y, x]) * stage.multiplier / 2 ** (31 + stage.shift):.3f}",
            "twice": twice[y, x],
            "once": once[y, x],
        }


def on_files(files: Files, config: MkDocsConfig) -> None:
    layer = Layer()
    values = layer.values | {
        "crosses": "".join(f"M{x - 2} {y - 2}l5 5m0-5l-5 5" for y, x in layer.differing),
        "inputs": urlencode(SCALES | {"acc": layer.values["acc"]}),
    }
    page = files.src_uris["index.md"]
    page.content_string = re.sub(r"{{ (\w+) }}", lambda m: str(values[m[1]]), page.content_string)
    for name, pixels in layer.pictures.items():
        png = io.BytesIO()
        Image.fromarray(pixels).save(png, "PNG")
        files.append(File.generated(config, f"assets/layer-{name}.png", content=png.getvalue()))


def draw_for_readme(folder: Path) -> None:
    from matplotlib.figure import Figure

    from acl_mini.course.plots import DARK, LIGHT

    layer = Layer()
    values = layer.values
    captions = [
        ("Bytes go in", "A uint8 photograph meets\na 3 × 3 filter of int8 weights."),
        ("Bytes come out", "Each int32 sum is scaled\ndown to int8, with no float."),
        ("Runtimes disagree", "Two rounding rules differ\non {differing} of {size} bytes."),
        ("You will know why", "This is the circled byte,\nrounded twice and once."),
    ]
    rows = {"sum": "acc", "multiplier": "multiplier", "shift": "shift", "unrounded": "real"}
    rows |= {"TFLite Micro": "twice", "XNNPACK": "once"}
    for theme, palette in {"light": LIGHT, "dark": DARK}.items():
        figure = Figure(figsize=(10, 3.2))
        figure.subplots_adjust(0, 0.26, 1, 1, wspace=0.06)
        panels = figure.subplots(1, 4)
        for panel, (title, text) in zip(panels, captions, strict=True):
            panel.set_axis_off()
            panel.set_box_aspect(1)
            below = {"transform": panel.transAxes, "va": "top"}
            panel.text(0, -0.05, title, color=palette.exact, size=12, weight="bold", **below)
            panel.text(0, -0.16, text.format(**values), color=palette.muted, size=10.5, **below)
        for panel, name, alpha in zip(
            panels, ["input", "output", "output"], [1, 1, 0.2], strict=False
        ):
            panel.imshow(layer.pictures[name], cmap="gray", vmin=0, vmax=255, alpha=alpha)
        panels[2].plot(
            *layer.differing.T[::-1], "x", color=palette.error, ms=3, scalex=False, scaley=False
        )
        panels[2].plot(values["x"], values["y"], "o", color=palette.exact, ms=14, mfc="none")
        colours = {"twice": palette.integer, "once": palette.error}
        for y, (label, key) in zip(np.linspace(0.88, 0.08, len(rows)), rows.items(), strict=True):
            font = {"color": colours.get(key, palette.exact), "size": 11}
            font["weight"] = "bold" if key in colours else "normal"
            panels[3].text(0, y, label, **font)
            panels[3].text(0.97, y, values[key], ha="right", family="monospace", **font)
        figure.savefig(folder / f"figure-{theme}.png", dpi=140, transparent=True)


if __name__ == "__main__":
    draw_for_readme(Path(__file__).parents[1] / "assets")
