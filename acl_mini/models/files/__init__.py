"""Tensors on disk: reading what users save, and writing dumps and test vectors."""
