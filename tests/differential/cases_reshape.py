"""Operators on shapes, and the helpers that the other cases of moving data share."""

import math

import numpy as np
import values
from model import cases
from values import integer, one_in, pick

NUMBERS = "float32 int8 uint8 int16 int32 int64"
PLAIN = f"{NUMBERS} bool"


def source(model, rng, kind, sizes):
    """An input, some of whose axes the file leaves open, and its quantization."""
    array, quant = values.tensor(rng, kind, sizes)
    free = [axis for axis in range(len(sizes)) if one_in(rng, 6)]
    return model.input(array, quant, free), quant


def parameter(model, rng, integers, dtype=np.int32):
    """A list that is now and then given only at run time."""
    array = np.array(integers, dtype)
    return model.input(array) if one_in(rng, 3) or array.size == 0 else model.constant(array)


def any_axis(rng, rank):
    return integer(rng, -rank, rank - 1)


@cases("RESHAPE", PLAIN, count=4)
def reshape(model, rng, op, kind):
    sizes = values.shape(rng, may_be_empty=True)
    x, quant = source(model, rng, kind, sizes)
    cut = integer(rng, 0, len(sizes))
    target = [int(size) for size in rng.permutation([*sizes[:cut], math.prod(sizes[cut:])])]
    if one_in(rng, 2):
        target[rng.integers(len(target))] = -1
    if one_in(rng, 4) and target != [0]:
        model.apply(op, [x], kind, quant, ReshapeOptions={"newShape": target})
    else:
        model.apply(op, [x, parameter(model, rng, target)], kind, quant)


@cases("SQUEEZE", PLAIN, count=3)
def squeeze(model, rng, op, kind):
    sizes = [pick(rng, 1, size) for size in values.shape(rng, may_be_empty=True)]
    x, quant = source(model, rng, kind, sizes)
    units = [axis for axis, size in enumerate(sizes) if size == 1] * 2
    axes = [axis - pick(rng, 0, len(sizes)) for axis in units if one_in(rng, 3)][:8]
    model.apply(op, [x], kind, quant, SqueezeOptions={"squeezeDims": axes})


@cases("EXPAND_DIMS", PLAIN, count=3)
def expand_dims(model, rng, op, kind):
    sizes = values.shape(rng, may_be_empty=True)
    x, quant = source(model, rng, kind, sizes)
    axis = parameter(model, rng, any_axis(rng, len(sizes) + 1), pick(rng, np.int32, np.int64))
    model.apply(op, [x, axis], kind, quant)


@cases("SHAPE RANK", "float32 int8 bool", count=4)
def measure(model, rng, op, kind):
    x, _ = source(model, rng, kind, values.shape(rng, may_be_empty=True))
    if op == "RANK":
        model.apply(op, [x], "int32")
    else:
        dtype, code = pick(rng, ("int32", 2), ("int64", 4))
        model.apply(op, [x], dtype, ShapeOptions={"outType": code})


@cases("RANGE", "float32 int32 int64")
def ranges(model, rng, op, kind):
    unit = pick(rng, 0.1, 0.25, 0.3) if kind == "float32" else 1
    sign, start = pick(rng, -1, 1), integer(rng, -20, 20)
    bounds = [start, start + sign * integer(rng, 0, 90), sign * integer(rng, 1, 4)]
    model.apply(op, [parameter(model, rng, bound * unit, kind) for bound in bounds], kind)


@cases("BROADCAST_ARGS", "int32 int64")
def broadcast_args(model, rng, op, kind):
    sizes = values.shape(rng, may_be_empty=True)
    pair = [[pick(rng, 1, size) for size in sizes[cut:]] for cut in rng.permutation([0, 2])]
    model.apply(op, [parameter(model, rng, each, kind) for each in pair], kind)
