"""Public models: what quantizing them costs, and that converting them costs nothing."""

import os
from pathlib import Path

import numpy as np
import pytest
from harness import assert_same, report
from peers import (
    assert_near,
    decibels,
    encoded,
    quantize,
    run_isonn,
    run_micro,
    run_tensorflow,
    run_written,
)
from PIL import Image

CORPUS = Path(os.environ.get("ISONN_CORPUS") or "no corpus")
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus")
# Scale and zero point of the int8 features, from mlperf_kws_int8's input.
FEATURE_SCALE, FEATURE_ZERO = 0.5847029089927673, 83


def stacked(case, kind):
    steps = sorted(case.glob("step*"), key=lambda path: int(path.name[4:])) or [case / "set0"]
    count = len(list(steps[0].glob(f"{kind}_*")))
    return [np.stack([np.load(step / f"{kind}_{i}.npy") for step in steps]) for i in range(count)]


@pytest.mark.parametrize(
    "name",
    [
        *("blazeface_fp16", "circle_conv_pool_f32", "dtln_hybrid", "dtln_lstm_int8"),
        *("mlperf_kws_int16x8", "mlperf_vww_int8", "mnist_lstm_f32", "mobilenet_v1_025_128_uint8"),
        *("onnx_ultraface_f32", "ssd_mobilenet_v1_uint8", "wakeword_streaming_int8"),
    ],
)
def test_converted_model_gives_the_goldens(name):
    case = CORPUS / name
    report("convert", next(case.glob("model.*")), "-o", "model.tflite")
    outputs = run_tensorflow("model.tflite", stacked(case, "input"))
    for actual, expected in zip(outputs, stacked(case, "output"), strict=True):
        (assert_near if expected.dtype.kind == "f" else assert_same)(actual, expected)


@pytest.mark.parametrize("method", ["min-max", "percentile", "kl"])
def test_keyword_spotting_keeps_its_score(method):
    features = np.load(CORPUS / "media/kws_accuracy/x.npy").astype(np.float32)
    features = (features - FEATURE_ZERO) * np.float32(FEATURE_SCALE)
    model = CORPUS / "mlperf_kws_hybrid/model.tflite"
    written = quantize(model, [features[:200]], "--ranges", method)
    (own,) = run_written(written, [features[::100]])
    assert_same(run_micro(written, [features[::100]])[0], own)
    (scores,) = run_isonn("model.tflite", [encoded(features, written["inputs"][0])])
    is_right = scores.argmax(-1).ravel() == np.load(CORPUS / "media/kws_accuracy/y.npy")
    print(f"{method}: {is_right.sum()} of 1000, and {is_right[200:].sum()} of the other 800")
    assert abs(is_right.sum() - 901) <= 10


def crops(seed, count):
    random, results = np.random.default_rng(seed), []
    photographs = [
        Image.open(CORPUS / "media" / name).convert("RGB")
        for name in ("cat.jpg", "grace_hopper.jpg")
    ]
    for i in range(count):
        photograph = photographs[i % 2]
        side = random.integers(64, min(photograph.size))
        left, top = (random.integers(0, length - side) for length in photograph.size)
        results.append(photograph.resize((32, 32), box=(left, top, left + side, top + side)))
    return np.stack(results).astype(np.float32)


def test_image_classification_errs_no_more_than_mlperfs_own_model():
    model, pictures = CORPUS / "mlperf_ic_f32/model.tflite", crops(2, 500)
    (expected,) = run_isonn(model, [pictures])
    (theirs,) = run_isonn(
        CORPUS / "mlperf_ic_int8/model.tflite", [(pictures - 128).astype(np.int8)]
    )
    written = quantize(model, [crops(1, 200)])
    run_written(written, [pictures[:4]])
    (ours,) = run_isonn("model.tflite", [encoded(pictures, written["inputs"][0])])
    own, mlperfs = (decibels((scores + 128.0) / 256, expected) for scores in (ours, theirs))
    print(f"signal to noise: {own:.1f} dB, and {mlperfs:.1f} dB for MLPerf's model")
    assert own >= mlperfs


def test_an_lstm_stays_one_layer():
    case = CORPUS / "mnist_lstm_f32"
    digits = stacked(case, "input")
    written = quantize(case / "model.tflite", digits)
    (own,) = run_written(written, digits)
    assert written["bytes"] < 0.4 * written["source_bytes"]
    assert decibels(own, *stacked(case, "output")) > 30
    assert decibels(*run_micro(written, digits), own) > 30
