"""Every Python example in the README and the docs runs, and prints what its comments say."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^( *)```python.*\n((?s:.*?))^\1```", re.MULTILINE)
# A block with a title is a file that the examples read.
FILE = re.compile(r'^```c title="([\w.]+)"\n((?s:.*?))^```', re.MULTILINE)
# In `print(x)  # [1 2]`, the comment is a promise.
PROMISE = re.compile(r"^print\(.*\)  # (.+)$", re.MULTILINE)


def examples(page):
    found = EXAMPLE.findall(page.read_text("utf-8"))
    return [re.sub(f"(?m)^{indent}", "", code) for indent, code in found]


PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if examples(page)
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_examples_run(page, request, tmp_path, monkeypatch, capsys):
    if any("opencl" in code for code in examples(page)):
        request.getfixturevalue("opencl")
    monkeypatch.chdir(tmp_path)
    for name, text in FILE.findall(page.read_text("utf-8")):
        Path(name).write_text(text, "utf-8")
    namespace = {"__name__": "__main__", "__file__": str(tmp_path / "example.py")}
    for code in examples(page):
        exec(compile(code, page.name, "exec"), namespace)
        printed = iter(capsys.readouterr().out.splitlines())
        for promised in PROMISE.findall(code):
            assert promised in printed


def test_the_pages_that_teach_by_example_are_among_them():
    assert {"README.md", "architecture.md", "contributing.md"} <= {page.name for page in PAGES}
