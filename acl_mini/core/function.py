"""Functions: chains of kernels that are configured and run as one."""

from collections.abc import Sequence

from . import device
from .kernel import Operation
from .tensor import Tensor, TensorInfo


class Function(Operation):
    """A chain of kernels with a kernel's life cycle but no window, like ACL's `IFunction`.

    Parameters
    ----------
    backend : "numpy" or "opencl"

    Attributes
    ----------
    kernels : sequence of Kernel
        The configured steps, in running order.
    """

    kernels: Sequence[Operation] = ()

    def run(self) -> None:
        """Run each kernel in turn."""
        self._require_configured()
        for kernel in self.kernels:
            kernel.run()

    def _scratch(self, info: TensorInfo) -> Tensor:
        """A tensor to pass between two kernels. Under OpenCL it never leaves the device."""
        return device.empty(info, self.backend)
