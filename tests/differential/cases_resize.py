"""Resizes."""

import numpy as np
import values
from model import Quant, cases
from values import integer, one_in, pick

TABLES = {
    "RESIZE_BILINEAR": "ResizeBilinearOptions",
    "RESIZE_NEAREST_NEIGHBOR": "ResizeNearestNeighborOptions",
}


@cases(TABLES, "float32 int8 uint8 int16", count=16)
def resize(model, rng, op, kind):
    sizes = [integer(rng, 1, 2), integer(rng, 1, 20), integer(rng, 1, 20), pick(rng, 1, 3, 17)]
    target = [
        pick(rng, 1, 2 * size, integer(rng, 1, 45), integer(rng, 1, 45)) for size in sizes[1:3]
    ]
    options = pick(rng, {}, {"alignCorners": True}, {"halfPixelCenters": True})
    array, quant = values.tensor(rng, kind, sizes)
    make = model.input if one_in(rng, 4) else model.constant
    inputs = [model.input(array, quant), make(np.array(target, np.int32))]
    model.apply(op, inputs, kind, quant, **{TABLES[op]: options})


@cases(TABLES, "int8", count=1)
def unequal_scales(model, rng, op, kind):
    """TensorFlow ignores the output's scale."""
    inputs = [model.input(np.full([1, 2, 2, 1], 40, kind), Quant(1)), model.int32([3, 5])]
    model.apply(op, inputs, kind, Quant(2, -3), **{TABLES[op]: {}})
    model.expect(np.full([1, 3, 5, 1], 17, kind))
