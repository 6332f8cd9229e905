"""Figures, source listings, interactives and sample data."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from acl_mini.course import data
from acl_mini.course.drawing import Plot, bits, cells
from acl_mini.course.plots import DARK, FOR_SITE, LIGHT, show_figure
from acl_mini.course.source import opencl_function, python_code
from acl_mini.course.widgets import Choice, Slider, show_interactive


def test_figure_is_repeatable_has_both_palettes_and_exposes_its_labels(shown, monkeypatch):
    monkeypatch.setenv(FOR_SITE, "1")

    def draw(figure, palette):
        figure.subplots().text(0, 0, "peak 42", color=palette.integer)

    show_figure("A claim", "A finding.", draw)
    show_figure("A claim", "A finding.", draw)
    assert shown[0] == shown[1]
    bundle, details = shown[0]
    assert bundle["text/plain"] == "A claim. A finding.\npeak 42"
    for name, palette in (("light", LIGHT), ("dark", DARK)):
        assert palette.integer.lower() in details[name]
        ElementTree.fromstring(details[name])


def test_opencl_function_is_found_by_its_definition_not_its_use():
    first = "// Why.\nint twice(int x) { return 2 * x; }"
    second = (
        "kernel void run(global int *x,\n    int n)\n{\n    if (n) {\n        twice(n);\n    }\n}"
    )
    text = f"// About the file.\n\n{second}\n\n{first}\n"
    assert opencl_function(text, "twice") == first
    assert opencl_function(text, "run") == second
    with pytest.raises(LookupError, match="thrice"):
        opencl_function(text, "thrice")


def test_python_method_keeps_its_decorator_and_one_line_of_docstring():
    text = 'class A:\n @x\n def f(self):\n     """One.\n\n     Two."""\n     pass\ny = 1'
    assert python_code(text, "A.f") == '@x\ndef f(self):\n    """One."""\n    pass'
    with pytest.raises(LookupError, match="only f"):
        python_code(text, "A.g")


def test_interactive_stores_every_state_and_opens_on_its_start(shown):
    def frame(x, word):
        return cells("same", [x, word, x]), f"{word} {x}"

    words = ["a", "</script><!--"]
    show_interactive("T", frame, x=Slider("X", [5, 6, 7], start=6), word=Choice("Word", words))
    html = shown[0][0]["text/html"]
    assert html.count("</script>") == 1
    assert 'aria-live="polite">a 6</div>' in html
    payload = json.loads(re.search(r"data = (.*);\n", html)[1])

    def unpack(runs):
        pairs = zip(runs[::2], runs[1::2], strict=True)
        return "\n".join(line for start, stop in pairs for line in payload["lines"][start:stop])

    states = [tuple(map(unpack, state)) for state in payload["states"]]
    assert states == [frame(x, word) for x in (5, 6, 7) for word in words]


def test_bits_are_twos_complement():
    text = re.sub("<.*?>", "", bits("", -6, 16, range(3, 9)))
    assert text.split() == ["11111111", "11111010"]


def test_plot_maps_data_to_its_canvas_and_keeps_marks_inside():
    plot = Plot("x", [0, 10], "y", [-1, 1], height=100, axes=False)
    plot.dots([5, 99], [0.5, -7])
    plot.line([0, 5], [0, 1], steps=True)
    plot.bars([5], [-1], width=1)
    plot.text(0, 0, "a < b")
    plot.image(np.zeros((2, 2), np.uint8), [0, 5], [1, 0])
    inside, outside, line, bars, text, image = ElementTree.fromstring(str(plot))
    assert [(dot.get("cx"), dot.get("cy")) for dot in (inside, outside)] == [
        ("180", "25"),
        ("360", "100"),
    ]
    assert (line.get("d"), bars.get("d")) == ("M0 50H180V0", "M162 50V100H198V50")
    assert (text.text, image.get("width"), image.get("height")) == ("a < b", "180", "50")


def test_digits_are_scikit_learns():
    from sklearn.datasets import load_digits

    pixels, labels = data.digits("all")
    assert np.array_equal(pixels * 16, load_digits().data)
    assert np.array_equal(labels, load_digits().target)


def test_classifier_reads_digits_that_it_never_saw():
    pixels, labels = data.digits()
    assert len(labels) + len(data.digits("train")[1]) == len(data.digits("all")[1]) == 1797
    assert np.mean(data.classifier().scores(pixels).argmax(axis=1) == labels) > 0.93
