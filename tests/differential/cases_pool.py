"""Pools."""

import struct

import numpy as np
import values
from cases_conv import channel_count, window
from model import Quant, cases
from values import integer, one_in


@cases("L2_POOL_2D", "float32")
@cases("AVERAGE_POOL_2D MAX_POOL_2D", "float32 int8 uint8 int16", count=12)
def pool(model, rng, op, kind):
    sizes, kernel, options = window(rng, dilates=False)
    options["filterHeight"], options["filterWidth"] = sizes if one_in(rng, 4) else kernel
    array, quant = values.tensor(rng, kind, [integer(rng, 1, 3), *sizes, channel_count(rng)])
    model.apply(op, [model.input(array, quant)], kind, quant, Pool2DOptions=options)


@cases("AVERAGE_POOL_2D MAX_POOL_2D", "int8 uint8", count=2)
def unequal_scales(model, rng, op, kind):
    """TensorFlow ignores the output's scale."""
    array = values.array(rng, kind, [1, 2, 2, 9], 0, 100)
    options = {"padding": 1, "strideH": 1, "strideW": 1, "filterHeight": 2, "filterWidth": 2}
    x = model.input(array, Quant(1))
    model.apply(op, [x], kind, Quant(2, 5), Pool2DOptions=options)
    pooled = (np.max if op == "MAX_POOL_2D" else np.mean)(array, (1, 2), keepdims=True)
    model.expect((np.floor(pooled / 2 + 0.5) + 5).astype(kind))


@cases("MaxPoolingWithArgmax2D MaxUnpooling2D", "float32")
def mediapipe_pools(model, rng, op, kind):
    rows, columns, height, width, depth = (integer(rng, 1, 4) for _ in range(5))
    custom = struct.pack("<10i", 1, columns, rows, columns, rows, 0, 0, 0, 0, 0)
    x = values.array(rng, kind, [2, height, rows, width, columns, depth])
    windows = x.transpose(0, 1, 3, 5, 2, 4).reshape(2, height, width, depth, -1)
    largest, indices = windows.max(-1), (windows.argmax(-1) + 0.1).astype(kind)
    whole = [2, height * rows, width * columns, depth]
    if op == "MaxUnpooling2D":
        model.apply(op, [model.input(largest), model.input(indices)], kind, custom=custom)
        model.expect(np.where(x == x.max((2, 4), keepdims=True), x, 0).reshape(whole))
    else:
        outputs = [model.tensor(kind), model.tensor(kind)]
        model.add(op, [model.input(x.reshape(whole))], outputs, custom=custom)
        model.expect(largest, indices)


@cases("AVERAGE_POOL_2D MAX_POOL_2D", "float32 int8", count=2)
def empty(model, rng, op, kind):
    sizes = [2, 2, 2, 2]
    sizes[integer(rng, 0, 3)] = 0
    array, quant = values.tensor(rng, kind, sizes)
    options = {"strideH": 1, "strideW": 1, "filterHeight": 2, "filterWidth": 2}
    model.apply(op, [model.input(array, quant)], kind, quant, Pool2DOptions=options)
    model.expect(array)
