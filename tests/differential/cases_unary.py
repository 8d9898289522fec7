"""Elementwise operators of one input."""

import numpy as np
import values
from model import Quant, cases
from values import one_in, pick

POSITIVE = ("SQRT", "RSQRT", "LOG")


def options_of(rng, op):
    if op == "LEAKY_RELU":
        return {"LeakyReluOptions": {"alpha": pick(rng, 0.0, 0.01, 0.2, 1.7, -0.5)}}
    return {"GeluOptions": {"approximate": one_in(rng, 2)}} if op == "GELU" else {}


@cases("ABS NEG SIGN FLOOR CEIL ROUND SQUARE SQRT RSQRT EXP LOG SIN COS TANH", "float32", count=3)
@cases("LOGISTIC ELU HARD_SWISH GELU LEAKY_RELU ZEROS_LIKE", "float32", count=4)
@cases("RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1", "float32", count=3)
@cases("ABS NEG SIGN ZEROS_LIKE", "int32", count=3)
@cases("NEG ZEROS_LIKE", "int64", count=3)
@cases("SIGN", "float64", count=2)
@cases("LOGICAL_NOT", "bool", count=3)
def plain(model, rng, op, kind):
    x = values.array(rng, kind, values.shape(rng, may_be_empty=True))
    if kind == "float32":
        x = np.round(x * 8) / 2 if one_in(rng, 3) else x * pick(rng, 1, 8)
        x = np.asarray(np.abs(x) if op in POSITIVE else x, kind)
    model.apply(op, [model.input(x)], kind, **options_of(rng, op))


@cases("SQRT RSQRT LOG EXP TANH LOGISTIC ABS NEG FLOOR CEIL ROUND SIN SQUARE", "float32", count=1)
def extremes(model, rng, op, kind):
    x = np.array([np.inf, -np.inf, np.nan, 0, -0.0, -1, 1e-30, 200, -200], kind)
    model.apply(op, [model.input(x)], kind)


def sweep(rng, kind, low=None):
    """Every 8-bit value, or thousands of int16 ones."""
    limits = np.iinfo(kind)
    low = limits.min if low is None else low
    if kind == "int16":
        return values.array(rng, kind, [3, 1001], low, limits.max)
    return rng.permutation(np.arange(low, limits.max + 1)).astype(kind).reshape(1, -1)


@cases("RELU RELU6 LEAKY_RELU", "int8 uint8 int16", count=6)
@cases("RELU_N1_TO_1 RELU_0_TO_1 GELU", "int8 uint8", count=4)
@cases("HARD_SWISH", "int8 uint8", count=12)
@cases("ABS EXP LOG RSQRT", "int8 int16")
@cases("ELU", "int8")
def quantized(model, rng, op, kind):
    x_quant = values.quant(rng, kind, 10 if op == "EXP" else None)
    y_quant = x_quant if one_in(rng, 4) else values.quant(rng, kind)
    x = sweep(rng, kind, x_quant.zero_point if op == "RSQRT" else None)
    model.apply(op, [model.input(x, x_quant)], kind, y_quant, **options_of(rng, op))


@cases("LOGISTIC TANH", "int8 uint8 int16", count=10)
def sigmoid(model, rng, op, kind):
    x_quant = values.quant(rng, kind)
    if kind == "int16":
        y_quant = Quant(2.0**-15)
        x_quant = pick(rng, x_quant, x_quant, Quant(2.0 ** values.integer(rng, -13, -10)))
    elif op == "LOGISTIC":
        y_quant = Quant(1 / 256, np.iinfo(kind).min)
    else:
        y_quant = Quant(1 / 128, np.iinfo(kind).min + 128)
    model.apply(op, [model.input(sweep(rng, kind), x_quant)], kind, y_quant)


@cases("ABS", "int16", count=2)
def unscaled(model, rng, op, kind):
    model.apply(op, [model.input(sweep(rng, kind))], kind)


@cases("EXP", "int8", count=1)
def huge_results(model, rng, op, kind):
    model.apply(op, [model.input(np.array([0, 3, 30, 127], kind), Quant(1))], kind, Quant(1))
