"""Softmax, the norms, and circle's operators, which numpy checks."""

import numpy as np
import values
from model import Quant, RawOptions, cases
from values import integer, one_in, pick


def rows(model, rng, kind, max_rank=4):
    sizes = [*values.shape(rng, 0, max_rank - 1, 3), pick(rng, 1, 2, 10, integer(rng, 1, 300))]
    array = values.array(rng, kind, sizes)
    if kind == "float32":
        array *= pick(rng, 1, 30)
    return model.input(array, values.quant(rng, kind, values.log_uniform(rng, 0.1, 200)))


@cases("SOFTMAX", "float32 int8 uint8 int16", count=20)
def softmax(model, rng, op, kind):
    x = rows(model, rng, kind, 4 if kind == "int16" else 6)
    dtype, quant = kind, None
    if kind == "int16":
        quant = Quant(2**-15)
    elif kind != "float32":
        dtype = "int16" if one_in(rng, 4) else kind
        quant = Quant(2.0 ** -np.iinfo(dtype).bits, np.iinfo(dtype).min)
    beta = pick(rng, 1, 1, rng.uniform(0.1, 3))
    model.apply(op, [x], dtype, quant, SoftmaxOptions={"beta": beta})


@cases("SOFTMAX", "int8", count=3)
def flat_softmax(model, rng, op, kind):
    """TensorFlow aborts on a sum of 512 or more."""
    count = pick(rng, 1024, 4096, 16384)
    x = model.input(np.full([1, count], integer(rng, -128, 127), kind), Quant(0.1))
    model.apply(op, [x], kind, Quant(2**-8, -128), SoftmaxOptions={"beta": 1})
    model.expect(np.full([1, count], -128, kind))


@cases("LOG_SOFTMAX", "float32 int8 uint8", count=16)
def log_softmax(model, rng, op, kind):
    quant = None if kind == "float32" else Quant(1 / 16, np.iinfo(kind).max)
    model.apply(op, [rows(model, rng, kind)], kind, quant)


@cases("L2_NORMALIZATION", "float32 int8 uint8", count=12)
def l2_norm(model, rng, op, kind):
    quant = None if kind == "float32" else Quant(1 / 128, np.iinfo(kind).min + 128)
    model.apply(op, [rows(model, rng, kind)], kind, quant, L2NormOptions={})


@cases("LOCAL_RESPONSE_NORMALIZATION", "float32")
def local_response(model, rng, op, kind):
    """The reference kernel leaves out the last channel of the window."""
    x, radius = values.array(rng, kind, values.shape(rng, 4, 4, 8)), integer(rng, 0, 9)
    bias, alpha, beta = rng.uniform(0.1, 2, 3)
    options = {"radius": radius, "bias": bias, "alpha": alpha, "beta": beta}
    model.apply(op, [model.input(x)], kind, LocalResponseNormalizationOptions=options)
    channels = np.arange(x.shape[-1])
    if radius < x.shape[-1]:
        sums = (x * x) @ (abs(channels[:, None] - channels) <= radius)
        model.expect((x * (bias + alpha * sums) ** -beta).astype(kind))


@cases("INSTANCE_NORM", "float32")
def instance_norm(model, rng, op, kind):
    x = values.array(rng, kind, [size + 1 for size in values.shape(rng, 3, 4)])
    axes, channels = ((1, 2), x.shape[3]) if x.ndim == 4 else ((2,), x.shape[1])
    scale, bias = (values.array(rng, kind, [pick(rng, 1, channels, channels)]) for _ in range(2))
    has_relu = one_in(rng, 2)
    options = RawOptions(254, ("Float32", 0.01), ("Int8", int(has_relu)))
    model.apply(
        op, [model.input(x), model.constant(scale), model.constant(bias)], kind, raw=options
    )
    y = (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 0.01)
    y = y * scale + bias if x.ndim == 4 else y * scale[:, None] + bias[:, None]
    model.expect(np.maximum(y, 0) if has_relu else y)


@cases("RMS_NORM", "float32")
def rms_norm(model, rng, op, kind):
    x = values.array(rng, kind, values.shape(rng, 2, 4, 9))
    scale = values.array(rng, kind, [pick(rng, 1, x.shape[-1])])
    options = RawOptions(250, ("Float32", 0.01))
    model.apply(op, [model.input(x), model.constant(scale)], kind, raw=options)
    model.expect(x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.01) * scale)


@cases("ROPE", "float32")
def rope(model, rng, op, kind):
    """Each pair of values, as a complex number, turns by its angle."""
    half = integer(rng, 1, 8)
    x = values.array(rng, kind, [*values.shape(rng, 3, 3), 2 * half])
    angles = values.array(rng, kind, [1, 1, pick(rng, 1, x.shape[2]), half])
    tables = [model.input(np.tile(function(angles), 2)) for function in (np.sin, np.cos)]
    model.apply(op, [model.input(x), *tables], kind, raw=RawOptions(249, ("Int32", 0)))
    turned = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * angles)
    model.expect(np.concatenate([turned.real, turned.imag], -1).astype(kind))


@cases("SOFTMAX LOG_SOFTMAX L2_NORMALIZATION", "float32", count=3)
def empty(model, rng, op, kind):
    x = np.zeros(pick(rng, [0], [0, 3], [3, 0], [2, 0, 3]), kind)
    model.apply(op, [model.input(x)], kind)
    model.expect(x)
