"""Chains of kernels that run as one."""
