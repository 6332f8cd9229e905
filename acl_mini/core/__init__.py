"""What all kernels share: tensors, windows, the life cycle, threads and the OpenCL device."""
