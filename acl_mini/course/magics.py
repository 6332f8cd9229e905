"""The two cell magics that the lessons use."""

from typing import Any

import acl_mini as am

SKIPPED = "Skipped: this cell needs an OpenCL driver. `acl-mini doctor` says what to install."


def register(shell: Any) -> None:
    """Add the magics to an IPython shell."""

    def opencl(line: str, cell: str) -> None:
        """Run this cell's Python if there is an OpenCL device. Use `print` to show results."""
        if "opencl" in am.backends():
            # The blank line stands for the magic's own, so that line numbers match the cell's.
            shell.ex(compile("\n" + cell, "<cell>", "exec"))
        else:
            print(SKIPPED)

    def check(line: str, cell: str) -> None:
        """Check this cell's OpenCL C as the answer to an exercise: `%%check exercises.NAME`."""
        shell.ev(line).check("\n" + cell)

    shell.register_magic_function(opencl, "cell")
    shell.register_magic_function(check, "cell")
