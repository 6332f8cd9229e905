"""Check each result, then print its speed as a ratio to a peer's in the same run.

Every other module here with a `rows()` generator is a topic. Its `DEVICES` names the kinds of
device that it suits; by default only "cpu".
"""

import argparse
import dataclasses
import importlib
import json
from pathlib import Path

from acl_mini.core import device


def topics():
    """The modules that suit the chosen device, by name."""
    names = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
    modules = {name: importlib.import_module(f"{__package__}.{name}") for name in names}
    return {
        name: module
        for name, module in modules.items()
        if hasattr(module, "rows")
        and device.current().features & getattr(module, "DEVICES", {"cpu"})
    }


def line(row):
    text = f"{row.work:<58}{row.seconds * 1e3:>10.3f} ms"
    if row.ratio is not None:
        text += f"{row.ratio:>7.2f} x {row.peer}"
    if row.target is not None:
        text += f" (target {row.target}{'' if row.ratio >= row.target else ': MISSED'})"
    return f"{text}  {row.note}".rstrip()


def main():
    available = topics()
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("topic", nargs="*", help=f"any of {', '.join(available)}; by default all")
    parser.add_argument("--save", type=Path, metavar="FILE", help="also write the rows as JSON")
    options = parser.parse_args()
    if unknown := set(options.topic) - set(available):
        parser.error(f"{', '.join(unknown)} is not among this device's {', '.join(available)}")

    opencl = device.current()
    driver = opencl.queue.device.platform.version
    print(f"{opencl.name}, {opencl.compute_units} compute units, {sorted(opencl.features)}")
    print(driver)
    rows = []
    for name in options.topic or available:
        for row in available[name].rows():
            print(line(row), flush=True)
            rows.append({"topic": name, **dataclasses.asdict(row)})
    if options.save:
        record = {
            "device": opencl.name,
            "driver": driver,
            "compute_units": opencl.compute_units,
            "features": sorted(opencl.features),
            "rows": rows,
        }
        options.save.write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main()
