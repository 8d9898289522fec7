"""What each option of quantize and convert does, and how bad input is refused."""

import os
import resource
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
from harness import DEMO_MODEL, ISONN, assert_same, isonn, refusal, report
from networks import Network
from peers import decibels, operators_of, quantize, run_onnxruntime, run_written
from PIL import Image


def perceptron():
    n = Network()
    return n, n.save(n.dense(n.Relu(n.dense(n.input(20), 20, 16)), 16, 4))


def types_of(written):
    return [port["type"] for port in (*written["inputs"], *written["outputs"])]


@pytest.mark.parametrize(
    ("activations", "ports"),
    [("int8", "uint8"), ("int8", "float32"), ("int16", "float32"), ("int16", "int16")],
)
def test_types_of_ports(activations, ports):
    n, model = perceptron()
    options = "--activations", activations, "--input-type", ports, "--output-type", ports
    written, inputs = quantize(model, n.samples(200), *options), n.samples(9)
    assert types_of(written) == [ports, ports]
    assert decibels(*run_written(written, inputs), *run_onnxruntime(model, inputs)) > 30


def test_the_report_has_the_error_that_onnxruntime_shows():
    n, model = perceptron()
    inputs = n.samples(8)
    written = quantize(model, inputs)
    (actual,), (expected,) = run_written(written, inputs), run_onnxruntime(model, inputs)
    first, last = written["layers"]
    assert last["snr_db"] == pytest.approx(decibels(actual, expected), abs=0.01)
    assert last["largest_error"] == pytest.approx(np.abs(actual - expected).max(), rel=1e-3)
    assert first["weight_bytes"] == 20 * 16 + 4 * 16
    assert written["bytes"] == Path("model.tflite").stat().st_size


@pytest.mark.parametrize(
    ("pattern", "types"),
    [
        ("relu2", ["float32", "int8"]),
        ("add4", ["int8", "float32"]),
        ("fully_connected", ["float32"] * 2),
        ("re*2", ["float32", "int8"]),
    ],
)
def test_layers_left_in_float(pattern, types):
    n, model = perceptron()
    written, inputs = quantize(model, n.samples(200), "--keep-float", pattern), n.samples(9)
    assert [layer["type"] for layer in written["layers"]] == types == types_of(written)
    assert decibels(*run_written(written, inputs), *run_onnxruntime(model, inputs)) > 30


def test_ranges_give_up_outliers():
    _, model = perceptron()
    values = np.random.default_rng(0).normal(0, 1, (2000, 20)).astype(np.float32)
    values[7, :2] = -50, 50

    def width(*options):
        return 255 * quantize(model, [values], *options)["inputs"][0]["scale"]

    assert width() == pytest.approx(100)
    assert width("--percentile", 99) == pytest.approx(np.ptp(np.percentile(values, [1, 99])), 0.02)
    assert 6 < width("--ranges", "kl") < 20


def test_bias_correction_removes_the_mean_error():
    n = Network()
    x = n.input(256, draw=lambda size: n.random.uniform(0.9, 1.1, size))
    model, inputs = n.save(n.dense(x, 256, 32)), n.samples(64)
    (expected,) = run_onnxruntime(model, inputs)

    def mean_error(*options):
        (actual,) = run_written(quantize(model, inputs, "--activations", "int16", *options), inputs)
        return np.abs((actual - expected).mean(0)).mean()

    assert mean_error() < 0.05 * mean_error("--no-bias-correction")


def test_weights_have_a_scale_for_each_channel():
    n = Network()
    sizes = np.float32([1, 1, 1, 0.01])
    model = n.save(n.MatMul(n.input(64), n.weights(64, 4) * sizes))
    inputs = n.samples(50)
    (expected,) = run_onnxruntime(model, inputs)

    def small_channel(*options):
        (actual,) = run_written(quantize(model, inputs, "--activations", "int16", *options), inputs)
        return decibels(actual[..., 3], expected[..., 3])

    assert small_channel() > 35 and small_channel("--dense-per-tensor") < 15


def test_pictures_calibrate_as_their_array_does_and_their_scaling_is_kept():
    n = Network()
    model = n.save(n.conv(n.input(3, 4, 4), 3, 2))
    pixels = n.random.integers(0, 256, (6, 4, 4, 3), np.uint8)
    Path("photos/more").mkdir(parents=True)
    for index, picture in enumerate(pixels):
        Image.fromarray(picture).save(f"photos/{'more/' * (index > 2)}{index}.PNG")
    inputs = [(pixels.transpose(0, 3, 1, 2).astype(np.float32) - 64) / 32]
    (expected,) = run_written(quantize(model, inputs), inputs)
    options = "--calibration", "photos", "--mean", 64, "--std", 32
    written = report("quantize", model, *options, "-o", "model.tflite")
    assert_same(*run_written(written, inputs), expected)
    assert report("diff", model, "model.tflite", "photos/0.PNG")["outputs"][0]["snr_db"] > 30
    isonn("run", "model.tflite", "photos/0.PNG", "-o", "out")
    port = written["outputs"][0]
    assert_same(
        (np.load("out/output_0.npy") - float(port["zero_point"])) * port["scale"], expected[0]
    )


def spoiled_samples():
    good = np.ones((5, 20), np.float32)
    np.save("good.npy", good)
    np.save("empty.npy", good[:0])
    np.save("narrow.npy", good[:, 1:])
    good[3, 7] = np.nan
    np.save("nan.npy", good)
    for folder in ("nothing", "mixed", "sounds"):
        Path(folder).mkdir()
    np.save("mixed/a.npy", good[0])
    np.save("mixed/b.npy", good[0, 1:])
    with wave.open("sounds/fast.wav", "wb") as file:
        file.setparams((1, 2, 44100, 0, "NONE", ""))
        file.writeframes(bytes(40))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("empty.npy", 1, "empty.npy: has no entries"),
        ("nothing", 1, "nothing: holds no samples"),
        ("narrow.npy", 1, "narrow.npy: entry 0 of [5, 19]: has the shape [19]"),
        ("mixed", 1, "mixed/b.npy: has the shape [19]"),
        ("nan.npy", 1, "nan.npy: sample 3: value 7 is NaN"),
        ("sounds", 1, "sounds/fast.wav: has a sample rate of 44100 Hz"),
        ("good.npy --keep-float conv", 1, 'has no layer "conv"'),
        ("good.npy --input-type int16", 2, "does not go with --activations int8"),
        ("good.npy --ranges kl --percentile 99", 2, "goes with --ranges percentile"),
        ("good.npy -o model.onnx", 2, "only .tflite files are written"),
    ],
)
def test_bad_input_leaves_the_earlier_file(arguments, status, message):
    _, model = perceptron()
    spoiled_samples()
    Path("earlier.tflite").write_text("earlier")
    command = "quantize", model, "-o", "earlier.tflite", "--calibration", *arguments.split()
    assert message in refusal(*command, status=status)
    assert Path("earlier.tflite").read_text() == "earlier"


def test_a_full_disk_leaves_the_earlier_file():
    _, model = perceptron()
    Path("earlier.tflite").write_text("earlier")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))

    message = refusal("convert", model, "-o", "earlier.tflite", preexec_fn=limit_files)
    assert "earlier.tflite: File too large" in message
    assert Path("earlier.tflite").read_text() == "earlier" and len(list(Path().iterdir())) == 2


def test_a_model_is_not_its_own_output_nor_quantized_twice():
    isonn("convert", DEMO_MODEL, "-o", "a.tflite")
    assert "would be lost" in refusal("convert", "a.tflite", "-o", "./a.tflite", status=2)
    np.save("x.npy", np.ones((1, 32, 32, 3), np.float32))
    command = "quantize", "a.tflite", "--calibration", "x.npy", "-o", "b.tflite"
    assert "is quantized already" in refusal(*command)


def test_other_rounding_is_named_and_written_only_when_allowed():
    n = Network()
    grid = np.float32(0.01), np.int8(0)
    x = n.DequantizeLinear(n.QuantizeLinear(n.input(8), *grid), *grid)
    model = n.save(
        n.DequantizeLinear(
            n.QuantizeLinear(n.Add(x, x), np.float32(0.04), grid[1]), np.float32(0.04), grid[1]
        )
    )
    message = refusal("convert", model, "-o", "model.tflite")
    assert '(Add "/add2"): rounds ties to even' in message and "--allow-inexact" in message
    assert not Path("model.tflite").exists()
    written = report("convert", model, "-o", "model.tflite", "--allow-inexact")
    assert any("/add2" in line for line in written["inexact"])
    inputs = n.samples(20)
    assert np.abs(run_written(written, inputs)[0] - run_onnxruntime(model, inputs)[0]).max() < 0.041


def test_a_curve_that_micro_lacks_is_a_table_and_one_step_in_isonn():
    n = Network(opset=20)
    quantize(n.save(n.Gelu(n.input(64))), n.samples(20))
    assert operators_of("model.tflite") == {"CAST", "ADD", "GATHER"}
    (node,) = report("profile", "model.tflite", "--runs", 1)["nodes"]
    assert node["backend"] == "cpu"


@pytest.mark.parametrize("kind", ["array", "folder"])
def test_memory_does_not_grow_with_the_samples(kind):
    n = Network()
    model, (sample,) = n.save(n.Relu(n.conv(n.input(3, 64, 64), 3, 4))), n.samples(1)
    np.save("sample.npy", sample)

    def peak_kilobytes(count):
        path = Path(f"{count}.npy" if kind == "array" else f"{count}")
        if kind == "array":
            np.lib.format.open_memmap(path, "w+", np.float32, (count, 3, 64, 64))  # a sparse file
        else:
            path.mkdir()
            for index in range(count):
                os.link("sample.npy", path / f"{index}.npy")
        # A child of this process would count this process's pages.
        command = ["time", "-f", "%M", ISONN, "quantize", model, "--calibration", path]
        command += ["--ranges", "kl", "--threads", "1", "-o", "model.tflite"]
        return int(subprocess.run(command, capture_output=True, check=True).stderr)

    # The 900 more samples hold 44 MB.
    assert peak_kilobytes(1000) < peak_kilobytes(100) + 3000
