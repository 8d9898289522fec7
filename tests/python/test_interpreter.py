"""Each script runs on isonn.Interpreter and on tf.lite.Interpreter, and must yield the same."""

import contextlib
import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import isonn
import numpy as np
import pytest
from numpy.testing import assert_array_equal

X = np.array([[1, 0, 2], [0, -1, 3]], np.float32)
BIAS = np.array([1, 2, 3, 4], np.float32)


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        for key in ours.keys() | theirs.keys():
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert_array_equal(ours, theirs, strict=True)


@pytest.fixture
def compare(tf):
    def run_both(script, content, **options):
        reference = tf.lite.experimental.OpResolverType.BUILTIN_REF
        theirs = tf.lite.Interpreter(
            model_content=content, experimental_op_resolver_type=reference, **options
        )
        ours = isonn.lite.Interpreter(model_content=content, **options)
        assert_same(list(script(ours)), list(script(theirs)))

    return run_both


def index_of(interpreter, name):
    return next(d["index"] for d in interpreter.get_input_details() if f"_{name}:" in d["name"])


def outputs_of(interpreter):
    return [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]


def failure(function, *arguments, **named):
    """Which of the two exceptions that TensorFlow Lite raises it is."""
    with pytest.raises((ValueError, RuntimeError)) as caught:
        function(*arguments, **named)
    return isinstance(caught.value, ValueError)


def stepping(steps):
    def script(interpreter):
        yield interpreter.get_input_details(), interpreter.get_signature_list()
        interpreter.allocate_tensors()
        for inputs in steps:
            for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
                interpreter.set_tensor(details["index"], array)
            interpreter.invoke()
            yield outputs_of(interpreter), interpreter.get_output_details()

    return script


def test_an_int8_model(compare, shapes):
    path, inputs, _ = shapes
    compare(stepping([[x] for x in inputs[:3]]), path.read_bytes(), num_threads=2)


@pytest.mark.parametrize(
    "case", ["mlperf_kws_int16x8", "mobilenet_v1_025_128_uint8", "wakeword_streaming_int8"]
)
def test_corpus_models(compare, corpus, case):
    steps = [[np.load(path)] for path in sorted((corpus / case).glob("s*/input_0.npy"))]
    compare(stepping(steps), (corpus / case / "model.tflite").read_bytes())


def test_an_output_whose_shape_is_data_starts_as_the_file_states(compare, corpus):
    def script(interpreter):
        interpreter.allocate_tensors()
        yield interpreter.get_output_details()[0]["shape"]

    compare(script, (corpus / "seanet_transpose_conv_int16x8/model.tflite").read_bytes())


def test_resetting_an_lstm(compare, corpus):
    x = np.load(corpus / "dtln_lstm_int8/step0/input_0.npy")

    def script(interpreter):
        yield from stepping([[x], [x]])(interpreter)
        interpreter.reset_all_variables()
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
        interpreter.invoke()
        yield outputs_of(interpreter)

    compare(script, (corpus / "dtln_lstm_int8/model.tflite").read_bytes())


def test_every_tensors_details_and_value(compare, shapes):
    path, inputs, _ = shapes

    def script(interpreter):
        yield from stepping([[inputs[0]]])(interpreter)
        # TensorFlow adds its kernels' nameless scratch tensors.
        for details in filter(lambda d: d["name"], interpreter.get_tensor_details()):
            yield details, interpreter.get_tensor(details["index"])

    compare(script, path.read_bytes(), experimental_preserve_all_tensors=True)


def test_resizing_a_free_dimension(compare, dense):
    def script(interpreter):
        yield interpreter.get_output_details()
        for rows in 2, 1, 2:
            interpreter.resize_tensor_input(index_of(interpreter, "x"), [rows, 3], strict=True)
            yield interpreter.get_input_details()
            interpreter.allocate_tensors()
            yield interpreter.get_output_details()
            interpreter.set_tensor(index_of(interpreter, "x"), X[:rows])
            interpreter.set_tensor(index_of(interpreter, "bias"), BIAS)
            interpreter.invoke()
            yield outputs_of(interpreter)

    compare(script, dense)


def test_resizing_a_fixed_dimension(compare, dense):
    def script(interpreter):
        interpreter.resize_tensor_input(index_of(interpreter, "bias"), [2, 1])
        interpreter.allocate_tensors()
        interpreter.set_tensor(index_of(interpreter, "x"), X[:1])
        interpreter.set_tensor(index_of(interpreter, "bias"), BIAS[:2, None])
        interpreter.invoke()
        yield outputs_of(interpreter), interpreter.get_input_details()

    compare(script, dense)


def test_resizing_the_output_along_with_the_input(compare, shapes):
    path, inputs, outputs = shapes

    def script(interpreter):
        for details, array in zip(
            interpreter.get_input_details() + interpreter.get_output_details(),
            [inputs[:3, 0], outputs[:3, 0]],
            strict=True,
        ):
            interpreter.resize_tensor_input(details["index"], array.shape)
        yield from stepping([[inputs[:3, 0]]])(interpreter)

    compare(script, path.read_bytes())


def test_writing_and_reading_through_views(compare, shapes):
    path, inputs, _ = shapes

    def script(interpreter):
        interpreter.allocate_tensors()
        pixels = interpreter.tensor(interpreter.get_input_details()[0]["index"])
        scores = interpreter.tensor(interpreter.get_output_details()[0]["index"])
        for x in inputs[:2]:
            pixels()[0][:, :] = x[0]
            interpreter.invoke()
            yield scores().copy()

    compare(script, path.read_bytes())


def test_a_signature_runner_resizes(compare, dense):
    def script(interpreter):
        runner = interpreter.get_signature_runner()
        yield interpreter.get_signature_list(), runner.get_input_details()
        for x in X, X[:1]:
            yield runner(x=x, bias=BIAS), runner.get_input_details(), runner.get_output_details()

    compare(script, dense)


def test_signatures_share_variables(compare, counter):
    def script(interpreter):
        add, scale = map(interpreter.get_signature_runner, ["add", "scale"])
        yield interpreter.get_signature_list()
        for x in X:
            yield add(x=x[:2]), scale(factor=x[:, None])
        yield failure(interpreter.get_signature_runner)
        yield failure(interpreter.get_signature_runner, "missing")
        yield failure(add, y=BIAS[:2]), failure(add)

    compare(script, counter)


def test_mistakes_raise_the_same_exceptions(compare, dense):
    def script(interpreter):
        x = index_of(interpreter, "x")
        yield failure(interpreter.invoke), failure(interpreter.set_tensor, x, X[:1])
        interpreter.allocate_tensors()
        yield failure(interpreter.set_tensor, x, X)
        yield failure(interpreter.set_tensor, x, X[:1].astype(np.float64))
        yield failure(interpreter.set_tensor, 999, X), failure(interpreter.get_tensor, 999)
        yield failure(interpreter.resize_tensor_input, x, [1, 4], strict=True)
        interpreter.resize_tensor_input(index_of(interpreter, "bias"), [5])
        yield failure(interpreter.allocate_tensors), failure(interpreter.invoke)
        yield failure(type(interpreter)), failure(type(interpreter), "absent.tflite")
        yield failure(type(interpreter), model_content=b"not a model")

    compare(script, dense)


def test_a_delegate_is_refused_with_the_alternative():
    with pytest.raises(ValueError, match="opencl"):
        isonn.lite.experimental.load_delegate("libedgetpu.so.1")


def test_views_outlive_a_resize_and_the_interpreter(dense):
    interpreter = isonn.Interpreter(model_content=dense)
    interpreter.allocate_tensors()
    view = interpreter.tensor(index_of(interpreter, "x"))()
    view[:] = X[0]
    interpreter.resize_tensor_input(index_of(interpreter, "x"), [1000, 3])
    interpreter.allocate_tensors()
    interpreter.invoke()
    del interpreter
    gc.collect()
    view += 1
    assert_array_equal(view, X[:1] + 1)


def test_threads_that_collide_are_refused(shapes):
    interpreter = isonn.Interpreter(shapes[0])
    interpreter.allocate_tensors()

    def keep_invoking():
        for _ in range(2000):
            interpreter.invoke()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(1) as pool:
            invoking = pool.submit(keep_invoking)
            while not invoking.done():
                with contextlib.suppress(isonn.Error):
                    interpreter.reset_all_variables()
            invoking.result()
    finally:
        sys.setswitchinterval(interval)
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], shapes[1][0])
    interpreter.invoke()
    assert_array_equal(outputs_of(interpreter)[0], shapes[2][0])
