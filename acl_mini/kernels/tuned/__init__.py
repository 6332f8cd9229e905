"""Faster forms of the plain kernels, each for one kind of device, with the same bytes."""
