"""Gathers, scatters and their kin."""

import numpy as np
import values
from cases_reshape import NUMBERS, PLAIN, parameter, source
from model import Quant, cases
from values import integer, one_in, pick


def positions(rng, leading, sizes):
    """Indices [*leading, len(sizes)] into axes of those sizes."""
    return rng.integers(0, sizes, [*leading, len(sizes)])


@cases("GATHER", PLAIN, count=6)
def gather(model, rng, op, kind):
    sizes = values.shape(rng, 1, 4)
    axis = integer(rng, 0, len(sizes) - 1)
    batch = pick(rng, 0, integer(rng, 0, axis))
    x, quant = source(model, rng, kind, sizes)
    indices = rng.integers(0, sizes[axis], sizes[:batch] + values.shape(rng, 0, 2, 4, True))
    if indices.ndim > batch and one_in(rng, 3):
        batch -= indices.ndim
    options = {"axis": axis - pick(rng, 0, len(sizes)), "batchDims": batch}
    indices = parameter(model, rng, indices, pick(rng, np.int16, np.int32, np.int64))
    model.apply(op, [x, indices], kind, quant, GatherOptions=options)


@cases("GATHER", "int4", count=2)
def gather_nibbles(model, rng, op, kind):
    table, ids = values.array(rng, "int8", [9, 5], -8, 7), rng.integers(0, 9, 4, np.int32)
    inputs = [model.constant(table, Quant(0.5), kind), model.input(ids)]
    model.apply(op, inputs, "int8", Quant(0.5), GatherOptions={})
    model.expect(table[ids])


@cases("GATHER_ND", PLAIN, count=4)
def gather_nd(model, rng, op, kind):
    sizes = values.shape(rng, 1, 5)
    x, quant = source(model, rng, kind, sizes)
    indices = positions(rng, values.shape(rng, 0, 2), sizes[: integer(rng, 1, len(sizes))])
    indices = parameter(model, rng, indices, pick(rng, np.int16, np.int32, np.int64))
    model.apply(op, [x, indices], kind, quant)


@cases("GATHER GATHER_ND EMBEDDING_LOOKUP SCATTER_ND", "float32", count=2)
def index_out_of_range(model, rng, op, kind):
    index = pick(rng, -1, 3, 2**31 - 1, -(2**31))
    x, indices = model.input(np.ones([3, 2], kind)), model.input(np.full([3, 1], index, np.int32))
    inputs = {"EMBEDDING_LOOKUP": [indices, x], "SCATTER_ND": [indices, x, model.int32([3, 2])]}
    model.apply(op, inputs.get(op, [x, indices]), kind)
    model.error = "is out of range"


@cases("EMBEDDING_LOOKUP", "float32 int8 uint8 dynamic-range int4", count=4)
def embedding_lookup(model, rng, op, kind):
    sizes = values.shape(rng, 2, 4, 8)
    ids = model.input(rng.integers(0, sizes[0], integer(rng, 1, 9), np.int32))
    if kind not in ("dynamic-range", "int4"):
        table, quant = values.tensor(rng, kind, sizes)
        model.apply(op, [ids, model.constant(table, quant)], kind, quant)
        return
    quant = Quant(values.log_uniform(rng, 0.01, 1, pick(rng, 1, sizes[0])))
    if kind == "int4":
        table = model.constant(values.array(rng, "int8", sizes, -8, 7), quant, kind)
    else:
        table = model.constant(values.array(rng, pick(rng, "int8", "uint8"), sizes), quant)
    model.apply(op, [ids, table], "float32")


@cases("SCATTER_ND", "float32 int8 uint8 int32 int64 bool", count=4)
def scatter_nd(model, rng, op, kind):
    sizes, leading = values.shape(rng, 1, 4), values.shape(rng, 1, 2, 3)
    depth = integer(rng, 1, len(sizes))
    indices = parameter(model, rng, positions(rng, leading, sizes[:depth]))
    updates = model.input(values.array(rng, kind, leading + sizes[depth:], 0, 12))
    model.apply(op, [indices, updates, parameter(model, rng, sizes)], kind)


@cases("SPARSE_TO_DENSE", "float32 int8 uint8 int32 int64", count=4)
def sparse_to_dense(model, rng, op, kind):
    sizes, dtype = values.shape(rng, 1, 4), pick(rng, np.int32, np.int64)
    indices = np.unique(positions(rng, [integer(rng, 1, 6)], sizes), axis=0)
    numbers = values.array(rng, kind, pick(rng, [], [len(indices)]))
    background = values.array(rng, kind, [])
    if numbers.ndim == 0:  # TensorFlow documents one value for all, but refuses it
        dense = np.full(sizes, background)
        dense[tuple(indices.T)] = numbers
        model.expect(dense)
    if len(sizes) == 1 and one_in(rng, 2):
        indices = indices[:, 0]
    inputs = [parameter(model, rng, each, dtype) for each in (indices, sizes)]
    inputs += [model.input(numbers), model.input(background)]
    model.apply(op, inputs, kind, SparseToDenseOptions={})


@cases("SEGMENT_SUM", "float32 int32", count=5)
def segment_sum(model, rng, op, kind):
    sizes = values.shape(rng, 1, 4, 7)
    ids = np.cumsum([0, *rng.integers(0, 2, sizes[0] - 1)])
    x = model.input(values.array(rng, kind, sizes, -99, 99))
    model.apply(op, [x, parameter(model, rng, ids)], kind)


@cases([f"UNSORTED_SEGMENT_{name}" for name in ("SUM", "PROD", "MIN", "MAX")], "float32 int32", 4)
def unsorted_segments(model, rng, op, kind):
    sizes, count = values.shape(rng, 1, 3, 4), integer(rng, 1, 5)
    ids = rng.integers(-1, count, sizes[: integer(rng, 1, len(sizes))])
    x = model.input(values.array(rng, kind, sizes, -2, 2))
    model.apply(op, [x, parameter(model, rng, ids), parameter(model, rng, count)], kind)
    model.tolerance = 0 if op.endswith(("MIN", "MAX")) else model.tolerance


@cases("ONE_HOT", "float32 int8 uint8 int32 int64 bool", count=4)
def one_hot(model, rng, op, kind):
    sizes, depth = values.shape(rng, 0, 4), integer(rng, 1, 6)
    indices = values.array(rng, pick(rng, "int32", "int64"), sizes, -1, depth)
    inputs = [model.input(indices), parameter(model, rng, depth)]
    inputs += [parameter(model, rng, values.array(rng, kind, []), kind) for _ in range(2)]
    model.apply(op, inputs, kind, OneHotOptions={"axis": integer(rng, -1, len(sizes))})


@cases("MATRIX_DIAG", NUMBERS, count=2)
def matrix_diag(model, rng, op, kind):
    model.apply(op, [model.input(values.array(rng, kind, values.shape(rng, 1, 4)))], kind)


@cases("MATRIX_SET_DIAG", NUMBERS, count=3)
def matrix_set_diag(model, rng, op, kind):
    sizes = values.shape(rng, 2, 5)
    x, quant = source(model, rng, kind, sizes)
    diagonal = values.array(rng, kind, [*sizes[:-2], min(sizes[-2:])])
    model.apply(op, [x, model.input(diagonal, quant)], kind, quant)


@cases("REVERSE_SEQUENCE", "float32 uint8 int16 int32 int64", count=3)
def reverse_sequence(model, rng, op, kind):
    sizes = values.shape(rng, 2, 5)
    batch, sequence = (int(axis) for axis in rng.permutation(len(sizes))[:2])
    x, quant = source(model, rng, kind, sizes)
    lengths = rng.integers(0, sizes[sequence] + 1, sizes[batch])
    lengths = parameter(model, rng, lengths, pick(rng, np.int32, np.int64))
    options = {"batchDim": batch, "seqDim": sequence}
    model.apply(op, [x, lengths], kind, quant, ReverseSequenceOptions=options)


@cases("WHERE", "float32 int8 uint8 int32 int64 bool", count=3)
def where(model, rng, op, kind):
    array = values.array(rng, "int8", values.shape(rng, 1, may_be_empty=True), 0, 1).astype(kind)
    model.apply(op, [model.input(array)], "int64")


@cases("UNIQUE", NUMBERS, count=3)
def unique(model, rng, op, kind):
    array = rng.choice(values.array(rng, kind, [9]), integer(rng, 1, 40))
    dtype, code = pick(rng, ("int32", 2), ("int64", 4))
    outputs = [model.tensor(kind), model.tensor(dtype)]
    model.add(op, [model.input(array)], outputs, UniqueOptions={"idxOutType": code})


@cases("BUCKETIZE", "float32 float64 int32 int64", count=3)
def bucketize(model, rng, op, kind):
    boundaries = sorted(rng.integers(-10, 10, integer(rng, 1, 8)) / 2)
    array = (rng.integers(-12, 12, values.shape(rng, 0, 4)) / 2).astype(kind)
    model.apply(op, [model.input(array)], "int32", BucketizeOptions={"boundaries": boundaries})
