"""Reductions, running sums and searches along an axis."""

import numpy as np
import values
from model import Quant, cases, type_code
from values import integer, one_in, pick

USUAL = "float32 int8 uint8 int16 int32 int64"


def some_axes(rng, rank):
    """They may be negative, repeated, or none."""
    return [integer(rng, -rank, rank - 1) for _ in range(integer(rng, 0, 3) if rank else 0)]


def given(model, rng, integers):
    """Mostly as a constant, and sometimes only when the model runs."""
    array = np.array(integers, np.int32)
    return (model.input if one_in(rng, 5) or not array.size else model.constant)(array)


def reduce(model, rng, op, x, quants, axes):
    """Returns the arguments that make numpy reduce in the same way."""
    options = {"keepDims": one_in(rng, 2)}
    inputs = [model.input(x, quants[0]), given(model, rng, axes)]
    model.apply(op, inputs, x.dtype, quants[1], ReducerOptions=options)
    return {"axis": tuple({axis % x.ndim for axis in axes}), "keepdims": options["keepDims"]}


@cases("MEAN", "float32 int8 uint8 int16", count=20)
@cases("MEAN SUM", "int32 int64", count=5)
@cases("SUM", "float32 uint8", count=10)
def average(model, rng, op, kind):
    sizes = values.shape(rng, may_be_empty=op == "SUM" and kind != "uint8")
    axes = some_axes(rng, len(sizes))
    if one_in(rng, 3):
        sizes, axes = [integer(rng, 1, 2), *(integer(rng, 1, n) for n in (14, 14, 70))], [1, 2]
    x = values.array(rng, kind, sizes, *((-(10**6), 10**6) if kind in ("int32", "int64") else ()))
    x_quant = values.quant(rng, kind, 4)
    y_quant = pick(rng, x_quant, values.quant(rng, kind, 4 if op == "MEAN" else 40))
    reduce(model, rng, op, x, [x_quant, y_quant], axes)


@cases("SUM", "int8 int16", count=10)
def signed_sum(model, rng, op, kind):
    """TensorFlow reads int8 as uint8, and lets int16 wrap."""
    x = values.array(rng, kind, values.shape(rng, 1, may_be_empty=True))
    x_zero, y_zero = (values.quant(rng, kind).zero_point for _ in range(2))
    scale = pick(rng, 1, 2)
    axes = some_axes(rng, x.ndim)
    manner = reduce(model, rng, op, x, [Quant(1, x_zero), Quant(scale, y_zero)], axes)
    total = np.floor((x.astype(np.int64) - x_zero).sum(**manner) / scale + 0.5) + y_zero
    model.expect(np.clip(total, np.iinfo(kind).min, np.iinfo(kind).max).astype(kind))


@cases("REDUCE_MAX REDUCE_MIN", USUAL, count=6)
@cases("REDUCE_ANY REDUCE_ALL", "bool", count=6)
def extreme(model, rng, op, kind):
    x = values.array(rng, kind, values.shape(rng, may_be_empty=kind != "float32"))
    reduce(model, rng, op, x, [values.quant(rng, kind)] * 2, some_axes(rng, x.ndim))


@cases("REDUCE_MAX", "float32", count=1)
def extreme_of_nothing(model, rng, op, kind):
    """TensorFlow gives the lowest finite float."""
    manner = reduce(model, rng, op, np.zeros([2, 0], kind), [None] * 2, [1])
    model.expect(np.zeros([2, 0], kind).max(**manner, initial=-np.inf))


@cases("REDUCE_PROD", "float32 int8 int16 int32 int64")
def product(model, rng, op, kind):
    sizes = values.shape(rng, 1, 4, 3)
    x = values.array(rng, kind, sizes, *((-9, 9) if kind in ("int32", "int64") else ()))
    axes = some_axes(rng, x.ndim)[:2]
    reduce(model, rng, op, x, [values.quant(rng, kind, 1) for _ in range(2)], axes)


def with_ties(rng, kind, sizes):
    return np.asarray(rng.choice(values.array(rng, kind, [pick(rng, 3, 200)]), sizes), kind)


@cases("ARG_MAX ARG_MIN", "float32 int8 uint8 int32 bool", count=5)
def arg(model, rng, op, kind):
    sizes = [*values.shape(rng, 0, 5, 3), pick(rng, 1, 5, 21, 70)]
    x = model.input(with_ties(rng, kind, sizes), values.quant(rng, kind))
    axis = pick(rng, -1, integer(rng, -len(sizes), len(sizes) - 1))
    index_type = pick(rng, "int32", "int64")
    options = {f"Arg{op[4:].title()}Options": {"outputType": type_code(index_type)}}
    model.apply(op, [x, given(model, rng, pick(rng, axis, [axis]))], index_type, **options)


@cases("CUMSUM", "float32 int32 int64")
def cumsum(model, rng, op, kind):
    sizes = values.shape(rng, 1, may_be_empty=True)
    x = model.input(values.array(rng, kind, sizes, -1000, 1000))
    axis = given(model, rng, integer(rng, -len(sizes), len(sizes) - 1))
    options = {"exclusive": one_in(rng, 2), "reverse": one_in(rng, 2)}
    model.apply(op, [x, axis], kind, CumsumOptions=options)


@cases("TOPK_V2", USUAL, count=5)
def top_k(model, rng, op, kind):
    sizes = [*values.shape(rng, 0, 4, 3), integer(rng, 1, 60)]
    quant = values.quant(rng, kind)
    x = model.input(with_ties(rng, kind, sizes), quant)
    k = given(model, rng, pick(rng, sizes[-1], integer(rng, 1, sizes[-1])))
    outputs = [model.tensor(kind, quant), model.tensor(pick(rng, "int32", "int32", "int16"))]
    model.add(op, [x, k], outputs)
