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
README_CAPTIONS = {
    "Bytes go in": "A uint8 photograph meets\na 3 × 3 filter of int8 weights.",
    "Bytes come out": "Each int32 sum is scaled\ndown to int8, with no float.",
    "Runtimes disagree": "Two rules in wide use differ\non {differing} of {size} bytes.",
    "You will know why": "This is the circled byte,\nrounded twice and once.",
}


class Layer:
    """A photograph through one filter, and the bytes on which the two rules differ."""

    def __init__(self) -> None:
        photo = data.photo("camera")[40:360, 100:420]
        weights = am.quantize(RELIEF_FILTER, SCALES["weight"])
        acc = am.conv2d(photo[None, :, :, None], weights[None, :, :, None])[0, :, :, 0]
        stage = am.OutputStage.from_scales(*SCALES.values())
        twice = am.quantize_down(acc, stage)
        in_float = am.OutputStage.from_scales(*SCALES.values(), rounding="float32")
        once = am.quantize_down(acc, in_float)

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


def draw_for_readme(path: Path) -> None:
    from matplotlib.figure import Figure

    from acl_mini.course.plots import LIGHT

    layer = Layer()
    values = layer.values
    figure = Figure(figsize=(10.4, 3.5))
    figure.subplots_adjust(0.02, 0.28, 0.98, 0.95, wspace=0.06)
    before, after, marked, numbers = panels = figure.subplots(1, 4)
    for panel, (title, text) in zip(panels, README_CAPTIONS.items(), strict=True):
        panel.set_box_aspect(1)
        panel.set_axis_off()
        below = {"transform": panel.transAxes, "va": "top"}
        panel.text(0, -0.05, title, color=LIGHT.exact, size=12, weight="bold", **below)
        panel.text(0, -0.16, text.format(**values), color=LIGHT.muted, size=10.5, **below)

    for panel, name, alpha in [(before, "input", 1), (after, "output", 1), (marked, "output", 0.2)]:
        panel.imshow(layer.pictures[name], cmap="gray", vmin=0, vmax=255, alpha=alpha)
    marked.autoscale(False)
    marked.plot(*layer.differing.T[::-1], "x", color=LIGHT.error, ms=3)
    marked.plot(values["x"], values["y"], "o", color=LIGHT.exact, ms=14, mfc="none")

    rows = {"sum": "acc", "multiplier": "multiplier", "shift": "shift", "unrounded": "real"}
    rows |= {"TFLite Micro": "twice", "XNNPACK": "once"}
    colours = {"twice": LIGHT.integer, "once": LIGHT.error}
    for y, (label, key) in zip(np.linspace(0.88, 0.08, len(rows)), rows.items(), strict=True):
        font = {"color": colours.get(key, LIGHT.exact), "size": 11}
        font["weight"] = "bold" if key in colours else "normal"
        numbers.text(0, y, label, **font)
        numbers.text(1, y, values[key], ha="right", family="monospace", **font)
    figure.savefig(path, dpi=140)


if __name__ == "__main__":
    draw_for_readme(Path(__file__).parents[1] / "assets/readme.png")
