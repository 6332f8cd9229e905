"""The performance page shows what was recorded, misses included."""

import json
import runpy
from pathlib import Path

import pytest

pytest.importorskip("mkdocs")
HOOK = Path(__file__).parents[2] / "docs" / "hooks" / "performance_page.py"


def test_a_ratio_just_short_of_its_target_is_shown_as_missed(tmp_path):
    row = {"seconds": 1.0, "peer": "peer", "target": 0.9, "note": ""}
    rows = [
        row | {"work": "short", "peer_seconds": 0.899},
        row | {"work": "level <b>", "peer_seconds": 0.9},
        row | {"work": "alone", "peer_seconds": None, "target": None, "note": "limit: MISSED"},
    ]
    device = {"device": "chip", "driver": "OpenCL", "compute_units": 2, "features": ["cpu"]}
    (tmp_path / "cpu.json").write_text(json.dumps(device | {"rows": rows}))

    text = runpy.run_path(HOOK)["section"](tmp_path / "cpu.json")
    assert "1 of 2 ratios reach" in text
    assert "| short | 1.0&nbsp;s | 0.89 | 0.9, **missed** |" in text
    assert "| level &lt;b&gt; | 1.0&nbsp;s | 0.90 | 0.9 |" in text
    assert "limit: **missed**" in text
    assert text.count("--mismatch") == 1
