"""What only the lessons need: figures, interactives, exercise checks and sample data."""

from typing import Any


def load_ipython_extension(shell: Any) -> None:
    """Register ``%%opencl`` and ``%%check``; ``%load_ext acl_mini.course`` calls this."""
    from acl_mini.course.magics import register

    register(shell)
