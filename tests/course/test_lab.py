import json
import sys

import nbformat
import pytest
from nbformat.sign import NotebookNotary

from acl_mini.course import lab


def write_notebook(path, text):
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(text)]), path)


@pytest.fixture
def lessons(tmp_path):
    shipped = tmp_path / "shipped"
    shipped.mkdir()
    paths = [shipped / "01-first.ipynb", shipped / "02-second.ipynb"]
    for path in paths:
        write_notebook(path, "release = 1")
    return paths


@pytest.fixture
def work(tmp_path):
    return tmp_path / "my lessons" / "acl"


@pytest.fixture
def commands(monkeypatch, tmp_path, lessons):
    """The commands that `open_lab` starts. tests/site/ runs the real JupyterLab."""
    started = []
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.setattr(lab, "shipped_lessons", lambda: lessons)
    monkeypatch.setattr(lab, "_serve", lambda command: started.append(command) or 0)
    return started


def upgrade(lessons):
    for path in lessons:
        write_notebook(path, "release += 1")


def test_an_upgrade_updates_untouched_lessons_and_keeps_changed_ones(lessons, work):
    lab.copy_lessons(lessons, work)
    (work / "01-first.ipynb").write_text("my answers")
    for _ in range(2):
        upgrade(lessons)
        report = "\n".join(lab.copy_lessons(lessons, work))
        assert (work / "01-first.ipynb").read_text() == "my answers"
        assert (work / "02-second.ipynb").read_bytes() == lessons[1].read_bytes()
        assert "kept    01-first.ipynb: you changed it; to get this release's version" in report
        assert "updated 02-second.ipynb" in report


def test_no_newer_version_is_offered_when_there_is_none(lessons, work):
    lab.copy_lessons(lessons, work)
    (work / "01-first.ipynb").write_text("my answers")
    assert lab.copy_lessons(lessons, work)[1:] == ["  kept    01-first.ipynb: you changed it"]


def test_a_renamed_lesson_stays_and_a_fresh_one_arrives(lessons, work):
    lab.copy_lessons(lessons, work)
    (work / "01-first.ipynb").rename(work / "mine.ipynb")
    lab.copy_lessons(lessons, work)
    assert (work / "01-first.ipynb").read_bytes() == lessons[0].read_bytes()
    assert sorted(path.name for path in work.iterdir()) == [
        lab.RECORD_NAME,
        "01-first.ipynb",
        "02-second.ipynb",
        "mine.ipynb",
    ]


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: b"",
        lambda record: b"\xff\xfe\x00",
        lambda record: b"[]",
        lambda record: b'{"format": 1, "sha256": 7}',
        lambda record: record.replace(b'"format": 1', b'"format": 2'),
    ],
)
def test_nothing_is_replaced_without_a_record_we_understand(lessons, work, damage):
    lab.copy_lessons(lessons, work)
    before = (work / "01-first.ipynb").read_bytes()
    record = work / lab.RECORD_NAME
    record.write_bytes(damage(record.read_bytes()))
    upgrade(lessons)
    lab.copy_lessons(lessons, work)
    assert (work / "01-first.ipynb").read_bytes() == before
    assert json.loads(record.read_bytes())["format"] == 1


def test_only_shipped_content_becomes_trusted(commands, work):
    work.mkdir(parents=True)
    write_notebook(work / "01-first.ipynb", "from_a_stranger = True")
    assert lab.open_lab(work) == 0
    notary = NotebookNotary()
    trusted = [notary.check_signature(nbformat.read(p, 4)) for p in sorted(work.glob("*.ipynb"))]
    notary.store.close()
    assert trusted == [False, True]


def test_jupyter_starts_in_the_default_folder_at_lesson_one(commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab.open_lab(None, ["--no-browser"])
    lab.open_lab(None)
    start = [sys.executable, "-m", "jupyterlab", "--allow-root"]
    start.append(f"--ServerApp.root_dir={tmp_path.resolve() / 'acl-mini-lessons'}")
    assert commands == [
        [*start, "--LabApp.default_url=/lab/tree/01-first.ipynb", "--no-browser"],
        start,
    ]


def test_a_missing_extra_is_named_before_anything_is_copied(commands, work, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jupyterlab", None)
    assert lab.open_lab(work) == 2
    message = capsys.readouterr().err
    assert "need jupyterlab" in message
    assert '".[lessons]"' in message
    assert not work.exists()


def test_a_file_in_place_of_the_folder_is_left_alone(commands, tmp_path, capsys):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    assert lab.open_lab(notes) == 2
    assert "cannot copy the lessons" in capsys.readouterr().err
    assert notes.read_text() == "mine"
    assert commands == []


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_ctrl_c_is_left_to_the_server_and_its_status_comes_back():
    server = "import os, signal, time; time.sleep(0.3); os.kill(os.getppid(), signal.SIGINT)"
    assert lab._serve([sys.executable, "-c", f"{server}; time.sleep(0.1); exit(3)"]) == 3
