"""The tensors of operators with weights, in each kind of model."""

from dataclasses import dataclass

import numpy as np
import values
from model import Quant, type_code
from values import one_in, pick

DYNAMIC_RANGE_TOLERANCE = 1e-2


@dataclass
class Layer:
    x: int
    weights: int
    bias: int | None
    dtype: str
    quant: Quant | None  # of the output
    bias_type: int = 0  # for the option quantizedBiasType


def weights_of(rng, x_type, is_int4, sizes, axis, per_channel):
    """Weights from about -1 to 1. Some channels are far smaller than others."""
    if x_type == "uint8":
        return values.array(rng, "uint8", sizes), values.quant(rng, "uint8", 2)
    limit = 7 if is_int4 else 127
    scales = values.log_uniform(rng, pick(rng, 0.3, 1e-3), 1, sizes[axis] if per_channel else 1)
    array = values.array(rng, "int8", sizes, -limit, limit)
    return array, Quant(scales / limit, 0, axis)


def layer(model, rng, kind, x_sizes, sizes, axis, *, x_types=("int8", "int16"), **allowed):
    """`x_types` go with int4 weights. `allowed` may fix per_channel, has_bias or narrow_sums."""
    channels = sizes[axis]
    free = [0] if one_in(rng, 4) else []
    has_bias = allowed.get("has_bias", not one_in(rng, 4))
    is_int4 = kind == "int4-weights"
    x_type = pick(rng, *x_types) if is_int4 else "float32" if kind == "dynamic-range" else kind
    x_array, x_quant = values.tensor(rng, x_type, x_sizes)
    x = model.input(x_array, x_quant, free)
    float_bias = values.array(rng, "float32", [channels])
    if kind == "float32":
        make = model.input if one_in(rng, 5) else model.constant
        weights = make(values.array(rng, kind, sizes))
        return Layer(x, weights, model.constant(float_bias) if has_bias else None, kind, None)

    per_channel = allowed.get("per_channel", not one_in(rng, 3))
    array, quant = weights_of(rng, x_type, is_int4, sizes, axis, per_channel)
    weights = model.constant(array, quant, "int4" if is_int4 else None)
    if x_type == "float32":
        model.tolerance = DYNAMIC_RANGE_TOLERANCE
        return Layer(x, weights, model.constant(float_bias) if has_bias else None, x_type, None)

    narrow_sums = x_type == "int16" and allowed.get("narrow_sums", one_in(rng, 3))
    bias_type = "int64" if x_type == "int16" and not narrow_sums else "int32"
    steps = np.iinfo(x_type).max - np.iinfo(x_type).min
    bias = None
    if has_bias:
        bias_quant = Quant(x_quant.scale * np.asarray(quant.scale))
        bias_array = values.array(rng, bias_type, [channels], -steps * 30, steps * 30)
        bias = model.constant(bias_array, bias_quant)
    span = x_quant.scale * steps * np.sqrt(array.size / channels) * pick(rng, 1, 1, 0.1)
    y_quant = values.quant(rng, x_type, span)
    return Layer(x, weights, bias, x_type, y_quant, type_code("int32") if narrow_sums else 0)
