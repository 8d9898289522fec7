"""isonn.InferenceSession against onnxruntime's."""

import isonn
import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal

FEED = {"x": np.array([[1, 0, 2], [0, 0, 3]], np.float32), "rows": np.array([1, -2])}


def open_both(model):
    for module in isonn, onnxruntime:
        options = module.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.graph_optimization_level = module.GraphOptimizationLevel.ORT_ENABLE_BASIC
        yield module.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def describe(session):
    ports = session.get_inputs() + session.get_outputs()
    return [(port.name, port.type, port.shape) for port in ports]


def test_describes_the_model(picker):
    ours, theirs = open_both(picker)
    assert describe(ours) == describe(theirs)
    assert ours.get_modelmeta().custom_metadata_map == theirs.get_modelmeta().custom_metadata_map


@pytest.mark.parametrize("names", [None, [], ["places"], ["places", "picked"]])
def test_gives_the_outputs_asked_for(picker, names):
    ours, theirs = (session.run(names, FEED) for session in open_both(picker))
    assert type(ours) is list
    for pair in zip(ours, theirs, strict=True):
        assert_array_equal(*pair, strict=True)


def test_takes_onnxruntimes_own_options(picker):
    session = isonn.InferenceSession(picker, onnxruntime.SessionOptions())
    assert_array_equal(session.run(["picked"], FEED)[0], FEED["x"][::-1])


def test_names_what_the_model_has(picker):
    session = isonn.InferenceSession(picker)
    with pytest.raises(ValueError, match=r"no output \"y\"; the model gives \['picked', 'places'"):
        session.run(["y"], FEED)
    with pytest.raises(ValueError, match='"rows" is missing'):
        session.run(None, {"x": FEED["x"]})
    with pytest.raises(TypeError, match="a dictionary, not list"):
        session.run(None, list(FEED.values()))
    with pytest.raises(TypeError, match="a list or None"):
        session.run("picked", FEED)


@pytest.mark.parametrize("case", ["onnx_silero_vad_f32", "onnx_yunet_dynamic_f32"])
def test_corpus_models(corpus, case):
    ours, theirs = open_both(corpus / case / "model.onnx")
    inputs = theirs.get_inputs()
    assert describe(ours) == describe(theirs)
    for folder in sorted((corpus / case).glob("s*[01]"))[:2]:
        feed = {port.name: np.load(folder / f"input_{i}.npy") for i, port in enumerate(inputs)}
        for got, expected in zip(ours.run(None, feed), theirs.run(None, feed), strict=True):
            assert_allclose(got, expected, atol=1e-3 * np.abs(expected).max(), strict=True)
