"""Elementwise operators of two inputs, SELECT and ADD_N."""

import numpy as np
import values
from model import Quant, cases
from values import QUANTIZED, integer, one_in, pick

USUAL = "float32 int8 uint8 int16 int32 int64"
BITS = "int8 uint8 int16 uint16 int32 uint32"
COMPARISONS = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL"


def broadcast_shapes(rng, count=2, max_rank=4, may_be_empty=True):
    """TensorFlow broadcasts most operators only up to some rank."""
    if one_in(rng, 3):
        return [values.shape(rng, may_be_empty=may_be_empty)] * count
    whole = values.shape(rng, 0, max_rank, may_be_empty=may_be_empty)
    if whole and one_in(rng, 2):
        whole[-1] = integer(rng, 15, 70)

    def part():
        kept = whole[pick(rng, 0, integer(rng, 0, len(whole))) :]
        return [1 if one_in(rng, 3) else size for size in kept]

    return [whole if one_in(rng, 3) else part() for _ in range(count)]


def operands(model, rng, arrays, quants=(None, None)):
    constant = pick(rng, None, None, 0, 1)
    return [
        (model.constant if index == constant and array.size else model.input)(array, quant)
        for index, (array, quant) in enumerate(zip(arrays, quants, strict=True))
    ]


def without(array, value):
    return np.asarray(np.where(array == value, value ^ 1, array), array.dtype)


def activation(rng, op):
    return {f"{op.title()}Options": {"fusedActivationFunction": values.activation(rng)}}


def span_of(quant, kind):
    return quant.scale * 2 ** np.iinfo(kind).bits


@cases("ADD SUB MUL", "float32 int8 uint8 int16", count=20)
@cases("ADD SUB MUL", "int32 int64")
@cases("MUL", "uint32 complex64", count=4)
def arithmetic(model, rng, op, kind):
    limit = 2**30 if kind == "int32" else 2**62
    limit = limit if op != "MUL" else int(limit**0.5)
    bounds = (-limit + 1, limit - 1) if kind in ("int32", "int64") else ()
    shapes = broadcast_shapes(rng, max_rank=6)
    arrays = [values.array(rng, kind, sizes, *bounds) for sizes in shapes]
    quants, y_quant = [values.quant(rng, kind) for _ in shapes], None
    if kind in QUANTIZED:
        spans = [span_of(quant, kind) for quant in quants]
        y_quant = values.quant(rng, kind, np.prod(spans) / 3 if op == "MUL" else sum(spans))
    options = {"MulOptions": {}} if kind in ("uint32", "complex64") else activation(rng, op)
    model.apply(op, operands(model, rng, arrays, quants), kind, y_quant, **options)


@cases("ADD SUB", "int16")
def power_of_two_scales(model, rng, op, kind):
    exponents = rng.permutation([-12, -12 - integer(rng, 0, 4)])
    sizes = values.shape(rng, 2, 4)
    inputs = [model.input(values.array(rng, kind, sizes), Quant(2.0**e)) for e in exponents]
    options = {f"{op.title()}Options": {"potScaleInt16": not one_in(rng, 3)}}
    model.apply(op, inputs, kind, Quant(2.0**-12), version=3, **options)


@cases("ADD MUL", "int16", count=4)
def unscaled(model, rng, op, kind):
    arrays = [values.array(rng, kind, sizes, -150, 150) for sizes in broadcast_shapes(rng)]
    model.apply(op, operands(model, rng, arrays), kind, **activation(rng, op))


@cases("DIV", "float32 int32")
@cases("DIV", "uint8", count=16)
def divide(model, rng, op, kind):
    a, b = (values.array(rng, kind, sizes) for sizes in broadcast_shapes(rng, max_rank=5))
    quants, y_quant = [values.quant(rng, kind, 4) for _ in range(2)], values.quant(rng, kind, 2)
    if kind == "int32":
        b = without(without(b >> integer(rng, 8, 30), 0), -1)
    elif kind in QUANTIZED:
        is_small = np.abs(a.astype(int) - quants[0].zero_point) < 8  # see small_quotients
        a = np.asarray(np.where(is_small, a ^ 128, a), kind)
        b = without(b, quants[1].zero_point)
    model.apply(op, operands(model, rng, [a, b], quants), kind, y_quant, **activation(rng, op))


@cases("DIV", "int8 uint8", count=2)
def small_quotients(model, rng, op, kind):
    """TensorFlow has no int8 kernel, and in uint8 shifts small quotients by over 31 bits."""
    a, b = values.array(rng, kind, [90], 0, 127), values.array(rng, kind, [90], 1, 127)
    b |= 1  # no quotient is a tie
    model.apply(op, [model.input(x, Quant(1)) for x in (a, b)], kind, Quant(1), DivOptions={})
    model.expect(np.round(a / b).astype(kind))


@cases("FLOOR_DIV FLOOR_MOD", "float32 int8 int16 int32", count=5)
@cases("FLOOR_MOD", "int64", count=5)
def floor_divide(model, rng, op, kind):
    a, b = (values.array(rng, kind, sizes) for sizes in broadcast_shapes(rng))
    if kind != "float32":
        b = without(without(b >> integer(rng, 0, np.iinfo(kind).bits - 3), 0), -1)
    model.apply(op, operands(model, rng, [a, b]), kind)


@cases("DIV FLOOR_DIV FLOOR_MOD", "int32", count=1)
def by_zero(model, rng, op, kind):
    model.apply(op, [model.input(np.array(x, kind)) for x in ([1, 2], [1, 0])], kind)
    model.error = "division by zero"


@cases("POW", "float32 int32", count=6)
def power(model, rng, op, kind):
    bounds = [(0.1, 4), (-3, 3)] if kind == "float32" else [(-9, 9), (0, 9)]
    shapes = broadcast_shapes(rng)
    arrays = [values.array(rng, kind, s, *ends) for s, ends in zip(shapes, bounds, strict=True)]
    model.apply(op, operands(model, rng, arrays), kind)


@cases("MINIMUM MAXIMUM", USUAL, count=5)
@cases("LOGICAL_AND LOGICAL_OR", "bool", count=5)
def one_encoding(model, rng, op, kind):
    arrays = [values.array(rng, kind, sizes) for sizes in broadcast_shapes(rng, max_rank=5)]
    quant = values.quant(rng, kind)
    model.apply(op, operands(model, rng, arrays, [quant] * 2), kind, quant)


@cases("MINIMUM MAXIMUM", "int8", count=1)
def unequal_scales(model, rng, op, kind):
    """TensorFlow compares the stored values."""
    a, b = (values.array(rng, kind, [40], -30, 30) for _ in range(2))
    model.apply(op, [model.input(a, Quant(2)), model.input(b, Quant(1, 3))], kind, Quant(1))
    model.expect(getattr(np, op.lower())(2 * a, b - 3))


@cases("SQUARED_DIFFERENCE", "float32 int8 int32")
def squared_difference(model, rng, op, kind):
    bounds = (-20000, 20000) if kind == "int32" else ()
    arrays = [values.array(rng, kind, sizes, *bounds) for sizes in broadcast_shapes(rng)]
    quants = [values.quant(rng, kind, 4) for _ in arrays]
    model.apply(op, operands(model, rng, arrays, quants), kind, values.quant(rng, kind, 30))


@cases("PRELU", "float32 int8 uint8")
def prelu(model, rng, op, kind):
    sizes = values.shape(rng, 1, 4, 9)
    slopes = [1 if one_in(rng, 2) else size for size in sizes[integer(rng, 0, len(sizes) - 1) :]]
    x = model.input(values.array(rng, kind, sizes), values.quant(rng, kind, 8))
    alpha = model.constant(values.array(rng, kind, slopes), values.quant(rng, kind, 1))
    model.apply(op, [x, alpha], kind, values.quant(rng, kind, 8))


@cases("ATAN2", "float32 float64", count=3)
@cases("ADD_N", "float32 int32", count=4)
def equal_shapes(model, rng, op, kind):
    sizes, count = values.shape(rng), 2 if op == "ATAN2" else integer(rng, 2, 5)
    inputs = [model.input(values.array(rng, kind, sizes, -1000, 1000)) for _ in range(count)]
    model.apply(op, inputs, kind)


@cases("BITWISE_XOR RIGHT_SHIFT", BITS, count=3)
def bitwise(model, rng, op, kind):
    a, b = (values.array(rng, kind, sizes) for sizes in broadcast_shapes(rng))
    if op == "RIGHT_SHIFT":
        b = values.array(rng, kind, b.shape, max(np.iinfo(kind).min, -3), 40)
    model.apply(op, operands(model, rng, [a, b]), kind)


@cases(COMPARISONS, "float32 int8 uint8 int32 int64", count=4)
@cases("EQUAL NOT_EQUAL", "bool", count=3)
@cases(COMPARISONS, "int16", count=2)
def compare(model, rng, op, kind):
    choices = values.array(rng, kind, [pick(rng, 3, 100)])
    arrays = [np.asarray(rng.choice(choices, sizes), kind) for sizes in broadcast_shapes(rng)]
    quants = [values.quant(rng, kind)] * 2
    if kind != "int16" and one_in(rng, 2):
        quants[1] = values.quant(rng, kind)
    model.apply(op, operands(model, rng, arrays, quants), "bool")
    if kind == "int16":  # TensorFlow has kernels for only some of these
        model.expect(getattr(np, op.lower())(*arrays))


@cases("SELECT SELECT_V2", USUAL + " uint32 bool", count=4)
def select(model, rng, op, kind):
    if op == "SELECT":
        sizes = values.shape(rng, 0, 5)
        shapes = [pick(rng, sizes, sizes[:1], []), sizes, sizes]
    else:
        shapes = broadcast_shapes(rng, 3, 5)
    quant = values.quant(rng, kind)
    condition = model.input(values.array(rng, "bool", shapes[0]))
    choices = operands(model, rng, [values.array(rng, kind, s) for s in shapes[1:]], [quant] * 2)
    sizes = sizes if op == "SELECT" else np.broadcast_shapes(*shapes)
    model.apply(op, [condition, *choices], kind, quant, sizes)


@cases("ADD MUL MAXIMUM", "float32", count=1)
def extremes(model, rng, op, kind):
    """TensorFlow cuts infinite results down to the largest float, and may drop a NaN."""
    a, b = np.array([np.inf, np.nan, 2], kind), np.array([2, 2, np.nan], kind)
    options = {} if op == "MAXIMUM" else {f"{op.title()}Options": {}}
    model.apply(op, [model.input(a), model.input(b)], kind, **options)
    model.expect(np.array([np.inf, np.nan, np.nan], kind))
