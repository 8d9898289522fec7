"""Fourier transforms."""

import numpy as np
import values
from cases_reshape import parameter, source
from model import cases
from values import integer


@cases("RFFT2D", "float32", count=12)
def rfft2d(model, rng, op, kind):
    x, _ = source(model, rng, kind, values.shape(rng, 2, 4, 9))
    lengths = [2 ** integer(rng, 0, 3), 2 ** integer(rng, 1, 6)]
    model.apply(op, [x, parameter(model, rng, lengths)], "complex64")


@cases("RFFT2D", "float32", count=6)
def any_length(model, rng, op, kind):
    """TensorFlow takes only powers of two."""
    array = values.array(rng, kind, values.shape(rng, 2, 3, 30))
    lengths = [integer(rng, 1, 15), integer(rng, 1, 400)]
    model.apply(op, [model.input(array), model.int32(lengths)], "complex64")
    model.expect(np.fft.rfft2(array, lengths).astype(np.complex64))
