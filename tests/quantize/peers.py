"""The ways to run a model: isonn, TensorFlow's reference kernels, TFLite Micro and onnxruntime.

Inputs and outputs are lists of arrays, each with a leading axis of samples.
"""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import oracle
from harness import assert_same, isonn, report
from tflite_micro import runtime as micro


def calibration(arrays):
    arguments = []
    for i, array in enumerate(arrays):
        np.save(f"calibration{i}.npy", array)
        arguments += ["--calibration", f"calibration{i}.npy"]
    return arguments


def quantize(model, arrays, *options):
    """The report, and what was noted."""
    result = isonn(
        "quantize", model, *calibration(arrays), "-o", "model.tflite", "--json", *options
    )
    return json.loads(result.stdout) | {"notes": result.stderr}


def run_onnxruntime(model, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model, options)
    names = [port.name for port in session.get_inputs()]
    steps = [
        session.run(None, {name: x[None] for name, x in zip(names, sample, strict=True)})
        for sample in zip(*inputs, strict=True)
    ]
    return [np.stack(output) for output in zip(*steps, strict=True)]


def run_isonn(model, inputs, *options):
    for i, array in enumerate(inputs):
        np.save(f"input{i}.npy", array)
    files = [f"input{i}.npy" for i in range(len(inputs))]
    outputs = report("run", model, *files, "--steps", "-o", "out", "--threads", 1, *options)
    return [np.load(f"out/output_{i}.npy") for i in range(len(outputs["outputs"]))]


def run_tensorflow(model, inputs):
    content = Path(model).read_bytes()
    # oracle.run() would turn to the optimized kernels if the reference lacked an operator.
    oracle.wrapper.CreateWrapperFromBuffer(
        content, oracle.BUILTIN_REF, [], [], False, False, 1, False
    )
    steps = oracle.run(content, [list(sample) for sample in zip(*inputs, strict=True)])
    return [np.stack(output) for output in zip(*steps, strict=True)]


def run_micro(written, inputs):
    interpreter = micro.Interpreter.from_file(written["file"], arena_size=1 << 20)
    inputs, steps = [encoded(*pair) for pair in zip(inputs, written["inputs"], strict=True)], []
    for sample in zip(*inputs, strict=True):
        for index, array in enumerate(sample):
            interpreter.set_input(array, index)
        interpreter.invoke()
        outputs = enumerate(written["outputs"])
        steps.append([decoded(interpreter.get_output(i).copy(), port) for i, port in outputs])
    return [np.stack(output) for output in zip(*steps, strict=True)]


def assert_near(actual, expected, tolerance=1e-3):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def encoded(array, port):
    if "scale" in port and array.dtype.kind == "f":
        limits = np.iinfo(port["type"])
        array = np.clip(
            np.round(array / port["scale"]) + port["zero_point"], limits.min, limits.max
        )
    return array.astype(port["type"]).reshape(len(array), *port["shape"])


def decoded(array, port):
    return (array - float(port["zero_point"])) * port["scale"] if "scale" in port else array


def run_written(written, inputs, is_exact=True):
    """The real values of a written model's outputs, on which TensorFlow and isonn must agree."""
    inputs = [encoded(*pair) for pair in zip(inputs, written["inputs"], strict=True)]
    theirs, results = run_tensorflow(written["file"], inputs), []
    ours = run_isonn(written["file"], inputs)
    for own, expected, port in zip(ours, theirs, written["outputs"], strict=True):
        if own.dtype.kind == "f":
            assert_near(own, expected)
        elif is_exact:
            assert_same(own, expected)
        else:
            assert np.abs(own.astype(int) - expected).max() <= 2
        results.append(decoded(own, port))
    return results


def decibels(actual, expected):
    assert actual.shape == expected.shape
    noise = np.sum((actual.astype(np.float64) - expected) ** 2)
    return 10 * np.log10(np.sum(expected.astype(np.float64) ** 2) / noise) if noise else np.inf


def operators_of(model):
    """TensorFlow's names for the builtins that a file uses."""
    names = {code: name for name, code in vars(oracle.schema.BuiltinOperator).items()}
    root = oracle.schema.Model.GetRootAs(Path(model).read_bytes())
    return {names[root.OperatorCodes(i).BuiltinCode()] for i in range(root.OperatorCodesLength())}
