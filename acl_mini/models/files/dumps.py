"""Dumps: folders with a file for each tensor. docs/commands.md fixes the names and the format."""

import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import ValidationError
from ...core.tensor import Array
from ..graph import ModelTensor
from ..model import Model, Step
from .arrays import as_stored, read_array
from .folder import write_files

INDEX_NAME, FORMAT = "dump.json", 1
# A number that says what it counts; then one that does not. Free text may follow either.
NUMBERED = re.compile(r"(op|operator|tensor|t)[ _-]?(\d{1,9})(?:[ _.-].*)?", re.S)
LOOSELY_NUMBERED = re.compile(
    r"(input|output|layer|node|)[ _-]?(\d{0,9})(?:(?<=\d)[ _.-].*)?", re.S
)


@dataclass(frozen=True)
class Dump:
    """A folder's tensors and their files, by each tensor's index, and the files of no tensor."""

    tensors: dict[int, Array]
    files: dict[int, str]
    skipped: list[str]


def write_dump(
    folder: Path,
    model: Model,
    inputs: Sequence[Array],
    steps: Sequence[Step],
    runtime: str,
    *,
    force: bool = False,
) -> list[Path]:
    """Save the inputs and each operator's output as `.npy` files, and last an index of them."""
    saved = {f"input{n}.npy": pair for n, pair in enumerate(zip(model.inputs, inputs, strict=True))}
    for step in steps:
        op = step.operator
        saved[f"op{op.index:03}_{op.kind}.npy"] = op.output, step.output
    entries = [{"file": name, **_facts(tensor)} for name, (tensor, _) in saved.items()]
    index = json.dumps({"format": FORMAT, "runtime": runtime, "tensors": entries}, indent=2)
    files = {name: _npy(values) for name, (_, values) in saved.items()}
    return write_files(folder, {**files, INDEX_NAME: f"{index}\n".encode()}, force=force)


def read_dump(folder: Path, model: Model) -> Dump:
    """Read each file whose name says which of the model's tensors it holds."""
    if not folder.is_dir():
        raise ValidationError(f"{folder} is not a folder; name the one that holds your tensors.")
    dump = Dump({}, {}, [])
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == INDEX_NAME:
            continue
        tensor = _tensor_named(path.stem.lower(), model) if path.is_file() else None
        if tensor is None:
            dump.skipped.append(path.name)
        elif tensor.index in dump.files:
            raise ValidationError(
                f"{dump.files[tensor.index]} and {path.name} in {folder} both name the tensor "
                f"{tensor.name[:60]!r}; keep only the one that holds the operator's output."
            )
        else:
            dump.tensors[tensor.index] = as_stored(path, read_array(path, tensor), tensor)
            dump.files[tensor.index] = path.name
    if not any(op.output.index in dump.tensors for op in model.operators):
        raise ValidationError(
            f"no file in {folder} is named after an operator's output. Use names such as op0.npy "
            f"to op{len(model.operators) - 1}.txt, tensor7.bin, or the tensor's own name."
        )
    return dump


def _tensor_named(stem: str, model: Model) -> ModelTensor | None:
    results = [op.output for op in model.operators]
    variables = [*model.inputs, *results]
    if match := NUMBERED.fullmatch(stem):
        by_number = (
            dict(enumerate(results)) if "op" in match[1] else {x.index: x for x in variables}
        )
        return by_number.get(int(match[2]))
    # A name such as "dense/BiasAdd:0" cannot be a file's, so only letters and digits count.
    if namesakes := [x for x in variables if _words(x.name) == _words(stem)]:
        return namesakes[0] if len(namesakes) == 1 else None
    if match := LOOSELY_NUMBERED.fullmatch(stem):
        ends = {"input": model.inputs, "output": model.outputs}
        if match[1] in ends or match[2]:
            return dict(enumerate(ends.get(match[1], results))).get(int(match[2] or 0))
    return None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _facts(tensor: ModelTensor) -> dict[str, Any]:
    return {
        "tensor": tensor.index,
        "name": tensor.name,
        "dtype": tensor.dtype.name,
        "shape": tensor.shape,
        "scale": None if tensor.scale is None else float(tensor.scale),
        "zero_point": int(tensor.zero_point),
    }


def _npy(values: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(values))
    return file.getvalue()
