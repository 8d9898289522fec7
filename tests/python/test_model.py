"""isonn.load() and its model, against arithmetic and TensorFlow's stored outputs."""

import asyncio
import gc
import multiprocessing
import os
import re
import shutil
import subprocess
import threading
import tracemalloc
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import isonn
import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

X = np.array([[1, 0, 2], [0, 0, 3], [4, 5, 0]], np.float32)
ROWS = np.array([2, 0])
FOREVER = 2**60


@pytest.mark.parametrize(
    "options", [{}, {"backend": "reference"}, {"isa": "portable", "threads": 2}, {"mapped": True}]
)
def test_gives_tensorflows_bits(shapes, options):
    path, inputs, outputs = shapes
    model = isonn.load(path, **options)
    assert_array_equal([model(x) for x in inputs], outputs, strict=True)


def test_the_readme_classifies(shapes, monkeypatch, capsys):
    path, _, outputs = shapes
    monkeypatch.chdir(path.parents[1])
    readme = (path.parents[1] / "README.md").read_text()
    exec(readme.split("```python")[1].split("```")[0], {})
    assert capsys.readouterr().out == f"{outputs[:, 0].argmax(axis=1)}\n"


def pick_with_opencl(picker):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        picked, _ = isonn.load(picker, backend="opencl")(X, ROWS)
    return picked, [warning.message for warning in caught]


def test_warns_of_nodes_that_a_device_leaves(picker, monkeypatch):
    monkeypatch.setenv("ISONN_CACHE_DIR", "none")
    if subprocess.run([os.environ.get("ISONN", "isonn"), "devices"], check=False).returncode:
        pytest.skip("there is no OpenCL device")
    # PoCL cannot share a process with TensorFlow, which other tests import.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        picked, [warning] = process.submit(pick_with_opencl, picker).result()
    assert isinstance(warning, RuntimeWarning)
    assert re.search("runs on .*not on opencl", str(warning))
    assert_array_equal(picked, X[ROWS])


@pytest.mark.filterwarnings("error")
def test_is_silent_where_the_cpu_uses_the_reference(shapes):
    path, inputs, outputs = shapes
    assert_array_equal(isonn.load(path, pins={"SOFTMAX": "reference"})(inputs[0]), outputs[0])


def test_takes_inputs_by_position_and_by_name(picker):
    model = isonn.load(picker)
    by_name = model.run({"rows": ROWS, "x": X})
    assert list(by_name) == ["picked", "places"]
    for picked, places in model(X, ROWS), model(X, rows=ROWS), by_name.values():
        assert_array_equal(picked, X[ROWS], strict=True)
        assert_array_equal(places, np.nonzero(X))
    assert [(port.name, port.dtype, port.shape) for port in model.inputs] == [
        ("x", np.float32, (-1, 3)),
        ("rows", np.int64, (2,)),
    ]
    assert model.metadata == {"author": b"nobody"}


def test_shapes_that_depend_on_data_change_from_run_to_run(picker):
    model = isonn.load(picker)
    for x in X, X * 0, X + 1, X[:2]:
        assert_array_equal(model(x, [0, 1])[1], np.nonzero(x))


def test_takes_arrays_in_any_memory_layout(picker):
    model = isonn.load(picker)
    unaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(X.shape)
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    for x in np.asfortranarray(X), X.astype(">f4"), unaligned, strided, X.tolist(), memoryview(X):
        assert_array_equal(model(x, [2, 0])[0], X[ROWS])


def test_copies_no_suitable_array(product):
    model, x = isonn.load(product[0]), np.ones((1000, 256), np.float32)
    tracemalloc.start()
    y = model(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert y.nbytes <= peak < y.nbytes + x.nbytes / 2


def test_takes_an_empty_batch(product):
    assert isonn.load(product[0])(np.ones((0, 256), np.float32)).shape == (0, 256)


@pytest.mark.parametrize(
    ("inputs", "named", "error", "message"),
    [
        ([X.astype(np.float64), ROWS], {}, TypeError, r"takes float32 \[-1, 3\], but .* float64"),
        (["text", ROWS], {}, TypeError, "takes float32.*given str"),
        ([None, ROWS], {}, TypeError, "takes float32.*given NoneType"),
        ([X, [0.5, 1]], {}, TypeError, "takes int64.*given float64"),
        ([X, [2**63, 2**63]], {}, ValueError, "takes int64.*cannot hold"),
        ([[[1, 2, 3], [4]], ROWS], {}, ValueError, "takes float32"),
        ([X[:, :2], ROWS], {}, ValueError, r'"x".*3\].*\[3, ?2\]'),
        ([X[0], ROWS], {}, ValueError, r'"x".*3\].*\[3\]'),
        ([X.reshape([1] * 8 + [9]), ROWS], {}, ValueError, r"takes float32 \[-1, 3\]"),
        ([X], {}, TypeError, r"\"rows\" is missing; the model takes \['x', 'rows'\]"),
        ([X, ROWS, X], {}, TypeError, "3 inputs are given"),
        ([X, ROWS], {"x": X}, TypeError, "given twice"),
        ([X], {"row": ROWS}, TypeError, r"no input \"row\"; the model takes \['x', 'rows'\]"),
        ([X, [0, 3]], {}, RuntimeError, "Gather"),
    ],
)
def test_says_what_was_expected(picker, inputs, named, error, message):
    model = isonn.load(picker)
    for call in model, lambda *args, **kwargs: model.start(*args, **kwargs).result():
        with pytest.raises(error, match=message) as caught:
            call(*inputs, **named)
        assert isinstance(caught.value, isonn.Error)
        assert_array_equal(call(X, ROWS)[0], X[ROWS])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backend": "tpu"}, "cpu, reference"),
        ({"isa": "mmx"}, "portable"),
        ({"threads": 0}, "at least 1"),
        ({"threads": 1.5}, "threads must be an integer"),
        ({"backend": 3}, "backend must be a string"),
        ({"input_shapes": [1, 32, 32, 3]}, "a shape is a list"),
        ({"plugins": "absent.so"}, "absent.so"),
        ({"timeout": -1}, "positive"),
        ({"signature": "missing"}, "missing"),
        ({"memory_limit": 100}, "memory"),
    ],
)
def test_refuses_bad_options(shapes, options, message):
    with pytest.raises(isonn.Error, match=message):
        isonn.load(shapes[0], **options)


def test_refuses_bad_files(shapes, tmp_path):
    with pytest.raises(OSError, match=r"absent\.tflite"):
        isonn.load(tmp_path / "absent.tflite")
    (tmp_path / "cut.tflite").write_bytes(shapes[0].read_bytes()[:500])
    with pytest.raises(ValueError, match=r"cut\.tflite") as caught:
        isonn.load(tmp_path / "cut.tflite")
    assert caught.value.status == "model"
    with pytest.raises(TypeError, match="a path or bytes"):
        isonn.load(7)


def test_outlives_its_file_its_bytes_and_its_model(shapes, tmp_path):
    path, inputs, outputs = shapes
    content = bytearray(path.read_bytes())
    models = [isonn.load(shutil.copy(path, tmp_path / "m")), isonn.load(content)]
    (tmp_path / "m").write_bytes(b"")
    content.clear()
    results = [model(inputs[0]) for model in models]
    run = models[0].start(inputs[1].copy())
    models[1](inputs[2])
    del models
    gc.collect()
    assert_array_equal([*results, run.result()], outputs[[0, 0, 1]])


def test_outlives_the_file_of_its_weights(product, tmp_path):
    content, weights = product
    path = tmp_path / "m.onnx"
    onnx.save(onnx.load_from_string(content), path, save_as_external_data=True, location="weights")
    models = [isonn.load(path, backend=backend) for backend in ("reference", "cpu")]
    (tmp_path / "weights").write_bytes(b"")
    for model in models:
        for rows in 1, 3:
            assert_array_equal(model(np.eye(rows, 256, dtype=np.float32)), weights[:rows])


def test_keeps_saves_and_shares_state(counter):
    add = isonn.load(counter, signature="add")
    assert add.signatures == ("add", "scale")
    assert_array_equal(add(x=[1, 1]), [2, 3])
    saved = add.save_state()
    assert_array_equal(add([1, 1]), [3, 4])
    assert_array_equal(add.execution("scale", share_state=True)([[2]]), [[6, 8]])
    assert_array_equal(add.execution()([0, 0]), [1, 2])
    add.restore_state(saved)
    assert_array_equal(add([0, 0]), [2, 3])
    add.reset_state()
    assert_array_equal(add([0, 0]), [1, 2])
    with pytest.raises(ValueError, match="state"):
        add.restore_state(saved[:-1])


def test_a_model_with_state_serves_one_run_at_a_time(counter):
    add = isonn.load(counter, signature="add")
    run = add.start([1, 1])
    with pytest.raises(RuntimeError, match="one run at a time"):
        add([1, 1])
    assert_array_equal(run.result(), [2, 3])


def test_threads_share_a_model(product):
    content, weights = product
    model = isonn.load(content, threads=2)
    batches = [np.full((n, 256), n, np.float32) for n in range(1, 41)]
    with ThreadPoolExecutor(4) as pool:
        for x, y in zip(batches, pool.map(model, batches), strict=True):
            assert_array_equal(y, x @ weights)


def test_another_thread_runs_meanwhile_and_can_cancel(looper):
    model, is_over = isonn.load(looper, timeout=60), threading.Event()

    def keep_cancelling():
        while not is_over.wait(0.01):
            model.cancel()

    threading.Thread(target=keep_cancelling).start()
    with pytest.raises(isonn.Error) as caught:
        model(FOREVER, [0])
    is_over.set()
    assert caught.value.status == "cancelled"


def test_a_run_times_out(looper):
    with pytest.raises(TimeoutError):
        isonn.load(looper, timeout=0.01)(FOREVER, [0])


def test_a_started_run_is_polled_cancelled_or_dropped(looper):
    model = isonn.load(looper)
    run = model.start(FOREVER, [0])
    assert not run.done()
    with pytest.raises(TimeoutError):
        run.result(0.01)
    run.cancel()
    with pytest.raises(isonn.Error, match="cancel"):
        run.result()
    model.start(FOREVER, [0])
    assert model(3, [0]) == [3]


def test_runs_are_awaited(looper):
    model = isonn.load(looper)

    async def main():
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(model.start(FOREVER, [0]), 0.01)
        return await asyncio.gather(*(model.start(count, [0]) for count in range(5)))

    assert_array_equal(asyncio.run(main()), [[0], [1], [2], [3], [4]])


def test_compiles_to_c_that_gives_tensorflows_bits(shapes, tmp_path):
    path, inputs, outputs = shapes
    code = isonn.compile(path, name="demo")
    code.save(tmp_path)
    (tmp_path / "main.c").write_text(f"""#include "demo.h"
        #include <stdio.h>
        _Alignas(16) static char arena[{code.arena_bytes}];
        int main(void) {{
            demo_init(arena);
            return !fread(demo_input(arena, 0), DEMO_INPUT0_BYTES, 1, stdin) || demo_run(arena) ||
                   !fwrite(demo_output(arena, 0), DEMO_OUTPUT0_BYTES, 1, stdout);
        }}""")
    subprocess.run(["cc", "-o", tmp_path / "demo", *tmp_path.glob("*.c"), "-lm"], check=True)
    printed = subprocess.check_output(tmp_path / "demo", input=inputs[0].tobytes())
    assert printed == outputs[0].tobytes()
    with pytest.raises(ValueError, match="cortex-m4"):
        isonn.compile(isonn.load(path), target="z80")
