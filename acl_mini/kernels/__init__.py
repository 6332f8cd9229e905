"""The kernels. Each is a pair: name.py checks and computes in NumPy, name.cl in OpenCL C."""
