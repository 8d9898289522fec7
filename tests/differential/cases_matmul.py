"""Matrix products."""

import numpy as np
import values
import weights
from model import Quant, cases
from values import integer, one_in, pick


def size(rng):
    return pick(rng, 1, 4, 16, integer(rng, 1, 12), integer(rng, 13, 70))


@cases("FULLY_CONNECTED", "float32 int8 uint8 int16 dynamic-range int4-weights", count=20)
def fully_connected(model, rng, op, kind):
    depth, outputs, keeps_rank = size(rng), size(rng), one_in(rng, 2)
    x_sizes = [*values.shape(rng, 0, 4, 3), depth]
    if not keeps_rank and depth % 2 == 0 and one_in(rng, 2):
        x_sizes[-1:] = [2, depth // 2]
    x_types = ("int8", "int16", "float32")
    layer = weights.layer(model, rng, kind, x_sizes, [outputs, depth], 0, x_types=x_types)
    options = {
        "fusedActivationFunction": values.activation(rng),
        "keepNumDims": keeps_rank,
        "asymmetricQuantizeInputs": one_in(rng, 2),
        "quantizedBiasType": layer.bias_type,
    }
    inputs = [layer.x, layer.weights, layer.bias]
    model.apply(op, inputs, layer.dtype, layer.quant, FullyConnectedOptions=options)


@cases("FULLY_CONNECTED", "int8 uint8", count=4)
def widening(model, rng, op, kind):
    """With scales of 1, the int16 result is the sum itself."""
    low = -9 if kind == "int8" else 0
    x, w = (values.array(rng, kind, [rows, 20], low, 9) for rows in (3, 5))
    bias = values.array(rng, "int32", [5], -99, 99)
    inputs = [
        model.input(x, Quant(1, 2)),
        model.constant(w, Quant(1)),
        model.constant(bias, Quant(1)),
    ]
    model.apply(op, inputs, "int16", Quant(1), FullyConnectedOptions={})
    if kind == "int8":
        model.expect(((x.astype(int) - 2) @ w.T + bias).astype(np.int16))


@cases("FULLY_CONNECTED", "float32", count=2)
def no_rows(model, rng, op, kind):
    inputs = [model.input(np.zeros([0, 3], kind)), model.constant(values.array(rng, kind, [2, 3]))]
    model.apply(op, inputs, kind, FullyConnectedOptions={})
    model.expect(np.zeros([0, 2], kind))


@cases("BATCH_MATMUL", "float32 int8 int16 dynamic-range", count=16)
def batch_matmul(model, rng, op, kind):
    rows, depth, columns = size(rng), size(rng), size(rng)
    options = {name: one_in(rng, 2) for name in ("adjX", "adjY", "asymmetricQuantizeInputs")}
    batch = values.shape(rng, 0, 3, 3)
    a_sizes, b_sizes = (
        [1 if one_in(rng, 4) else n for n in batch[integer(rng, 0, len(batch)) * one_in(rng, 2) :]]
        for _ in range(2)
    )
    # TensorFlow misplaces these matrices: `misplaced_batches` covers them.
    if kind == "dynamic-range":
        a_sizes, b_sizes = a_sizes[-1:], b_sizes[-1:]
    options["adjX"] &= b_sizes[-1:] != [1]
    a_sizes += [depth, rows] if options["adjX"] else [rows, depth]
    b_sizes += [columns, depth] if options["adjY"] else [depth, columns]
    make = pick(rng, model.input, model.constant)
    if kind == "dynamic-range":
        model.tolerance = weights.DYNAMIC_RANGE_TOLERANCE
        a = model.input(values.array(rng, "float32", a_sizes))
        b = model.constant(values.array(rng, "int8", b_sizes, -127, 127), Quant(0.01))
        model.apply(op, [a, b], "float32", BatchMatMulOptions=options)
    elif kind == "int8" and one_in(rng, 5):
        a = model.input(values.array(rng, kind, a_sizes), Quant(0.1))
        b = make(values.array(rng, kind, b_sizes), Quant(0.2))
        model.apply(op, [a, b], "int32", BatchMatMulOptions=options)
    else:
        a = model.input(values.array(rng, kind, a_sizes), values.quant(rng, kind, 2))
        b = make(values.array(rng, kind, b_sizes), values.quant(rng, kind, 2))
        quant = values.quant(rng, kind, 4 * np.sqrt(depth))
        model.apply(op, [a, b], kind, quant, BatchMatMulOptions=options)


@cases("BATCH_MATMUL", "float32 dynamic-range", count=3)
def misplaced_batches(model, rng, op, kind):
    """Each row of `a` reaches 127, so quantizing it changes nothing."""
    a = values.array(rng, "int8", [2, 3, 5, 4], -127, 127).astype(np.float32)
    a[..., 0, :] = 127
    a *= values.array(rng, "int8", [2, 3, 1, 4], 1, 9)
    b = values.array(rng, "int8", [2, pick(rng, 1, 3), 5, 6], -127, 127)
    right = model.constant(b.astype(kind)) if kind == "float32" else model.constant(b, Quant(1))
    model.apply(op, [model.input(a), right], "float32", BatchMatMulOptions={"adjX": True})
    model.expect(a.swapaxes(-1, -2) @ b)


@cases("BATCH_MATMUL", "float32", count=6)
def empty_or_rank_6(model, rng, op, kind):
    """TensorFlow stops at rank 5."""
    *batch, rows, depth, columns = values.shape(rng, 7, 7, 3)
    rows, depth, columns = (0 if one_in(rng, 4) else n for n in (rows, depth, columns))
    a = values.array(rng, kind, [*batch, rows, depth])
    b = values.array(rng, kind, [*batch[2:], depth, columns])
    model.apply(op, [model.input(a), model.input(b)], kind, BatchMatMulOptions={})
    model.expect(a @ b)
