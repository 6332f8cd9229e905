"""`acl-mini lab`: copy the lessons to a work folder and open JupyterLab there."""

import hashlib
import json
import signal
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

DEFAULT_FOLDER = Path("acl-mini-lessons")

# In the work folder: {"format": 1, "sha256": {lesson's file name: digest of the bytes we wrote}}.
# It is how an untouched lesson from an older release is told from one the reader has changed.
RECORD_NAME = ".acl-mini-lessons.json"
RECORD_FORMAT = 1

LESSONS_EXTRA = ("jupyterlab", "matplotlib", "skimage", "sklearn")


def open_lab(folder: Path | None, jupyter_arguments: Sequence[str] = ()) -> int:
    """Copy the lessons to `folder`, run JupyterLab there, and return its exit status.

    A lesson that the reader has changed is never replaced. An untouched one is updated.

    Parameters
    ----------
    folder : Path or None
        The work folder, made if missing. By default ``./acl-mini-lessons``.
    jupyter_arguments : sequence of str
        Passed on to JupyterLab, such as ``["--no-browser", "--port=9000"]``.
    """
    if missing := [name for name in LESSONS_EXTRA if find_spec(name) is None]:
        return _fail(
            f"the lessons need {', '.join(missing)}, from the `lessons` extra. In your clone "
            f'of acl_mini, run:\n    {sys.executable} -m pip install -e ".[lessons]"'
        )
    lessons = shipped_lessons()
    if not lessons:
        return _fail("this installation holds no lessons; install acl_mini again.")
    folder = (folder or DEFAULT_FOLDER).expanduser().resolve()
    first_lesson = folder / lessons[0].name
    try:
        first_visit = not first_lesson.exists()
        report = copy_lessons(lessons, folder)
    except OSError as error:
        return _fail(f"cannot copy the lessons to {folder} ({error}); name a folder you can write.")
    print("\n".join(report), flush=True)
    _sign(lessons)

    # In a container the reader is often root. The server still wants its token, on localhost.
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", f"--ServerApp.root_dir={folder}"]
    if first_visit:  # later, JupyterLab reopens what the reader had open
        command.append(f"--LabApp.default_url=/lab/tree/{first_lesson.name}")
    return _serve([*command, *jupyter_arguments])


def shipped_lessons() -> list[Path]:
    """Return the lessons in order: the wheel's copies or, in an editable install, the clone's."""
    here = Path(__file__).resolve().parent
    in_wheel, in_clone = here / "notebooks", here.parents[1] / "notebooks"
    return sorted((in_wheel if in_wheel.is_dir() else in_clone).glob("[0-9]*.ipynb"))


def copy_lessons(lessons: Sequence[Path], folder: Path) -> list[str]:
    """Bring `folder` up to date with `lessons`, and return lines that say what was done."""
    folder.mkdir(parents=True, exist_ok=True)
    written = _read_record(folder)
    report = [f"The lessons are in {folder}"]
    for lesson in lessons:
        target, content = folder / lesson.name, lesson.read_bytes()
        shipped, last_written = _digest(content), written.get(lesson.name)
        present = _digest(target.read_bytes()) if target.exists() else None
        if present not in (None, shipped, last_written):
            note = "you changed it"
            if last_written != shipped:
                note += "; to get this release's version, rename yours and run this again"
            report.append(f"  kept    {lesson.name}: {note}")
            continue
        if present != shipped:
            _write_whole(target, content)
            report.append(f"  {'updated' if present else 'copied '} {lesson.name}")
        written[lesson.name] = shipped
    record = {"format": RECORD_FORMAT, "sha256": written}
    _write_whole(folder / RECORD_NAME, json.dumps(record, indent=2).encode())
    return report


def _read_record(folder: Path) -> dict[str, str]:
    # With no usable record, every lesson that differs counts as the reader's: the safe side.
    try:
        record = json.loads((folder / RECORD_NAME).read_bytes())
        return dict(record["sha256"]) if record["format"] == RECORD_FORMAT else {}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write_whole(path: Path, content: bytes) -> None:
    # Half a lesson would look like the reader's own work next time, and be kept for ever.
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def _sign(lessons: Sequence[Path]) -> None:
    # JupyterLab runs the interactives of a trusted notebook as it opens. Trust goes by content,
    # so signing the shipped files covers their copies, and nothing that anyone else wrote.
    from nbformat import NO_CONVERT, read
    from nbformat.sign import NotebookNotary

    notary = NotebookNotary()
    for lesson in lessons:
        notary.sign(read(lesson, as_version=NO_CONVERT))
    notary.store.close()


def _serve(command: Sequence[str]) -> int:
    with subprocess.Popen(command) as server:
        # Ctrl-C reaches JupyterLab too, which asks before it stops: outlive that question.
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        on_terminate = signal.signal(signal.SIGTERM, lambda *_: server.terminate())
        try:
            return server.wait()
        finally:
            signal.signal(signal.SIGINT, on_interrupt)
            signal.signal(signal.SIGTERM, on_terminate)


def _fail(message: str) -> int:
    print(f"acl-mini lab: {message}", file=sys.stderr)
    return 2
