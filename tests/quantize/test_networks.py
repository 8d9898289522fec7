"""Written models run in TensorFlow as in isonn, and stay near what onnxruntime gives."""

import pytest
from harness import report
from networks import NETWORKS, Network
from peers import assert_near, decibels, operators_of, quantize, run_onnxruntime, run_written


def make(name):
    build, opset, _, _ = NETWORKS[name]
    network = Network(opset)
    return network, network.save(build(network))


@pytest.mark.parametrize("name", NETWORKS)
def test_converted(name):
    network, model = make(name)
    inputs = network.samples(3)
    outputs = run_written(report("convert", model, "-o", "model.tflite"), inputs)
    for actual, expected in zip(outputs, run_onnxruntime(model, inputs), strict=True):
        assert_near(actual, expected, 1e-4)


@pytest.mark.parametrize("activations", ["int8", "int16"])
@pytest.mark.parametrize("name", NETWORKS)
def test_quantized(name, activations):
    network, model = make(name)
    _, _, least_decibels, floats = NETWORKS[name]
    written = quantize(model, network.samples(100), "--activations", activations)
    inputs = network.samples(12)
    outputs = run_written(written, inputs)
    ratios = [decibels(*pair) for pair in zip(outputs, run_onnxruntime(model, inputs), strict=True)]
    assert min(ratios) > least_decibels + (8 if activations == "int16" else 0), ratios
    if activations == "int8":
        assert {layer["operator"] for layer in written["layers"] if layer["float_cause"]} <= floats
    if activations == "int8" and not floats:
        assert "DEQUANTIZE" not in operators_of("model.tflite")
