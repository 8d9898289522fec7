"""Files from isonn.quantize() and isonn.convert(), run by TensorFlow Lite, against arithmetic."""

import isonn
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

SAMPLES = np.random.default_rng(2).uniform(-1, 1, (16, 256)).astype(np.float32)


def run_in_tensorflow(tf, path, x):
    interpreter = tf.lite.Interpreter(str(path))
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


@pytest.mark.parametrize(("activations", "tolerance"), [("int8", 0.02), ("int16", 0.01)])
def test_a_quantized_file_stays_near_the_product(tf, product, tmp_path, activations, tolerance):
    content, weights = product
    small = isonn.quantize(
        content, SAMPLES, activations=activations, input_type="float32", output_type="float32"
    )
    small.save(tmp_path / "m.tflite")
    expected = SAMPLES[:1] @ weights
    got = run_in_tensorflow(tf, tmp_path / "m.tflite", SAMPLES[:1])
    assert_allclose(got, expected, atol=tolerance * np.abs(expected).max())
    assert len(small.content) < weights.nbytes / 3
    assert any(layer.type == activations and layer.decibels > 30 for layer in small.layers)


def test_a_converted_file_gives_the_product(tf, product, tmp_path):
    isonn.convert(isonn.load(product[0]), input_shapes=[(256, 256)]).save(tmp_path / "m.tflite")
    got = run_in_tensorflow(tf, tmp_path / "m.tflite", np.eye(256, dtype=np.float32))
    assert_array_equal(got, product[1])


def test_every_form_of_calibration_gives_the_same_file(product):
    def refilling():
        buffer = np.empty((1, 256), np.float32)
        for buffer[0] in SAMPLES:
            yield [buffer]

    expected = isonn.quantize(product[0], SAMPLES).content
    named = [{"x": x} for x in SAMPLES]
    for form in SAMPLES[:, None], SAMPLES.astype(float), SAMPLES.tolist(), named, refilling:
        assert isonn.quantize(product[0], form).content == expected


def test_each_input_is_calibrated_on_its_own_values(dense):
    samples = [{"x": np.float32([0, 1, 255]), "bias": np.float32([0, 0, 0, 510])}]
    model = isonn.load(isonn.quantize(dense, samples).content)
    assert {port.shape[-1]: port.scales for port in model.inputs} == {3: (1.0,), 4: (2.0,)}


def test_options_reach_the_library(product):
    plain = isonn.quantize(product[0], SAMPLES)
    for options in {"ranges": "percentile", "percentile": 90}, {"dense_per_tensor": True}:
        assert isonn.quantize(product[0], SAMPLES, **options).content != plain.content
    kept = isonn.quantize(product[0], SAMPLES, float_layers="*", input_type="uint8")
    assert len(kept.content) > product[1].nbytes
    assert isonn.load(kept.content).inputs[0].type == "uint8"


@pytest.mark.parametrize(
    ("calibration", "options", "message"),
    [
        ([], {}, "no samples"),
        ("samples.npy", {}, "array or list of samples, not str"),
        ([*SAMPLES, SAMPLES[0, :9]], {}, r"sample 16: .* takes \[1, 256\], but is given \[9\]"),
        (SAMPLES.astype(np.uint8), {}, "takes float32.*given uint8"),
        (SAMPLES, {"ranges": "best"}, "one of .*min-max"),
        (SAMPLES, {"float_layers": ["absent"]}, "absent"),
    ],
)
def test_says_what_is_wrong(product, calibration, options, message):
    with pytest.raises(ValueError, match=message):
        isonn.quantize(product[0], calibration, **options)
