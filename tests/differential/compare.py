#!/usr/bin/env python3
"""Compares isonn with TensorFlow's reference kernels on whole .tflite models, fed seeded noise."""

import argparse
import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
import oracle
import values
from model import Model
from run import add_command_options, run_isonn

VERSION_FIELD = 8


def noise(rng, dtype, shape):
    """Wide integers are likely to be indices, so they are kept small."""
    if np.dtype(dtype).kind == "f":
        return values.array(rng, dtype, shape, -1, 1)
    return values.array(rng, dtype, shape, *((0, 9) if np.dtype(dtype).itemsize > 2 else ()))


def without_versions(content):
    """The reference's list of kernels refuses recent versions that its kernels do compute."""
    patched = bytearray(content)
    model = oracle.schema.Model.GetRootAs(patched)
    for index in range(model.OperatorCodesLength()):
        table = model.OperatorCodes(index)._tab
        if offset := table.Offset(VERSION_FIELD):
            struct.pack_into("<i", patched, table.Pos + offset, 1)
    return bytes(patched)


def compare(path, options):
    content, rng, model = path.read_bytes(), np.random.default_rng(options.seed), Model()
    model.tolerance = options.tolerance
    try:
        accepted = without_versions(content)
        interpreter = oracle.open_model(accepted)
        shapes = [[int(size) for size in shape.split("x")] for shape in options.shape]
        for place, index in enumerate(map(int, interpreter.InputIndices())):
            shape = shapes[place] if place < len(shapes) else interpreter.TensorSize(index, 0)
            model.input_arrays.append(noise(rng, interpreter.TensorType(index, 0), shape))
        (wanted,) = oracle.run(accepted, [model.input_arrays])
    except (oracle.RefusedError, ValueError) as error:
        return f"TensorFlow refuses it: {error}"
    with tempfile.TemporaryDirectory() as scratch:
        for backend in options.backend.split(","):
            if fault := run_isonn(model, content, wanted, Path(scratch), options, backend):
                return f"{backend}: {fault}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--shape", action="append", default=[], help="of each input, as 1x640")
    parser.add_argument("--tolerance", type=float, default=1e-3, help="of floats")
    add_command_options(parser)
    options = parser.parse_args()
    failed = 0
    for path in options.models:
        fault = compare(path, options)
        failed += fault is not None
        print(f"{path.name}: {fault or 'same'}", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
