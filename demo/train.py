#!/usr/bin/env python3
"""Trains the demo's classifier, and rewrites the models, labels and sample beside this file.

Needs tensorflow-cpu 2.19.1, onnx and pillow, and about a minute of one core.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import shapes
import tensorflow as tf
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from PIL import Image

FOLDER = Path(__file__).parent
SIZE = 32
TRAINING_COUNT = 16000
TEST_COUNT = 1000
CALIBRATION_COUNT = 300
EPOCHS = 6
BATCH = 32


def build_network() -> Any:
    layers = tf.keras.layers
    picture = tf.keras.Input((SIZE, SIZE, 3), name="picture")
    features = picture
    for layer in (
        layers.Conv2D(16, 3, strides=2, padding="same", use_bias=False),
        layers.Conv2D(24, 3, strides=2, padding="same", use_bias=False),
        layers.DepthwiseConv2D(3, padding="same", use_bias=False),
        layers.Conv2D(32, 1, use_bias=False),
        layers.DepthwiseConv2D(3, strides=2, padding="same", use_bias=False),
        layers.Conv2D(48, 1, use_bias=False),
    ):
        features = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(layer(features)))
    features = layers.GlobalAveragePooling2D()(features)
    return tf.keras.Model(picture, layers.Dense(len(shapes.LABELS), activation="softmax")(features))


def normalize(pictures: NDArray[np.uint8]) -> NDArray[np.float32]:
    return np.asarray(pictures / 127.5 - 1, dtype=np.float32)


def train(pictures: NDArray[np.uint8], classes: NDArray[np.int64]) -> Any:
    network = build_network()
    rate = tf.keras.optimizers.schedules.CosineDecay(0.01, EPOCHS * len(pictures) // BATCH)
    network.compile(tf.keras.optimizers.Adam(rate), "sparse_categorical_crossentropy")
    network.fit(normalize(pictures), classes, batch_size=BATCH, epochs=EPOCHS, verbose=2)
    return network


def convert(network: Any, pictures: NDArray[np.uint8]) -> bytes:
    converter = tf.lite.TFLiteConverter.from_keras_model(network)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([one[np.newaxis]] for one in normalize(pictures))
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def onnx_node(layer: Any) -> tuple[str, list[Any], dict[str, Any]]:
    """The operator, constants and attributes that compute a layer with its channels first."""
    layers, weights = tf.keras.layers, layer.get_weights()
    if isinstance(layer, layers.BatchNormalization):
        return "BatchNormalization", weights, {"epsilon": layer.epsilon}
    if isinstance(layer, layers.ReLU):
        return "Relu", [], {}
    if isinstance(layer, layers.GlobalAveragePooling2D):
        return "ReduceMean", [], {"axes": [2, 3], "keepdims": 0}
    if isinstance(layer, layers.Dense):
        return "Gemm", weights, {}
    window = {"strides": layer.strides, "auto_pad": "SAME_UPPER"}
    if isinstance(layer, layers.DepthwiseConv2D):
        return "Conv", [weights[0].transpose(2, 3, 0, 1)], {**window, "group": weights[0].shape[2]}
    return "Conv", [weights[0].transpose(3, 2, 0, 1)], window


def to_onnx(network: Any) -> bytes:
    """The float network without its softmax, as PyTorch's classifiers come."""
    nodes, constants, source = [], [], "picture"
    for index, layer in enumerate(network.layers[1:]):
        op, arrays, attributes = onnx_node(layer)
        name = "scores" if op == "Gemm" else f"{op.lower()}{index // 3 + 1}"
        own = [numpy_helper.from_array(array, f"{name}.{i}") for i, array in enumerate(arrays)]
        nodes.append(helper.make_node(op, [source, *(c.name for c in own)], [name], **attributes))
        constants += own
        source = name
    real = onnx.TensorProto.FLOAT
    picture = helper.make_tensor_value_info("picture", real, ["batch", 3, SIZE, SIZE])
    scores = helper.make_tensor_value_info("scores", real, ["batch", len(shapes.LABELS)])
    graph = helper.make_graph(nodes, "shapes", [picture], [scores], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())


def reference_outputs(model: bytes, inputs: NDArray[np.int8]) -> NDArray[np.int8]:
    """What TensorFlow Lite's reference kernels give."""
    kernels = tf.lite.experimental.OpResolverType.BUILTIN_REF
    interpreter = tf.lite.Interpreter(model_content=model, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    outputs = []
    for one in inputs:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], one[np.newaxis])
        interpreter.invoke()
        outputs.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0])
    return np.stack(outputs)


def quantize(pictures: NDArray[np.uint8]) -> NDArray[np.int8]:
    return (pictures.astype(np.int16) - 128).astype(np.int8)


def main() -> None:
    tf.keras.utils.set_random_seed(1)
    pictures, classes = shapes.generate(TRAINING_COUNT, SIZE, seed=1)
    network = train(pictures, classes)
    model = convert(network, pictures[:CALIBRATION_COUNT])
    pictures, classes = shapes.generate(TEST_COUNT, SIZE, seed=2)
    right = np.count_nonzero(reference_outputs(model, quantize(pictures)).argmax(1) == classes)
    print(f"the int8 model gets {right} of {TEST_COUNT} new pictures right")

    (FOLDER / "shapes.tflite").write_bytes(model)
    (FOLDER / "shapes.onnx").write_bytes(to_onnx(network))
    (FOLDER / "labels.txt").write_text("".join(f"{label}\n" for label in shapes.LABELS))
    sample = shapes.draw("star", 96, 0, np.random.default_rng(3))
    Image.fromarray(sample).save(FOLDER / "star.png", optimize=True)
    # For the tests, which hold isonn to TensorFlow's bits without needing TensorFlow.
    inputs = quantize(pictures[:4])
    np.save(FOLDER / "test_inputs.npy", inputs)
    np.save(FOLDER / "test_outputs.npy", reference_outputs(model, inputs))


if __name__ == "__main__":
    main()
