"""A model to a standard .tflite file: as it is, or quantized to integers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._compile import source_of, write_whole
from ._errors import ArgumentError, ArgumentTypeError
from ._model import Model
from ._program import ModelFile, Ports, Program, Settings
from ._tensors import FREE, Array, Shape, to_array, to_count, to_shape

# The values of isonn_type, isonn_range_method and isonn_quantize_flag.
TYPES = {"float32": 1, "int8": 5, "uint8": 6, "int16": 7}
RANGES = {"min-max": 0, "percentile": 1, "kl": 2}
NO_BIAS_CORRECTION, DENSE_PER_TENSOR = 1, 2


class QuantizedLayer(NamedTuple):
    op: str
    name: str
    type: str
    float_cause: str | None  # why it was left in float
    scale: float
    zero_point: int
    weight_bytes: int
    largest_error: float  # against the float model, so with the errors of the layers before it
    decibels: float  # the signal-to-noise ratio


class TFLiteFile:
    """`content` is the file's bytes, and `layers` reports on quantizing."""

    def __init__(self, content: bytes, layers: Iterable[Any], inexact: Iterable[str]) -> None:
        self.content = content
        self.layers = tuple(map(QuantizedLayer._make, layers))
        self.inexact = tuple(inexact)  # where convert() took the nearest arithmetic

    def save(self, path: str | os.PathLike[str]) -> None:
        write_whole(path, self.content)


class _Samples:
    """Calibration data, read a sample at a time."""

    def __init__(self, calibration: Any, ports: Ports) -> None:
        if isinstance(calibration, str | bytes | os.PathLike | Mapping):
            raise ArgumentTypeError(
                f"calibration is an array or list of samples, not {type(calibration).__name__}"
            )
        items = calibration() if callable(calibration) else calibration
        self._ports = ports
        if isinstance(items, np.ndarray | Sequence):
            self.items = items
        else:
            # A generator may fill the same array each time.
            self.items = [[np.array(value) for value in self._arrange(item)] for item in items]
        if len(self.items) == 0:
            raise ArgumentError("calibration has no samples")

    def shapes(self) -> tuple[Shape, ...]:
        """The inputs' shapes, whose free dimensions the first sample sets."""
        shapes = []
        for port, value in zip(self._ports.inputs, self._arrange(self.items[0]), strict=True):
            given, declared = np.shape(value), port.shape
            if declared is not None:
                given = ((1,) * len(declared) + given)[len(given) :]
                given = tuple(a if b == FREE else b for a, b in zip(given, declared, strict=True))
            shapes.append(given)
        return tuple(shapes)

    def read(self, sample: int, index: int, shape: Shape) -> Array:
        port, place = self._ports.inputs[index], f"sample {sample}: {self._ports.place(index)}"
        value = self._arrange(self.items[sample])[index]
        if isinstance(value, np.ndarray) and value.dtype.kind == port.dtype.kind == "f":
            value = value.astype(port.dtype, copy=False)
        array = to_array(value, port, place)
        if shape not in (array.shape, (1, *array.shape)):
            raise ArgumentError(f"{place} takes {list(shape)}, but is given {list(array.shape)}")
        return array

    def _arrange(self, item: object) -> tuple[Any, ...]:
        if isinstance(item, Mapping):
            return self._ports.arrange((), item)
        if isinstance(item, list | tuple) and len(item) == len(self._ports.inputs):
            return tuple(item)
        return self._ports.arrange((item,), {})


def _choose(option: str, name: str | None, choices: Mapping[str, int]) -> int:
    if name is not None and name not in choices:
        raise ArgumentError(f"{option} is one of {list(choices)}, not {name!r}")
    return 0 if name is None else choices[name]


def convert(
    model: Model | ModelFile,
    *,
    signature: str | None = None,
    input_shapes: Iterable[Iterable[int]] = (),
    allow_inexact: bool = False,
) -> TFLiteFile:
    """As `isonn convert`."""
    shapes = tuple(map(to_shape, input_shapes))
    return TFLiteFile(*_native.convert(source_of(model).handle, signature, shapes, allow_inexact))


def quantize(
    model: Model | ModelFile,
    calibration: Iterable[Any] | Callable[[], Iterable[Any]],
    *,
    activations: str = "int8",
    input_type: str | None = None,
    output_type: str | None = None,
    ranges: str = "min-max",
    percentile: float = 99.99,
    bias_correction: bool = True,
    dense_per_tensor: bool = False,
    float_layers: Iterable[str] = (),
    threads: int | None = None,
    signature: str | None = None,
    input_shapes: Iterable[Iterable[int]] = (),
) -> TFLiteFile:
    """As `isonn quantize`. `calibration` is an array of samples, an iterable, or gives one.

    A sample is an array, or a list or dictionary of one for each input. It may omit a batch of 1.
    """
    source = source_of(model)
    _, ports = Program(source, Settings(backend="reference", threads=1)).execute(signature)
    samples = _Samples(calibration, ports)
    result = _native.quantize(
        source.handle,
        samples.read,
        len(samples.items),
        _choose("activations", activations, TYPES),
        _choose("input_type", input_type, TYPES),
        _choose("output_type", output_type, TYPES),
        _choose("ranges", ranges, RANGES),
        percentile,
        NO_BIAS_CORRECTION * (not bias_correction) | DENSE_PER_TENSOR * bool(dense_per_tensor),
        (float_layers,) if isinstance(float_layers, str) else tuple(float_layers),
        to_count(threads, "threads"),
        signature,
        tuple(map(to_shape, input_shapes)) or samples.shapes(),
    )
    return TFLiteFile(*result)
