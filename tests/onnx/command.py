"""Runs an ONNX model through the isonn command, and compares outputs with expected ones."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

TIME_LIMIT_SECONDS = 600
BAD_MODEL_STATUS = 1
# The command reads and writes the types that numpy lacks as wider ones.
FILE_TYPES = {"bfloat16": np.float32, "int4": np.int8, "uint4": np.uint8}
# Each value may be off by this share of itself, and by a tenth of that share of the largest.
TOLERANCES = {"float16": 4e-3, "bfloat16": 2e-2}
FLOAT_TOLERANCE = 1e-3


class RefusedError(Exception):
    """The command ended with its status for a bad model or input."""


def as_stored(array):
    return array.astype(FILE_TYPES.get(array.dtype.name, array.dtype))


def run(isonn, model, inputs, options=()):
    """Returns the model's outputs for `inputs`, which are in graph order."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = [folder / f"input_{index}.npy" for index in range(len(inputs))]
        for path, array in zip(paths, inputs, strict=True):
            np.save(path, as_stored(array))
        command = [isonn, "run", model, *paths, "--output-dir", folder, *options]
        done = subprocess.run(
            command, capture_output=True, errors="replace", timeout=TIME_LIMIT_SECONDS
        )
        if done.returncode == BAD_MODEL_STATUS and "Sanitizer" not in done.stderr:
            raise RefusedError(done.stderr.strip().replace(f"{model}: ", ""))
        if done.returncode != 0:
            raise subprocess.SubprocessError(f"status {done.returncode}: {done.stderr[:2000]}")
        count = len(list(folder.glob("output_*.npy")))
        return [np.load(folder / f"output_{index}.npy") for index in range(count)]


def value_fault(actual, expected):
    tolerance = TOLERANCES.get(expected.dtype.name, FLOAT_TOLERANCE)
    expected = as_stored(expected)
    if expected.dtype.kind in "fc":
        largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
        is_right = np.isclose(actual, expected, tolerance, tolerance * largest / 10, equal_nan=True)
    else:
        is_right = actual == expected
    wrong = np.flatnonzero(~is_right)
    if wrong.size == 0:
        return None
    first = f"{actual.flat[wrong[0]]}, not {expected.flat[wrong[0]]}, at {wrong[0]}"
    return f"{wrong.size} of {expected.size} values differ, first {first}"


def find_fault(outputs, expected, compare=value_fault):
    """Returns what is wrong with the outputs, or None."""
    found = [f"{array.dtype}{list(array.shape)}" for array in outputs]
    wanted = [f"{as_stored(array).dtype}{list(array.shape)}" for array in expected]
    if found != wanted:
        return f"outputs are {found}, not {wanted}"
    for index, pair in enumerate(zip(outputs, expected, strict=True)):
        if fault := compare(*pair):
            return f"output {index}: {fault}"
    return None
