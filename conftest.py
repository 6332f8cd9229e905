"""With no OpenCL device, skip the lessons' cells that need one, as the other tests are skipped."""

import os

import pytest

import acl_mini as am


def pytest_runtest_setup(item):
    source = item.cell.source if item.path.suffix == ".ipynb" else ""
    needs_device = source.startswith(("%%opencl", "%%check"))
    if needs_device and "opencl" not in am.backends() and not os.environ.get("CI"):
        pytest.skip("this cell needs an OpenCL driver; 'acl-mini doctor' says what to install")
