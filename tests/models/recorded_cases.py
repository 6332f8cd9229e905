"""The one-operator models, with what the real runtimes made of each."""

import functools

import numpy as np

import acl_mini as am
from acl_mini.models.rules import RUNTIMES
from tests.support import DATA


@functools.cache
def recorded_cases():
    """(model, input, {runtime: output}) for each case."""
    with np.load(DATA / "operators.npz") as file:
        names = [key.removesuffix(".model") for key in file if key.endswith(".model")]
        return [
            (
                am.load_tflite(file[f"{name}.model"].tobytes()),
                file[f"{name}.x"],
                {r: file[f"{name}.y_{r}"] for r in RUNTIMES if f"{name}.y_{r}" in file},
            )
            for name in names
        ]
