"""Writing a set of files so that none is left half written, and none of the user's is lost."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ...core.errors import ValidationError


def write_files(folder: Path, files: Mapping[str, bytes], *, force: bool = False) -> list[Path]:
    """Write `files` into `folder`, in order. Only `force` replaces one that holds other bytes."""
    if folder.exists() and not folder.is_dir():
        raise ValidationError(f"{folder} is a file; name a folder.")
    targets = {folder / name: content for name, content in files.items()}
    present = [path for path in targets if os.path.lexists(path)]
    for path in present:
        if path.is_dir():
            raise ValidationError(f"{path} is a folder; move it, or write somewhere else.")
        if not (force or (path.is_file() and path.read_bytes() == targets[path])):
            raise ValidationError(
                f"{path} exists and holds something else; nothing was written. "
                "Name another folder, or replace it with --force."
            )

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as staging:
        drafts = {path: Path(staging, f"{path.name}.partial") for path in targets}
        for path, draft in drafts.items():
            draft.write_bytes(targets[path])
        # The old set goes before the new one comes, so that the two are never mixed.
        for path in reversed(present):
            path.unlink()
        for path, draft in drafts.items():
            draft.replace(path)
    return list(targets)
