"""Checks, on the corpus's stateful models, that a saved state is all there is to a stream.

Usage: corpus_state.py LIBISONN.SO CORPUS. Each step runs in a new execution, which first runs on
noise and then restores the state that the step before it saved.
"""

import ctypes
import sys
from pathlib import Path

import numpy as np

CASES = ("dtln_lstm_int8", "mnist_lstm_f32", "wakeword_streaming_int8")

library = ctypes.CDLL(sys.argv[1])
library.isonn_error_message.restype = ctypes.c_char_p
library.isonn_program_state_size.restype = ctypes.c_size_t


def call(name, *arguments):
    if getattr(library, f"isonn_{name}")(*arguments) != 0:
        sys.exit(library.isonn_error_message().decode())


def create(name, source):
    handle = ctypes.c_void_p()
    call(name, source, None, ctypes.byref(handle))
    return handle


def memory(array):
    return ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes)


def run(execution, values, like):
    output = np.empty_like(like)
    call("write_input", execution, ctypes.c_size_t(0), *memory(values))
    call("run", execution)
    call("read_output", execution, ctypes.c_size_t(0), *memory(output))
    return output


def check_case(folder):
    program = create("program_create", create("model_load", bytes(folder / "model.tflite")))
    unbroken = create("execution_create", program)
    saved = np.empty(library.isonn_program_state_size(program), np.uint8)
    call("save_state", unbroken, *memory(saved))
    steps = len(list(folder.glob("step*")))
    assert steps > 1, folder
    for step in range(steps):
        values = np.load(folder / f"step{step}/input_0.npy")
        golden = np.load(folder / f"step{step}/output_0.npy")
        resumed = create("execution_create", program)
        run(
            resumed,
            np.random.default_rng(step).integers(100, size=values.shape).astype(values.dtype),
            golden,
        )
        call("restore_state", resumed, *memory(saved))
        output = run(resumed, values, golden)
        call("save_state", resumed, *memory(saved))
        library.isonn_execution_release(resumed)
        np.testing.assert_array_equal(output, run(unbroken, values, golden))
        tolerance = 1e-3 * np.abs(golden).max() if golden.dtype.kind == "f" else 0
        np.testing.assert_allclose(output, golden, rtol=0, atol=tolerance)
    return steps


total = sum(check_case(Path(sys.argv[2]) / case) for case in CASES)
print(f"{total} steps of {len(CASES)} models resume exactly")
