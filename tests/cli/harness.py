"""Runs the command, and makes the small models that its tests use."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

PROJECT = Path(__file__).resolve().parents[2]
ISONN = Path(os.environ.get("ISONN", PROJECT / "build/cli/isonn")).resolve()
DEMO = PROJECT / "demo"
DEMO_MODEL = DEMO / "shapes.tflite"


def isonn(*arguments, status=0, **options):
    command = [ISONN, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == status, result.stderr
    return result


def report(*arguments, status=0):
    return json.loads(isonn(*arguments, "--json", status=status).stdout)


def refusal(*arguments, status=1, **options):
    """The message of a call that fails, and prints no result."""
    result = isonn(*arguments, status=status, **options)
    assert result.stdout == ""
    return result.stderr


def save_model(nodes, inputs, outputs, constants=None, path="model.onnx"):
    """Inputs and outputs map names to (type, shape), and nodes are (op, inputs, output, ...)."""

    def values(ports):
        return [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(t)), shape)
            for name, (t, shape) in ports.items()
        ]

    graph = helper.make_graph(
        [helper.make_node(op, reads, [name], **dict(*more)) for op, reads, name, *more in nodes],
        "test",
        values(inputs),
        values(outputs),
        [numpy_helper.from_array(array, name) for name, array in (constants or {}).items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def identity(shape, dtype="float32"):
    return save_model([("Identity", ["x"], "y")], {"x": (dtype, shape)}, {"y": (dtype, shape)})


def constant_model(*outputs, picture=(1, 3, 64, 64)):
    """Takes a picture, and gives these outputs whatever it shows."""
    constants = {f"c{i}": array for i, array in enumerate(outputs)}
    nodes = [("Identity", [name], f"y_{name}") for name in constants]
    ports = {f"y_{name}": (array.dtype, array.shape) for name, array in constants.items()}
    return save_model(nodes, {"x": ("uint8", picture)}, ports, constants)


def output_of(*arguments):
    isonn("run", *arguments, "-o", "out")
    return np.load("out/output_0.npy")


def input_of_demo(*arguments):
    """What the demo's int8 model is fed."""
    isonn("run", DEMO_MODEL, *arguments, "--dump", "dump")
    return np.load(sorted(Path("dump").glob("*.npy"))[0])


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
