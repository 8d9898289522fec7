"""Convolutions."""

import struct

import numpy as np
import values
import weights
from model import cases
from values import integer, one_in, pick

SAME, VALID = 0, 1
KINDS = "float32 int8 uint8 int16 dynamic-range"


def channel_count(rng):
    return pick(rng, 1, 2, 3, 8, 16, integer(rng, 1, 12), integer(rng, 13, 40))


def window(rng, axes="HW", dilates=True):
    """The input's sizes, the kernel's, and the options."""
    options = {"padding": pick(rng, SAME, VALID), "fusedActivationFunction": values.activation(rng)}
    usual = pick(rng, None, None, 1, 3)
    sizes, kernel = [], []
    for axis in axes:
        kernel.append(usual or integer(rng, 1, 5 if len(axes) == 2 else 3))
        options[f"stride{axis}"] = pick(rng, 1, 1, 2, 3)
        dilation = pick(rng, 1, 1, 1, 2, 3) if dilates else 1
        if dilates:
            options[f"dilation{axis}Factor"] = dilation
        least = (kernel[-1] - 1) * dilation + 1 if options["padding"] == VALID else 1
        sizes.append(least + integer(rng, 0, 24 // len(axes)))
    return sizes, kernel, options


@cases("CONV_2D", KINDS + " int4-weights", count=24)
def conv(model, rng, op, kind):
    sizes, kernel, options = window(rng)
    groups = 1 if kind in ("uint8", "dynamic-range") else pick(rng, 1, 1, 1, 2, 3)
    depth, outputs = channel_count(rng), channel_count(rng) * groups
    x_sizes = [integer(rng, 1, 3), *sizes, depth * groups]
    layer = weights.layer(model, rng, kind, x_sizes, [outputs, *kernel, depth], 0, has_bias=True)
    options["quantizedBiasType"] = layer.bias_type
    inputs = [layer.x, layer.weights, layer.bias]
    model.apply(op, inputs, layer.dtype, layer.quant, Conv2DOptions=options)


@cases("DEPTHWISE_CONV_2D", KINDS + " int4-weights", count=16)
def depthwise(model, rng, op, kind):
    sizes, kernel, options = window(rng)
    depth, multiplier = channel_count(rng), pick(rng, 1, 1, 1, 2, 3, 8)
    options["depthMultiplier"] = multiplier
    x_sizes, filter_sizes = [integer(rng, 1, 3), *sizes, depth], [1, *kernel, depth * multiplier]
    allowed = {"has_bias": True, "narrow_sums": False, "x_types": ["int8"]}
    if kind == "dynamic-range":
        allowed["per_channel"] = True
    layer = weights.layer(model, rng, kind, x_sizes, filter_sizes, 3, **allowed)
    inputs = [layer.x, layer.weights, layer.bias]
    model.apply(op, inputs, layer.dtype, layer.quant, DepthwiseConv2DOptions=options)


@cases("CONV_3D", "float32", count=12)
def conv_3d(model, rng, op, kind):
    sizes, kernel, options = window(rng, "DHW")
    depth, outputs = integer(rng, 1, 5), integer(rng, 1, 10)
    layer = weights.layer(model, rng, kind, [2, *sizes, depth], [*kernel, depth, outputs], 4)
    inputs = [layer.x, layer.weights] + [layer.bias] * (layer.bias is not None)
    model.apply(op, inputs, kind, Conv3DOptions=options)


def convolved_sizes(sizes, kernel, options, axes):
    for size, taps, axis in zip(sizes, kernel, axes, strict=True):
        span = (taps - 1) * options.get(f"dilation{axis}Factor", 1) + 1
        stride = options[f"stride{axis}"]
        yield (size + stride - (1 if options["padding"] == SAME else span)) // stride


def transposed_inputs(model, rng, layer, shape):
    make = model.input if one_in(rng, 4) else model.constant
    inputs = [make(np.array(shape, np.int32)), layer.weights, layer.x]
    return inputs + [layer.bias] * (layer.bias is not None)


@cases("TRANSPOSE_CONV", KINDS, count=12)
def transposed(model, rng, op, kind):
    sizes, kernel, options = window(rng, dilates=False)
    batch, depth, outputs = integer(rng, 1, 2), channel_count(rng), channel_count(rng)
    x_sizes = [batch, *convolved_sizes(sizes, kernel, options, "HW"), depth]
    allowed = {"per_channel": True} if kind == "dynamic-range" else {}
    layer = weights.layer(model, rng, kind, x_sizes, [outputs, *kernel, depth], 0, **allowed)
    options["quantizedBiasType"] = layer.bias_type
    inputs = transposed_inputs(model, rng, layer, [batch, *sizes, outputs])
    model.apply(op, inputs, layer.dtype, layer.quant, TransposeConvOptions=options)


@cases("CONV_3D_TRANSPOSE", "float32", count=12)
def transposed_3d(model, rng, op, kind):
    sizes, kernel, options = window(rng, "DHW")
    depth, outputs = integer(rng, 1, 5), integer(rng, 1, 10)
    x_sizes = [2, *convolved_sizes(sizes, kernel, options, "DHW"), depth]
    layer = weights.layer(model, rng, kind, x_sizes, [*kernel, outputs, depth], 3)
    inputs = transposed_inputs(model, rng, layer, [2, *sizes, outputs])
    model.apply(op, inputs, kind, Conv3DOptions=options)


@cases("CONV_2D DEPTHWISE_CONV_2D", "float32 int8", count=2)
def no_batch(model, rng, op, kind):
    sizes, axis = ([4, 1, 1, 4], 0) if op == "CONV_2D" else ([1, 1, 1, 4], 3)
    layer = weights.layer(model, rng, kind, [0, 2, 3, 4], sizes, axis, per_channel=False)
    name = "Conv2DOptions" if op == "CONV_2D" else "DepthwiseConv2DOptions"
    options = {name: {"strideH": 1, "strideW": 1}}
    model.apply(op, [layer.x, layer.weights, layer.bias], kind, layer.quant, **options)
    model.expect(np.zeros([0, 2, 3, 4], kind))


@cases("CONV_2D", "float16-weights")
def half_weights(model, rng, op, kind):
    sizes, kernel, options = window(rng)
    depth, outputs = channel_count(rng), channel_count(rng)
    inputs = [model.input(values.array(rng, "float32", [1, *sizes, depth]))]
    for shape in [outputs, *kernel, depth], [outputs]:
        stored = model.constant(values.array(rng, "float16", shape))
        inputs.append(model.apply("DEQUANTIZE", [stored], "float32", shape=shape))
    model.apply(op, inputs, "float32", Conv2DOptions=options)


@cases("Convolution2DTransposeBias", "float32", count=12)
def mediapipe_transposed(model, rng, op, kind):
    kernel, strides, is_same = rng.integers(1, 5, 2), rng.integers(1, 4, 2), one_in(rng, 2)
    sizes, depth, outputs = rng.integers(1, 7, 2), integer(rng, 1, 5), integer(rng, 1, 5)
    x = values.array(rng, kind, [2, *sizes, depth])
    w, bias = values.array(rng, kind, [outputs, *kernel, depth]), values.array(rng, kind, [outputs])
    custom = struct.pack("<3i", 1 if is_same else 2, strides[1], strides[0])
    model.apply(op, [model.input(x), model.constant(w), model.constant(bias)], kind, custom=custom)

    full = (sizes - 1) * strides + kernel
    y = np.tile(bias, [2, *full, 1])
    for row, column in np.ndindex(*sizes):
        top, left = row * strides[0], column * strides[1]
        patch = np.einsum("ni,ohwi->nhwo", x[:, row, column], w)
        y[:, top : top + kernel[0], left : left + kernel[1]] += patch
    padding = np.maximum(kernel - (sizes - 1) % strides - 1, 0) * is_same
    start, end = padding // 2, padding // 2 + full - padding
    model.expect(y[:, start[0] : end[0], start[1] : end[1]])
