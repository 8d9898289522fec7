"""What Python adds: to a call, to importing numpy, and between threads.

    python bench/python_calls.py MODEL      for a model with one input, which the threads run

The calls run one ADD on four floats, whose cost in C `overhead` prints. It needs onnx.
"""

import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import isonn
import numpy as np
from onnx import TensorProto, helper

ROUNDS = 21
CALLS = 5000
THREAD_SECONDS = 0.1
TIME_IMPORT = (
    "import numpy, time; start = time.perf_counter(); import isonn;"
    " print(time.perf_counter() - start)"
)


def one_add() -> bytes:
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [4]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Add", ["x", "x"], ["y"])], "add", [x], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())


def time_calls() -> None:
    content, x = one_add(), np.ones(4, np.float32)
    model, session = isonn.load(content), isonn.InferenceSession(content)
    interpreter = isonn.Interpreter(model_content=content)
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    result = interpreter.get_output_details()[0]["index"]

    def set_invoke_get() -> None:
        interpreter.set_tensor(source, x)
        interpreter.invoke()
        interpreter.get_tensor(result)

    calls: dict[str, Callable[[], object]] = {
        "model(x)": lambda: model(x),
        "model(x=x)": lambda: model(x=x),
        "session.run": lambda: session.run(None, {"x": x}),
        "session.run, naming the output": lambda: session.run(["y"], {"x": x}),
        "interpreter.invoke": interpreter.invoke,
        "set_tensor, invoke and get_tensor": set_invoke_get,
    }
    for name, call in calls.items():
        seconds = statistics.median(timeit.repeat(call, number=CALLS, repeat=ROUNDS))
        print(f"{name}: {seconds / CALLS * 1e6:.2f} us")


def time_import() -> None:
    command = [sys.executable, "-c", TIME_IMPORT]
    seconds = statistics.median(float(subprocess.check_output(command)) for _ in range(ROUNDS))
    print(f"import isonn, after numpy: {seconds * 1e3:.1f} ms")


def time_threads(path: str) -> None:
    first = isonn.load(path, threads=1)
    models = [first, first.execution()]
    x = np.zeros([abs(size) for size in first.inputs[0].shape or ()], first.inputs[0].dtype)

    def runs_per_second(model: isonn.Model) -> float:
        start, count = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < THREAD_SECONDS:
            model(x)
            count += 1
        return count / elapsed

    with ThreadPoolExecutor(len(models)) as pool:
        ratios = [
            sum(pool.map(runs_per_second, models)) / runs_per_second(first) for _ in range(ROUNDS)
        ]
    print(f"two threads: {statistics.median(ratios):.2f} times the throughput of one")


if __name__ == "__main__":
    time_calls()
    time_import()
    time_threads(sys.argv[1])
