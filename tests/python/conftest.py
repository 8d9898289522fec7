"""The tests' models. TensorFlow's converter makes the .tflite ones, once."""

import os
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

DEMO = Path(__file__).resolve().parents[2] / "demo"


@pytest.fixture(scope="session")
def tf():
    import tensorflow

    return tensorflow


@pytest.fixture
def shapes():
    """The int8 demo model's path, inputs for it, and TensorFlow's outputs."""
    arrays = (np.load(DEMO / f"test_{name}.npy")[:, None] for name in ("inputs", "outputs"))
    return DEMO / "shapes.tflite", *arrays


@pytest.fixture
def corpus():
    if not os.environ.get("ISONN_CORPUS"):
        pytest.skip("there is no corpus")
    return Path(os.environ["ISONN_CORPUS"])


def convert(tf, folder, module, **signatures):
    tf.saved_model.save(module, str(folder), signatures=signatures)
    return tf.lite.TFLiteConverter.from_saved_model(str(folder)).convert()


@pytest.fixture(scope="session")
def dense(tf, tmp_path_factory):
    """x [?, 3] and bias [4] give relu(x @ w + bias) and its rows' sums."""
    weights = np.arange(-6, 6, dtype=np.float32).reshape(3, 4)

    @tf.function(input_signature=[tf.TensorSpec([None, 3]), tf.TensorSpec([4])])
    def layer(x, bias):
        hidden = tf.nn.relu(x @ weights + bias)
        return {"hidden": hidden, "sums": tf.reduce_sum(hidden, 1)}

    module = tf.Module()
    module.layer = layer
    return convert(tf, tmp_path_factory.mktemp("dense"), module, serving_default=layer)


@pytest.fixture(scope="session")
def counter(tf, tmp_path_factory):
    """`add` adds x to a total that starts as [1, 2]; `scale` gives the total times a factor."""
    module = tf.Module()
    module.total = tf.Variable([1.0, 2.0])

    @tf.function(input_signature=[tf.TensorSpec([2])])
    def add(x):
        return {"total": module.total.assign_add(x)}

    @tf.function(input_signature=[tf.TensorSpec([None, 1])])
    def scale(factor):
        return {"scaled": module.total * factor}

    module.functions = add, scale
    return convert(tf, tmp_path_factory.mktemp("counter"), module, add=add, scale=scale)


def onnx_model(nodes, inputs, outputs, **constants):
    initializers = [numpy_helper.from_array(np.asarray(v), k) for k, v in constants.items()]
    graph = helper.make_graph(nodes, "test", inputs, outputs, initializers)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {"author": "nobody"})
    return model.SerializeToString()


def port(name, shape, element=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, element, shape)


@pytest.fixture(scope="session")
def picker():
    """x [?, 3] and rows [2] give those rows of x, and the places where x is not zero."""
    nodes = [
        helper.make_node("Gather", ["x", "rows"], ["picked"]),
        helper.make_node("NonZero", ["x"], ["places"]),
    ]
    inputs = [port("x", ["batch", 3]), port("rows", [2], TensorProto.INT64)]
    outputs = [port("picked", [2, 3]), port("places", [2, None], TensorProto.INT64)]
    return onnx_model(nodes, inputs, outputs)


@pytest.fixture(scope="session")
def looper():
    """Adds 1 to x [1], `count` times: a run as long as one likes."""
    count, go = port("count", [], TensorProto.INT64), port("go", [], TensorProto.BOOL)
    body = helper.make_graph(
        [
            helper.make_node("Identity", ["go"], ["again"]),
            helper.make_node("Add", ["before", "one"], ["after"]),
        ],
        "body",
        [port("turn", [], TensorProto.INT64), go, port("before", [1])],
        [port("again", [], TensorProto.BOOL), port("after", [1])],
    )
    loop = helper.make_node("Loop", ["count", "yes", "x"], ["y"], body=body)
    inputs = [count, port("x", [1])]
    return onnx_model([loop], inputs, [port("y", [1])], one=np.ones(1, np.float32), yes=True)


@pytest.fixture(scope="session")
def product():
    """A float model of x [?, 256] @ weights, large enough to use threads, and its weights."""
    weights = np.random.default_rng(1).integers(-3, 4, (256, 256)).astype(np.float32)
    nodes = [helper.make_node("MatMul", ["x", "w"], ["y"])]
    return onnx_model(nodes, [port("x", [None, 256])], [port("y", [None, 256])], w=weights), weights
