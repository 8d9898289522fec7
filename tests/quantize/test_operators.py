"""The differential suite's one-operator models, converted and quantized, in TensorFlow."""

import fnmatch
import importlib
import json
import subprocess
import zlib
from pathlib import Path

import numpy as np
import oracle
import pytest
import run as differential
from harness import ISONN
from model import GENERATORS, Model
from peers import calibration, decibels, run_micro, run_written

for module in sorted(differential.HERE.glob("cases_*.py")):
    importlib.import_module(module.stem)

# TensorFlow itself fails on these, as docs/operators.md says: infinities, overflows and a long row.
BEYOND_TENSORFLOW = (
    "*extremes",
    "extreme_of_nothing",
    "cast_out_of_range",
    "misplaced_batches",
    "flat_softmax",
)


def cases(kinds, count, operators=None):
    """Each model with its inputs and outputs, which have a leading axis of steps."""
    for generator in GENERATORS:
        function = generator.function
        if (
            (kinds and generator.kind not in kinds)
            or (operators and generator.op not in operators)
            or any(fnmatch.fnmatch(function.__name__, name) for name in BEYOND_TENSORFLOW)
        ):
            continue
        for number in range(min(count, generator.count)):
            name = f"{generator.op}/{generator.kind}/{function.__name__}/{number}"
            model, random = Model(), np.random.default_rng([0, zlib.crc32(name.encode())])
            function(model, random, generator.op, generator.kind)
            Path("source.tflite").write_bytes(content := model.content())
            try:
                wanted = differential.wanted_outputs(model, content)
            except oracle.RefusedError:
                continue
            if model.error or not model.input_arrays:
                continue
            ports = [
                [np.asarray(array) if model.steps else np.asarray(array)[None] for array in arrays]
                for arrays in (model.input_arrays, wanted)
            ]
            if all(array.size for arrays in ports for array in arrays):
                yield name, model, *ports


def write(command, *options):
    """The report, or None for a refusal."""
    arguments = [ISONN, command, "source.tflite", *options, "-o", "model.tflite", "--json"]
    result = subprocess.run(arguments, capture_output=True, text=True, timeout=120)
    assert result.returncode in (0, 1), result.stderr
    return None if result.returncode else json.loads(result.stdout)


RECURRENT = {"UNIDIRECTIONAL_SEQUENCE_LSTM", "SVDF"}
REWRITTEN = {"GATHER", "EMBEDDING_LOOKUP", "DILATE", "PADV2", "UNPACK", "SUM", "DIV", "QUANTIZE"}


@pytest.mark.parametrize(
    ("operators", "count", "least"), [(None, 1, 400), (RECURRENT, 12, 55), (REWRITTEN, 3, 75)]
)
def test_a_conversion_is_exact_or_refused(operators, count, least):
    converted = 0
    for name, model, inputs, wanted in cases(None, count, operators):
        written = write("convert")
        shapes = written and [port["shape"] for port in written["inputs"]]
        if shapes != [list(array.shape[1:]) for array in inputs]:
            continue
        steps = [[np.asarray(array) for array in step] for step in zip(*inputs, strict=True)]
        outputs = zip(*oracle.run(Path("model.tflite").read_bytes(), steps), strict=True)
        for actual, expected in zip(outputs, wanted, strict=True):
            fault = differential.find_fault(
                np.stack(actual), expected, model.tolerance, model.slack
            )
            assert not fault, name
        converted += 1
    assert converted >= least


@pytest.mark.parametrize("activations", ["int8", "int16"])
def test_a_quantized_operator_has_tensorflows_bits(activations):
    quantized = 0
    for name, _, inputs, wanted in cases({"float32", "dynamic-range"}, 2):
        options = "--activations", activations, "--threads", "1"
        if not (written := write("quantize", *calibration(inputs), *options)):
            continue
        for actual, expected in zip(run_written(written, inputs), wanted, strict=True):
            # LOG_SOFTMAX ends at -16 in int8.
            if expected.dtype.kind == "f" and np.isfinite(expected).all() and "LOG_S" not in name:
                assert decibels(actual, expected) > 18, name
        quantized += 1
    assert quantized >= 200


def test_a_plain_lstm_becomes_the_integer_builtin():
    whole = 0
    for name, _, inputs, wanted in cases({"float32"}, 14, {"UNIDIRECTIONAL_SEQUENCE_LSTM"}):
        written = write("quantize", *calibration(inputs))
        if written and [(row["operator"], row["type"]) for row in written["layers"]] == [
            ("LSTM", "int8")
        ]:
            assert decibels(*run_written(written, inputs), *wanted) > 25, name
            assert decibels(*run_micro(written, inputs), *wanted) > 25, name
            whole += 1
    assert whole > 0
