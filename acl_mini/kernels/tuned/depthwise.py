"""Choosing a fused form of the depthwise convolution and its output stage."""

from ..geometry import Geometry
from .fused import Layer, Plan


def tuned_depthwise(layer: Layer, geometry: Geometry, features: frozenset[str]) -> Plan | None:
    """The launches that fill `layer.out`, if the device has a fused form."""
    return None
