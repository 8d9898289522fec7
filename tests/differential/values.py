"""Random shapes, arrays and quantization. The kinds int8, uint8 and int16 are quantized."""

import numpy as np
from model import Quant

QUANTIZED = ("int8", "uint8", "int16")
NONE, RELU, RELU_N1_TO_1, RELU6 = range(4)


def integer(rng, low, high):
    """Both ends are included."""
    return int(rng.integers(low, high + 1))


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def one_in(rng, count):
    return bool(rng.integers(count) == 0)


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size)).astype(np.float32)


def activation(rng):
    return pick(rng, NONE, NONE, RELU, RELU_N1_TO_1, RELU6)


def shape(rng, min_rank=0, max_rank=6, largest=5, may_be_empty=False):
    sizes = [integer(rng, 1, largest) for _ in range(integer(rng, min_rank, max_rank))]
    if sizes and may_be_empty and one_in(rng, 8):
        sizes[rng.integers(len(sizes))] = 0
    return sizes


def array(rng, dtype, sizes, low=None, high=None):
    """Floats are about 1 in size. Integers span their type, and often hit its ends."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(sizes) < 0.5)
    if dtype.kind == "c":
        return np.asarray(rng.normal(size=sizes) + 1j * rng.normal(size=sizes), dtype)
    if dtype.kind == "f":
        drawn = rng.normal(size=sizes) if low is None else rng.uniform(low, high, sizes)
        return np.asarray(drawn, dtype)
    low = np.iinfo(dtype).min if low is None else low
    high = np.iinfo(dtype).max if high is None else high
    drawn = rng.integers(low, high, sizes, dtype, endpoint=True)
    ends = rng.choice(np.array([low, high], dtype), sizes)
    return np.asarray(np.where(rng.random(sizes) < 0.1, ends, drawn), dtype)


def quant(rng, kind, span=None):
    """Quantization whose values span about `span`; None for a kind that has none."""
    if kind not in QUANTIZED:
        return None
    limits = np.iinfo(kind)
    span = log_uniform(rng, 0.5, 30) if span is None else span * rng.uniform(0.5, 2)
    zero_point = 0 if kind == "int16" else integer(rng, limits.min, limits.max)
    return Quant(float(np.float32(span / (limits.max - limits.min))), zero_point)


def tensor(rng, kind, sizes):
    """The arguments of Graph.input or Graph.constant."""
    return array(rng, kind, sizes), quant(rng, kind)
