"""Models in other processes: pickled, or inherited through a fork."""

import multiprocessing
import pickle
import subprocess
import sys
import threading

import isonn
import numpy as np
import pytest
from numpy.testing import assert_array_equal


def in_a_child(function):
    child = multiprocessing.get_context("fork").Process(target=function, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_a_pickle_holds_the_whole_model(shapes, tmp_path):
    path, inputs, outputs = shapes
    (tmp_path / "m").write_bytes(path.read_bytes())
    pickled = pickle.dumps((isonn.load(tmp_path / "m", threads=2), inputs[0]))
    (tmp_path / "m").unlink()
    script = "import pickle, sys; m, x = pickle.load(sys.stdin.buffer); print(m(x).tolist())"
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickled)
    assert printed.decode().strip() == str(outputs[0].tolist())


def test_a_pickle_holds_a_copy_of_the_state(counter):
    add = isonn.load(counter, signature="add")
    add([1, 1])
    copy = pickle.loads(pickle.dumps(add))
    assert_array_equal([copy([1, 1]), add([0, 0])], [[3, 4], [2, 3]])


def test_interpreters_and_sessions_pickle(shapes, product):
    path, inputs, outputs = shapes
    interpreter = isonn.Interpreter(path)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], inputs[0])
    both = interpreter, isonn.InferenceSession(product[0])
    buffers = []
    pickled = pickle.dumps(both, protocol=5, buffer_callback=buffers.append)
    interpreter, session = pickle.loads(pickled, buffers=map(bytes, buffers))
    interpreter.tensor(interpreter.get_input_details()[0]["index"])()[:] += 0
    interpreter.invoke()
    scores = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    assert_array_equal(scores, outputs[0])
    assert_array_equal(session.run(None, {"x": np.eye(256, dtype=np.float32)})[0], product[1])


def test_a_child_forked_amid_runs_uses_the_model(product):
    content, weights = product
    model, is_over = isonn.load(content, threads=2), threading.Event()
    identity = np.eye(256, dtype=np.float32)

    def check():
        assert_array_equal(model(identity), weights)
        assert_array_equal(model.start(identity[:99]).result(), weights[:99])

    def keep_planning():
        rows = 0
        while not is_over.is_set():
            rows = rows % 64 + 1
            model(identity[:rows])

    check()
    thread = threading.Thread(target=keep_planning)
    thread.start()
    try:
        for _ in range(10):
            in_a_child(check)
    finally:
        is_over.set()
        thread.join()
    check()


def test_a_started_run_stays_with_the_parent(looper):
    model = isonn.load(looper)
    run = model.start(2**60, [0])

    def check():
        with pytest.raises(isonn.Error, match="fork"):
            run.result()
        assert model(2, [0]) == [2]

    in_a_child(check)
    assert not run.done()


def test_python_exits_amid_runs(looper):
    script = """if True:
        import sys, threading, isonn
        model = isonn.load(sys.stdin.buffer.read())
        run = model.start(2**60, [0])
        threading.Thread(target=model, args=(2**60, [0]), daemon=True).start()
    """
    done = subprocess.run(
        [sys.executable, "-c", script], input=looper, capture_output=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, b"")
