"""The timings that `python -m tests.benchmarks.record_lesson` saved beside this file."""

import json
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Recording:
    """What one device did. Speeds are in operations or bytes a second, and times in seconds."""

    kind: str
    device: str
    compute_units: int
    driver: str
    copy_bandwidth: float
    size: int  # the side of the matrices that were multiplied
    float32: float  # a library's product: NumPy's on the CPU, PyTorch's on the GPU
    steps: dict[str, float]  # our int8 product, after each idea
    tiles: dict[str, float]  # tiled.cl, by "ROWSxCOLUMNS"
    sizes: list[int]  # the numbers of codes that were dequantized
    run: list[float]  # for each size: launching, computing and waiting
    transfer: list[float]  # for each size: copying the codes in and the floats out
    build: float

    @property
    def name(self) -> str:
        """The hardware, without the driver's and the maker's trimmings."""
        name = self.device.removeprefix("pthread-").replace("(R)", "").removesuffix(" Processor")
        return f"{name}, {self.compute_units} cores" if self.kind == "CPU" else name


def load(kind: str) -> Recording:
    """The recording of the "CPU" or the "GPU"."""
    record = json.loads(files(__package__).joinpath(f"{kind.lower()}.json").read_text("utf-8"))
    return Recording(kind, **record.pop("dequantize"), **record)
