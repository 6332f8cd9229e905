"""Fill ``<!-- benchmarks -->`` with a plot and a table for each record in docs/benchmarks/.

``python -m tests.benchmarks --save docs/benchmarks/NAME.json`` writes a record.
"""

import json
import math
from html import escape
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig

MARKER = "<!-- benchmarks -->"
LINE = 40  # pixels for a label and its bar
Row = dict[str, Any]


def on_page_markdown(markdown: str, config: MkDocsConfig, **_: Any) -> str:
    if MARKER not in markdown:
        return markdown
    paths = sorted(Path(config.docs_dir, "benchmarks").glob("*.json"), key=lambda path: path.stem)
    return markdown.replace(MARKER, "\n\n".join(map(section, paths)))


def section(path: Path) -> str:
    record = json.loads(path.read_text(encoding="utf-8"))
    rows, features = record["rows"], record["features"]
    aimed = [row for row in rows if row["target"] is not None]
    kind = "GPU" if "gpu" in features else "CPU with VNNI" if "vnni" in features else "CPU"
    driver = " ".join(record["driver"].split()[:4])
    facts = (
        f"{escape(record['device'])}, {record['compute_units']} compute units; {escape(driver)}; "
        f"tuned forms: `{'`, `'.join(features)}`. "
        f"{sum(not is_missed(row) for row in aimed)} of {len(aimed)} ratios reach their targets. "
        f"[The record](benchmarks/{path.name}) has the exact times."
    )
    head = [
        "| Work | Time | Ratio | Target | Peer | Note |",
        "| --- | --: | --: | --: | --- | --- |",
    ]
    return "\n\n".join([f"## {kind}", facts, plot(aimed), "\n".join([*head, *map(line, rows)])])


def ratio(row: Row) -> float:
    return row["peer_seconds"] / row["seconds"]


def is_missed(row: Row) -> bool:
    return ratio(row) < row["target"]


def shown(row: Row) -> str:
    """The ratio rounded down, so that a miss never reads as its target."""
    return f"{math.floor(100 * ratio(row)) / 100:.2f}"


def line(row: Row) -> str:
    seconds = row["seconds"]
    time = f"{seconds:.1f}&nbsp;s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g}&nbsp;ms"
    target = "" if row["target"] is None else f"{row['target']:g}"
    if target and is_missed(row):
        target += ", **missed**"
    note = escape(row["note"]).replace("MISSED", "**missed**")
    speed = "" if row["peer_seconds"] is None else shown(row)
    return (
        f"| {escape(row['work'])} | {time} | {speed} | {target} | {escape(row['peer'])} | {note} |"
    )


def plot(rows: list[Row]) -> str:
    """A bar for each ratio, and a tick at its target. With no viewBox, text never shrinks."""
    widest = max((max(ratio(row), row["target"]) for row in rows), default=1)
    percent = 99 / min(widest, 3.0)  # A bar longer than this is cut short; its label is not.
    marks = []
    for number, row in enumerate(rows):
        y, missed = LINE * number, is_missed(row)
        marks += [
            f'<text y="{y + 14}">{escape(row["work"])}: <tspan font-weight="bold">{shown(row)}'
            f"{', missed' * missed}</tspan></text>",
            f'<rect y="{y + 21}" height="10" width="{min(ratio(row) * percent, 100):.1f}%" '
            f'fill="var(--{"mismatch" if missed else "integer"})"/>',
            f'<rect y="{y + 18}" height="16" width="2" x="{row["target"] * percent:.1f}%"/>',
        ]
    return (
        f'<div><svg role="img" aria-label="The table\'s ratios as bars, each with its target" '
        f'width="100%" style="height:{LINE * len(rows)}px;max-width:32rem;font:12px var(--sans)" '
        f'fill="currentColor">{"".join(marks)}</svg></div>\n\n'
        "*Each bar is acl_mini's speed as a multiple of its peer's. The tick is the target.*"
    )
