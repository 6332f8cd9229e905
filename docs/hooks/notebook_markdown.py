"""Turn a notebook, with the outputs saved in it, into Markdown. Nothing is run."""

import base64
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass
class Lesson:
    """A converted notebook. Its links are relative to a folder that holds all the lessons."""

    path: Path
    number: int = 0
    title: str = ""
    question: str = ""
    body: str = ""
    pictures: dict[str, bytes] = field(default_factory=dict)
    # Markdown would mangle scripts, so `body` holds the keys, to be swapped once it is HTML.
    raw_html: dict[str, str] = field(default_factory=dict)


def convert(path: Path) -> Lesson:
    lesson = Lesson(path)
    blocks = []
    for cell in json.loads(path.read_bytes())["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            blocks.append(re.sub(r"(\]\(\d\d-[\w-]+)\.ipynb", r"\1.md", source))
        elif cell["cell_type"] == "code":
            if source.strip() and "hide-input" not in cell["metadata"].get("tags", []):
                blocks.append(_code(source))
            blocks += [_output(output, lesson) for output in _join_streams(cell["outputs"])]
    opening = re.fullmatch(r"# (\d+)\. (.+)\n\n((?:.+\n)+)\n((?s:.*))", "\n\n".join(blocks))
    if not opening:
        raise ValueError(f"{path.name} must open with '# N. Title', then its question on its own.")
    number, lesson.title, question, lesson.body = opening.groups()
    lesson.number, lesson.question = int(number), " ".join(question.split())
    return lesson


def fenced(text: str, options: str) -> str:
    """Return `text` as a code block that no run of backticks inside it can close."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{options}\n{text.rstrip()}\n{fence}"


def _code(source: str) -> str:
    code = fenced(source, "c" if source.startswith("%%check") else "python")
    if all(re.match(r"%load_ext |import |from |$", line) for line in source.split("\n")):
        return f'<details markdown="1">\n<summary>Imports</summary>\n\n{code}\n\n</details>'
    return code


def _join_streams(outputs: list[Json]) -> list[Json]:
    joined: list[Json] = []
    for output in outputs:
        if joined and "text" in output and "text" in joined[-1]:
            joined[-1] = {"text": [*joined[-1]["text"], *output["text"]]}
        else:
            joined.append(output)
    return joined


def _output(output: Json, lesson: Lesson) -> str:
    if "text" in output:
        return _printed("".join(output["text"]))
    if "evalue" in output:
        return _printed(f"{output['ename']}: {output['evalue']}")
    data, about = output["data"], output["metadata"].get("acl_mini", {})
    if "image/png" in data:
        return _figure("".join(data["image/png"]), about, lesson)
    if "text/html" in data:
        placeholder = f"<!-- output {len(lesson.raw_html)} -->"
        widget = "".join(data["text/html"])
        lesson.raw_html[placeholder] = (
            f'<section class="lesson-widget" data-search-exclude>{widget}</section>'
        )
        return placeholder
    if "text/markdown" in data:
        # A listing's file name, in bold above it, becomes its title.
        named_listing = r"^\*\*`(\S+)`\*\*\n\n(```\w+)"
        return re.sub(named_listing, r'\2 title="\1"', "".join(data["text/markdown"]))
    return _printed("".join(data["text/plain"]))


def _printed(text: str) -> str:
    return fenced(text, "{ .text .printed .no-copy }")


def _figure(png: str, about: Json, lesson: Lesson) -> str:
    if about.get("kind") != "figure":
        raise ValueError(
            f"{lesson.path.name} has a picture with no dark version and no alt text; "
            "draw it with acl_mini.course."
        )
    number = len(lesson.pictures) // 2 + 1
    alt = re.sub(r"[^\w ,.]", lambda match: f"&#{ord(match[0])};", " ".join(about["alt"].split()))
    size = f'width="{about["width"]}" height="{about["height"]}"'
    images = []
    for theme in ("light", "dark"):
        name = f"figures/{lesson.path.stem}-{number}-{theme}.{about['format']}"
        picture = about.get(theme, png)
        is_svg = about["format"] == "svg"
        lesson.pictures[name] = picture.encode() if is_svg else base64.b64decode(picture)
        images.append(f'![{alt}]({name}#only-{theme}){{ .lesson-figure {size} loading="lazy" }}')
    return "".join(images)
