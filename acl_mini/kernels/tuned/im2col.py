"""Choosing a faster way to unroll patches."""

from collections.abc import Sequence

from ...core.launch import Launch


def tuned_im2col(plain: Launch, features: frozenset[str]) -> Sequence[Launch]:
    """The launch that replaces `plain` for the whole output, if the device has one."""
    return ()
