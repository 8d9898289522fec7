"""Written models run in TensorFlow and TFLite Micro as in isonn, and stay near onnxruntime."""

import numpy as np
import pytest
from harness import report
from networks import NETWORKS, Network
from peers import (
    assert_near,
    decibels,
    operators_of,
    quantize,
    run_micro,
    run_onnxruntime,
    run_written,
)

# TFLite Micro has no CONV_3D or ATAN2, nor EXP or a bilinear resize in int16.
BEYOND_MICRO = {
    "int8": {"three_dimensions"},
    "int16": {"three_dimensions", "curves", "one_dimension", "local_response", "unet"},
}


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
    # A layer's name must stand for the same values in both files, whatever was absorbed into it.
    for index, array in enumerate(inputs):
        np.save(f"x{index}.npy", array[:1])
    found = report("diff", model, "model.tflite", *(f"x{i}.npy" for i in range(len(inputs))))
    assert [row for row in found["layers"] if row["differing"] and row["snr_db"] < 60] == []


@pytest.mark.parametrize("activations", ["int8", "int16"])
@pytest.mark.parametrize("name", NETWORKS)
def test_quantized(name, activations):
    network, model = make(name)
    _, _, least_decibels, floats = NETWORKS[name]
    written = quantize(model, network.samples(100), "--activations", activations)
    inputs = network.samples(12)
    # The last bits of a float logarithm may change how its result is rounded.
    outputs = run_written(written, inputs, is_exact=name != "local_response")
    ratios = [decibels(*pair) for pair in zip(outputs, run_onnxruntime(model, inputs), strict=True)]
    assert min(ratios) > least_decibels + (8 if activations == "int16" else 0), ratios
    assert ("Micro has no kernel" in written["notes"]) == (name in BEYOND_MICRO[activations])
    if name not in BEYOND_MICRO[activations]:
        for theirs, ours in zip(run_micro(written, inputs), outputs, strict=True):
            assert decibels(theirs, ours) > 30
    if activations == "int8":
        assert {layer["operator"] for layer in written["layers"] if layer["float_cause"]} <= floats
    if activations == "int8" and not floats:
        assert "DEQUANTIZE" not in operators_of("model.tflite")


@pytest.mark.parametrize(("name", "operator"), [("unet", "RESIZE"), ("one_dimension", "EXP")])
def test_micro_runs_what_it_lacks_in_int16_as_floats(name, operator):
    network, model = make(name)
    options = "--activations", "int16", "--keep-float", operator
    written, inputs = quantize(model, network.samples(50), *options), network.samples(2)
    assert written["notes"] == ""
    assert decibels(*run_micro(written, inputs), *run_onnxruntime(model, inputs)) > 30


def test_a_norm_keeps_the_small_rows_beside_an_outlier():
    """As in BERT, one value of one token is hundreds of times the others."""
    n, outlier = Network(), np.zeros((6, 256))
    outlier[0, 3] = 200
    x = n.input(6, 256, draw=lambda size: n.random.uniform(-1, 1, size) + outlier)
    model, inputs = n.save(n.LayerNormalization(x, *n.affine(256))), n.samples(20)
    written = quantize(model, inputs, "--activations", "int16")
    assert decibels(*run_written(written, inputs), *run_onnxruntime(model, inputs)) > 35
