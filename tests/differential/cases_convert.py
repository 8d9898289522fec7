"""Casts, quantizing, and the parts of complex numbers."""

import numpy as np
import values
from model import Quant, cases
from values import integer, one_in, pick

CAST_TYPES = "float32 float16 float64 int8 uint8 int16 uint16 int32 uint32 int64 bool complex64"
BITCAST_TYPES = "float32 int8 uint8 int16 uint16 int32 uint32 int64"
REQUANTIZED = {
    "int8": ("int8", "uint8"),
    "uint8": ("int8", "uint8"),
    "int16": ("int8", "int16", "int32"),
    "int32": ("int8", "int16"),
}


@cases("CAST", CAST_TYPES)
def cast(model, rng, op, kind):
    target = pick(rng, *CAST_TYPES.split())
    sizes = values.shape(rng, may_be_empty=True)
    x = values.array(rng, kind, sizes)
    if x.dtype.kind in "fc":  # what becomes of a float outside the target's range is not defined
        x = np.asarray((np.abs(x) if target.startswith("u") else x) * 20, kind)
    model.apply(op, [model.input(x)], target)


@cases("CAST", "int4", count=2)
def cast_nibbles(model, rng, op, kind):
    x = values.array(rng, "int8", [3, 2 * integer(rng, 1, 40)], -8, 7)
    model.apply(op, [model.constant(x, dtype=kind)], "float32")


@cases("CAST", "float32", count=1)
def cast_out_of_range(model, rng, op, kind):
    """TensorFlow's result depends on the processor."""
    model.apply(op, [model.input(np.array([1e20, -1e20, np.nan], kind))], "int32")
    model.expect(np.array([2**31 - 1, -(2**31), 0], np.int32))


@cases("BITCAST", BITCAST_TYPES, count=3)
def bitcast(model, rng, op, kind):
    target = pick(rng, *BITCAST_TYPES.split()[1:])
    parts = np.dtype(target).itemsize // np.dtype(kind).itemsize
    sizes = values.shape(rng, 0, 4) + [parts] * (parts > 1)
    model.apply(op, [model.input(values.array(rng, kind, sizes))], target)


def quant_along(rng, kind, sizes):
    """For the whole tensor, or for each channel along some axis."""
    if not sizes or not one_in(rng, 3):
        return values.quant(rng, kind)
    axis = integer(rng, 0, len(sizes) - 1)
    channels = [values.quant(rng, kind) for _ in range(sizes[axis])]
    return Quant([q.scale for q in channels], [q.zero_point for q in channels], axis)


@cases("QUANTIZE", "float32", count=24)
def quantize(model, rng, op, kind):
    target, sizes = pick(rng, *values.QUANTIZED), values.shape(rng)
    quant = quant_along(rng, target, sizes)
    x = values.array(rng, kind, sizes) * 4
    if np.isscalar(quant.scale) and one_in(rng, 2):  # at or next to ties
        x = (values.array(rng, "int32", [500], -300, 300) + 0.5) * quant.scale
    model.apply(op, [model.input(np.asarray(x, kind))], target, quant, np.shape(x))


@cases("QUANTIZE", "float32", count=1)
def quantize_extremes(model, rng, op, kind):
    """TensorFlow's result depends on the processor."""
    x = np.array([np.inf, 1e20, -np.inf, np.nan], kind)
    model.apply(op, [model.input(x)], "int8", Quant(1, -5))
    model.expect(np.array([127, 127, -128, -5], np.int8))


@cases("QUANTIZE", "int8 uint8 int16 int32", count=10)
def requantize(model, rng, op, kind):
    target = pick(rng, *REQUANTIZED[kind])
    bounds = (-(2**17), 2**17) if kind == "int32" else ()
    x = values.array(rng, kind, [*values.shape(rng, 0, 2, may_be_empty=True), 67], *bounds)
    x_quant, y_quant = (values.quant(rng, k, 4) or Quant(3.3e-5) for k in (kind, target))
    if one_in(rng, 4):
        y_quant.scale = x_quant.scale * pick(rng, 1, 1, 2, 4)
    model.apply(op, [model.input(x, x_quant)], target, y_quant)


@cases("DEQUANTIZE", "float16 int8 uint8 int16", count=6)
def dequantize(model, rng, op, kind):
    sizes = values.shape(rng)
    quant = quant_along(rng, kind, sizes) if kind.endswith("8") else values.quant(rng, kind)
    x = pick(rng, model.input, model.constant)(values.array(rng, kind, sizes), quant)
    model.tolerance = 0
    model.apply(op, [x], "float32")


@cases("DEQUANTIZE", "int4", count=4)
def dequantize_nibbles(model, rng, op, kind):
    x = values.array(rng, "int8", values.shape(rng, 1, 3), -8, 7)
    quant = Quant(values.log_uniform(rng, 0.01, 1, pick(rng, 1, len(x))))
    model.apply(op, [model.constant(x, quant, kind)], "float32")


@cases("FAKE_QUANT", "float32")
def fake_quant(model, rng, op, kind):
    low = rng.uniform(-3, 0.5)
    options = {"min": low, "max": low + rng.uniform(0.5, 5), "numBits": pick(rng, 2, 4, 8, 16)}
    x = model.input(values.array(rng, kind, values.shape(rng)))
    model.apply(op, [x], kind, FakeQuantOptions=options)


@cases("REAL IMAG COMPLEX_ABS", "complex64", count=3)
def complex_part(model, rng, op, kind):
    x = values.array(rng, kind, values.shape(rng, may_be_empty=True)) * pick(rng, 1, 1e30)
    model.apply(op, [model.input(np.asarray(x, kind))], "float32")
