"""Runs TensorFlow Lite, circle and ONNX models, with the same bits everywhere for integer ones.

model = isonn.load("model.tflite")
scores = model(pixels)
"""

from . import _native, lite
from ._compile import Code, compile  # noqa: A004
from ._errors import Error
from ._interpreter import Interpreter, OpResolverType, SignatureRunner, load_delegate
from ._model import Model, Run, load
from ._quantize import QuantizedLayer, TFLiteFile, convert, quantize
from ._session import (
    ExecutionMode,
    GraphOptimizationLevel,
    InferenceSession,
    NodeArg,
    RunOptions,
    SessionOptions,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from ._tensors import TensorInfo

__version__: str = _native.VERSION
__all__ = [
    "Code",
    "Error",
    "ExecutionMode",
    "GraphOptimizationLevel",
    "InferenceSession",
    "Interpreter",
    "Model",
    "NodeArg",
    "OpResolverType",
    "QuantizedLayer",
    "Run",
    "RunOptions",
    "SessionOptions",
    "SignatureRunner",
    "TFLiteFile",
    "TensorInfo",
    "compile",
    "convert",
    "get_available_providers",
    "get_device",
    "lite",
    "load",
    "load_delegate",
    "quantize",
    "set_default_logger_severity",
]
