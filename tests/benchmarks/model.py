"""MobileNet on one image, beside LiteRT's three sets of kernels, each under its own rules."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import acl_mini as am
from tests.benchmarks.timing import Row, compare, threads
from tests.support import assert_same

MODEL = Path(__file__).parents[3] / "shared/models/mobilenet_v2_int8.tflite"
RACES = [  # our backend, the runtime, LiteRT's name for it, and the target
    ("opencl", "optimized", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", 1.0),
    ("opencl", "xnnpack", "AUTO", None),
    ("numpy", "reference", "BUILTIN_REF", 1.0),
]
FIRST_RUN = """
import sys, time
start = time.perf_counter()
import numpy as np, acl_mini as am
model = am.load_tflite(sys.argv[1])
model.run(np.zeros(model.inputs[0].shape, model.inputs[0].dtype), backend=sys.argv[2])
print(time.perf_counter() - start, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def rows():
    if not MODEL.exists():
        print(f"model: skipped, since there is no {MODEL}")
        return
    model = am.load_tflite(MODEL)
    images = np.random.default_rng(0).integers(0, 256, (10, *model.inputs[0].shape[1:]), np.uint8)
    for backend, runtime, resolver, target in RACES:
        ours = partial(model.run, images[:1], runtime=runtime, backend=backend)
        theirs = litert_call(resolver, images[:1])
        assert_same(ours(), theirs())
        yield compare(f"MobileNet, 1 image, {backend}", ours, f"LiteRT {runtime}", theirs, target)

    run = partial(model.run, runtime="optimized", backend="opencl")

    def singly():
        return np.concatenate([run(image[np.newaxis]) for image in images])

    assert_same(run(images), singly())
    yield compare("MobileNet, 10 images, opencl", partial(run, images), "one at a time", singly)
    yield from map(first_run, ("opencl", "numpy"))


def litert_call(resolver, image):
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kernels = OpResolverType[resolver]
    lite = Interpreter(str(MODEL), num_threads=threads(), experimental_op_resolver_type=kernels)
    lite.allocate_tensors()
    x, y = lite.get_input_details()[0]["index"], lite.get_output_details()[0]["index"]

    def call():
        lite.set_tensor(x, image)
        lite.invoke()
        return lite.get_tensor(y)

    return call


def first_run(backend):
    """Import, load, compile and run once, in a new process whose caches are empty."""
    with tempfile.TemporaryDirectory() as cache:
        report = subprocess.check_output(
            [sys.executable, "-c", FIRST_RUN, MODEL, backend],
            env={**os.environ, "POCL_CACHE_DIR": cache, "XDG_CACHE_HOME": cache},
        )
    seconds, kilobytes = map(float, report.split())
    note = f"peak memory {kilobytes * 1024 / 1e6:.0f} MB (limits: 20 s, 500 MB)"
    return Row(f"MobileNet, first run with cold caches, {backend}", seconds, note=note)
