"""How a neural network runs on integers alone: Arm Compute Library's kernels, bit for bit.

Every function that computes on arrays takes `backend="numpy"` (the default) or `"opencl"`, and
both give the same bytes. Those with one result take `out=`.
"""

from .core.device import backends, queue, to_device
from .core.errors import BuildError, DeviceError, ValidationError
from .core.kernel import Kernel
from .core.tensor import TensorInfo
from .core.window import Window
from .kernels.dequantize import DequantizeKernel, dequantize
from .kernels.direct_convolution_output_stage import (
    DirectConvolutionLayerOutputStageKernelInfo,
    DirectConvolutionOutputStageKernel,
    direct_convolution_output_stage,
)
from .kernels.fixed_point import (
    RoundingDivideByPOTKernel,
    RoundingDoublingHighMulKernel,
    rounding_divide_by_pot,
    rounding_doubling_high_mul,
)
from .kernels.interleave_4x4 import Interleave4x4Kernel, interleave_4x4
from .kernels.matrix_a_reduction import MatrixAReductionKernel, matrix_a_reduction
from .kernels.matrix_b_reduction import MatrixBReductionKernel, matrix_b_reduction
from .kernels.min_max import MinMaxKernel
from .kernels.multiplier import quantize_multiplier
from .kernels.quantization_parameters import quantization_parameters
from .kernels.quantize import QuantizeKernel, quantize
from .kernels.quantize_down import QuantizeDownKernel, quantize_down
from .kernels.requantize import RequantizeKernel, requantize
from .kernels.stage_parameters import OutputStage
from .kernels.transpose_1xw import Transpose1xWKernel, transpose_1xw

__all__ = [
    "BuildError",
    "DequantizeKernel",
    "DeviceError",
    "DirectConvolutionLayerOutputStageKernelInfo",
    "DirectConvolutionOutputStageKernel",
    "Interleave4x4Kernel",
    "Kernel",
    "MatrixAReductionKernel",
    "MatrixBReductionKernel",
    "MinMaxKernel",
    "OutputStage",
    "QuantizeDownKernel",
    "QuantizeKernel",
    "RequantizeKernel",
    "RoundingDivideByPOTKernel",
    "RoundingDoublingHighMulKernel",
    "TensorInfo",
    "Transpose1xWKernel",
    "ValidationError",
    "Window",
    "backends",
    "dequantize",
    "direct_convolution_output_stage",
    "interleave_4x4",
    "matrix_a_reduction",
    "matrix_b_reduction",
    "quantization_parameters",
    "quantize",
    "quantize_down",
    "quantize_multiplier",
    "queue",
    "requantize",
    "rounding_divide_by_pot",
    "rounding_doubling_high_mul",
    "to_device",
    "transpose_1xw",
]
